"""The Chat page: history, the streaming answer, approvals, attachments and generated files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.ask import workspace
from sks.ask.chats import ChatManager
from sks.ask.events import ATTACHED
from sks.ask.thread import ThreadEntry
from sks.base.errors import SksError
from sks.web import artifacts
from sks.web.actions import EmptyForm, get_library, post_route
from sks.web.rendering import render_html, render_json, render_page

_LONG_POLL_SECONDS = 1  # shorter than the server's graceful shutdown timeout


class _MessageForm(BaseModel):
    text: str


class _NameForm(BaseModel):
    name: str


class _DecisionForm(BaseModel):
    ticket: str
    allow: bool


@asynccontextmanager
async def lifespan(app: Starlette) -> AsyncIterator[None]:
    """Stop the running answers and their commands when the server shuts down."""
    app.state.chats = ChatManager(app.state.library)
    try:
        yield
    finally:
        await app.state.chats.close()


def _get_chats(request: Request) -> ChatManager:
    chats: ChatManager = request.app.state.chats
    return chats


def _get_conversation_id(request: Request) -> str:
    return str(request.path_params.get("id", ""))


async def _show_page(request: Request) -> Response:
    thread = (
        _get_chats(request).get_thread(_get_conversation_id(request))
        if _get_conversation_id(request)
        else None
    )
    state = {
        "is_running": bool(thread and thread.is_running),
        "revision": thread.revision if thread else 0,
        "entries": list(thread.entries) if thread else [],
    }
    return await run_in_threadpool(_render_page, request, state)


def _render_page(request: Request, state: dict[str, Any]) -> Response:
    chats, conversation = _get_chats(request), _get_conversation_id(request)
    folder = chats.get_workspace(conversation) if conversation else None
    files = folder.list_files() if folder else []
    shown = files[0] if files else None
    if folder:
        with suppress(SksError):
            shown = folder.get_file(request.query_params.get("file", ""))
    return render_page(
        request,
        "chat.html",
        conversation=conversation,
        project=get_library(request).start,
        own_folder=folder.path if folder else None,
        has_endpoint=chats.has_endpoint(),
        history=chats.list_chats(),
        files=files,
        unmentioned=folder.list_unsent_attachments() if folder else [],
        shown=artifacts.build_preview(shown) if shown else None,
        artifacts=artifacts,
        attached_separator=ATTACHED,
        max_listed=workspace.MAX_LISTED,
        max_bytes=workspace.MAX_ATTACHMENT_BYTES,
        **state,
    )


async def _poll_changes(request: Request) -> Response:
    """Long poll: respond with the entries that changed after the revision in the path."""
    since = request.path_params["since"]
    thread = _get_chats(request).get_thread(_get_conversation_id(request))
    await thread.wait_for_change(since, _LONG_POLL_SECONDS)
    changed = {index: one for index, one in enumerate(thread.entries) if one.revision > since}
    state = {
        "ok": True,
        "revision": thread.revision,
        "running": thread.is_running,
        "count": len(thread.entries),
        "has_calls": any(entry.kind == "call" for entry in changed.values()),
    }

    def render_entries() -> dict[int, str]:
        return {index: _render_entry(request, entry) for index, entry in changed.items()}

    return render_json(state | {"entries": await run_in_threadpool(render_entries)})


def _render_entry(request: Request, entry: ThreadEntry) -> str:
    conversation = _get_conversation_id(request)
    return render_html(
        request,
        "chat_entry.html",
        entry=entry,
        conversation=conversation,
        own_folder=workspace.Workspace(conversation).path,
        artifacts=artifacts,
        attached_separator=ATTACHED,
    )


def _create_chat(request: Request, form: EmptyForm) -> dict[str, Any]:
    return {"id": _get_chats(request).create()}


async def _send_message(request: Request, form: _MessageForm) -> None:
    await _get_chats(request).ask(_get_conversation_id(request), form.text)


async def _retry_answer(request: Request, form: EmptyForm) -> None:
    await _get_chats(request).retry(_get_conversation_id(request))


async def _answer_approval(request: Request, form: _DecisionForm) -> None:
    _get_chats(request).get_thread(_get_conversation_id(request)).decide(form.ticket, form.allow)


async def _stop_answer(request: Request, form: EmptyForm) -> None:
    await _get_chats(request).get_thread(_get_conversation_id(request)).stop()


def _rename_chat(request: Request, form: _NameForm) -> None:
    _get_chats(request).rename(_get_conversation_id(request), form.name)


async def _delete_chat(request: Request, form: EmptyForm) -> dict[str, str]:
    await _get_chats(request).delete(_get_conversation_id(request))
    return {"go": "chat"}


def _remove_file(request: Request, form: _NameForm) -> None:
    _get_chats(request).remove_file(_get_conversation_id(request), form.name)


async def _upload_attachment(request: Request) -> Response:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        workspace.check_attachment_size(len(data))
    folder = _get_chats(request).get_workspace(_get_conversation_id(request))
    name = request.query_params.get("name", "")
    saved = await run_in_threadpool(folder.attach, name, bytes(data))
    return render_json({"ok": True, "name": saved})


ROUTES = [
    Route("/chat", _show_page),
    post_route("/chat/new", EmptyForm, _create_chat),
    Route("/chat/{id}", _show_page),
    Route("/chat/{id}/changes/{since:int}", _poll_changes),
    post_route("/chat/{id}/ask", _MessageForm, _send_message),
    post_route("/chat/{id}/retry", EmptyForm, _retry_answer),
    post_route("/chat/{id}/decide", _DecisionForm, _answer_approval),
    post_route("/chat/{id}/stop", EmptyForm, _stop_answer),
    post_route("/chat/{id}/rename", _NameForm, _rename_chat),
    post_route("/chat/{id}/delete", EmptyForm, _delete_chat),
    post_route("/chat/{id}/remove", _NameForm, _remove_file),
    Route("/chat/{id}/attach", _upload_attachment, methods=["POST"]),
]
