"""The chat: its history, the answer as it grows, approvals, attachments and artifacts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sks.ask import workspace
from sks.ask.chats import Chats
from sks.ask.thread import Entry
from sks.base.errors import SksError
from sks.web import artifacts
from sks.web.actions import Empty, action
from sks.web.rendering import html, render

_WAIT_SECONDS = 1  # less than the server gives a request when it shuts down


class Message(BaseModel):
    text: str


class Named(BaseModel):
    name: str


class Decision(BaseModel):
    ticket: str
    allow: bool


@asynccontextmanager
async def lifespan(app: Starlette) -> AsyncIterator[None]:
    """End the running answers, and their commands, with the server."""
    app.state.chats = Chats(app.state.library)
    try:
        yield
    finally:
        await app.state.chats.close()


def _chats(request: Request) -> Chats:
    chats: Chats = request.app.state.chats
    return chats


def _id(request: Request) -> str:
    return str(request.path_params.get("id", ""))


async def _page(request: Request) -> Response:
    thread = _chats(request).thread(_id(request)) if _id(request) else None
    state = {
        "is_running": bool(thread and thread.is_running),
        "revision": thread.revision if thread else 0,
        "entries": list(thread.entries) if thread else [],
    }
    return await run_in_threadpool(_rendered_page, request, state)


def _rendered_page(request: Request, state: dict[str, Any]) -> Response:
    chats, conversation = _chats(request), _id(request)
    folder = chats.folder(conversation) if conversation else None
    files = folder.listing() if folder else []
    shown = files[0] if files else None
    if folder:
        with suppress(SksError):
            shown = folder.file(request.query_params.get("file", ""))
    return render(
        request,
        "chat.html",
        conversation=conversation,
        has_endpoint=chats.has_endpoint(),
        history=chats.listing(),
        files=files,
        unmentioned=folder.unmentioned() if folder else [],
        shown=artifacts.preview(shown) if shown else None,
        artifacts=artifacts,
        max_listed=workspace.MAX_LISTED,
        max_bytes=workspace.MAX_ATTACHMENT_BYTES,
        **state,
    )


async def _changes(request: Request) -> Response:
    """Answer, as soon as there are any, with the entries that changed after a revision."""
    since = request.path_params["since"]
    thread = _chats(request).thread(_id(request))
    await thread.wait_for_change(since, _WAIT_SECONDS)
    changed = {place: one for place, one in enumerate(thread.entries) if one.revision > since}
    state = {
        "ok": True,
        "revision": thread.revision,
        "running": thread.is_running,
        "count": len(thread.entries),
        "has_calls": any(entry.kind == "call" for entry in changed.values()),
    }

    def rendered() -> dict[int, str]:
        return {place: _entry_html(request, entry) for place, entry in changed.items()}

    return JSONResponse(state | {"entries": await run_in_threadpool(rendered)})


def _entry_html(request: Request, entry: Entry) -> str:
    text = html(
        request, "chat_entry.html", entry=entry, conversation=_id(request), artifacts=artifacts
    )
    return text.encode(errors="replace").decode()


def _create(request: Request, form: Empty) -> dict[str, Any]:
    return {"id": _chats(request).create()}


async def _ask(request: Request, form: Message) -> None:
    await _chats(request).ask(_id(request), form.text)


async def _retry(request: Request, form: Empty) -> None:
    await _chats(request).retry(_id(request))


async def _decide(request: Request, form: Decision) -> None:
    _chats(request).thread(_id(request)).decide(form.ticket, form.allow)


async def _stop(request: Request, form: Empty) -> None:
    await _chats(request).thread(_id(request)).stop()


def _rename(request: Request, form: Named) -> None:
    _chats(request).rename(_id(request), form.name)


async def _delete(request: Request, form: Empty) -> dict[str, str]:
    await _chats(request).delete(_id(request))
    return {"go": "chat"}


def _remove_file(request: Request, form: Named) -> None:
    _chats(request).remove_file(_id(request), form.name)


async def _attach(request: Request) -> Response:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        workspace.check_attachment_size(len(data))
    folder = _chats(request).folder(_id(request))
    name = request.query_params.get("name", "")
    saved = await run_in_threadpool(folder.attach, name, bytes(data))
    return JSONResponse({"ok": True, "name": saved})


ROUTES = [
    Route("/chat", _page),
    action("/chat/new", Empty, _create),
    Route("/chat/{id}", _page),
    Route("/chat/{id}/changes/{since:int}", _changes),
    action("/chat/{id}/ask", Message, _ask),
    action("/chat/{id}/retry", Empty, _retry),
    action("/chat/{id}/decide", Decision, _decide),
    action("/chat/{id}/stop", Empty, _stop),
    action("/chat/{id}/rename", Named, _rename),
    action("/chat/{id}/delete", Empty, _delete),
    action("/chat/{id}/remove", Named, _remove_file),
    Route("/chat/{id}/attach", _attach, methods=["POST"]),
]
