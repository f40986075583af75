"""The chat: its history, the answer as it grows, approvals, attachments and artifacts."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from sks.ask import workspace
from sks.ask.chats import Chats
from sks.ask.workspace import File
from sks.base import textfile
from sks.base.errors import SksError
from sks.web.actions import action
from sks.web.rendering import html, render

_WAIT_SECONDS = 1  # less than the server gives a request when it shuts down

_MAX_TEXT_BYTES = 256 << 10
_FRAMED = "frame-ancestors 'self'"
_SANDBOXED = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    f"media-src data:; base-uri 'none'; form-action 'none'; {_FRAMED}"
)
_MEDIA_TYPES = {
    ".html": "text/html",
    ".htm": "text/html",
    ".pdf": "application/pdf",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".mp3": "audio/mpeg",
    ".wav": "audio/wav",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".m4a": "audio/mp4",
    ".flac": "audio/flac",
}


class Nothing(BaseModel):
    pass


class Message(BaseModel):
    text: str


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


def _page(request: Request) -> Response:
    chats, conversation = _chats(request), _id(request)
    answer = chats.current(conversation) if conversation else None
    files = chats.folder(conversation).listing() if conversation else []
    wanted = [file for file in files if file.name == request.query_params.get("file")]
    return render(
        request,
        "chat.html",
        conversation=conversation,
        is_running=bool(answer and answer.is_running),
        revision=answer.revision if answer else 0,
        entries=list(answer.entries) if answer else [],
        has_endpoint=chats.has_endpoint(),
        history=chats.listing(),
        files=files,
        shown=_preview((wanted or files)[0]) if files else None,
        max_listed=workspace.MAX_LISTED,
        max_bytes=workspace.MAX_ATTACHMENT_BYTES,
    )


async def _changes(request: Request) -> Response:
    """Answer, as soon as there are any, with the entries that changed after a revision."""
    since = request.path_params["since"]
    answer = _chats(request).current(_id(request))
    await answer.wait_for_change(since, _WAIT_SECONDS)
    state = {"revision": answer.revision, "running": answer.is_running}
    changed = {place: one for place, one in enumerate(answer.entries) if one.revision > since}

    def rendered() -> dict[int, str]:
        return {place: _entry_html(request, entry) for place, entry in changed.items()}

    return JSONResponse(state | {"entries": await run_in_threadpool(rendered)})


def _entry_html(request: Request, entry: object) -> str:
    return html(request, "chat_entry.html", entry=entry).encode(errors="replace").decode()


def _create(request: Request, form: Nothing) -> dict[str, Any]:
    return {"id": _chats(request).create()}


async def _ask(request: Request, form: Message) -> dict[str, Any]:
    return {"place": await _chats(request).ask(_id(request), form.text)}


async def _decide(request: Request, form: Decision) -> None:
    _chats(request).current(_id(request)).decide(form.ticket, form.allow)


async def _stop(request: Request, form: Nothing) -> None:
    await _chats(request).current(_id(request)).stop()


async def _attach(request: Request) -> Response:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        workspace.check_attachment_size(len(data))
    name = request.query_params.get("name", "")
    saved = await run_in_threadpool(_chats(request).attach, _id(request), name, bytes(data))
    return JSONResponse({"ok": True, "name": saved})


def _file(request: Request) -> Response:
    file = _chats(request).folder(_id(request)).file(request.path_params["name"])
    return _file_response(file, is_download="download" in request.query_params)


ROUTES = [
    Route("/chat", _page),
    action("/chat/new", Nothing, _create),
    Route("/chat/{id}", _page),
    Route("/chat/{id}/changes/{since:int}", _changes),
    action("/chat/{id}/ask", Message, _ask),
    action("/chat/{id}/decide", Decision, _decide),
    action("/chat/{id}/stop", Nothing, _stop),
    Route("/chat/{id}/attach", _attach, methods=["POST"]),
    Route("/chat/{id}/files/{name:path}", _file),
]


# Serves the files of a conversation so that none of them can act as the app.


class Preview(NamedTuple):
    """How a file is shown in place: by its media type or, without one, as its text."""

    file: File
    media_type: str
    text: str = ""


def _preview(file: File) -> Preview:
    if media_type := _MEDIA_TYPES.get(_suffix(file)):
        return Preview(file, media_type)
    try:
        text = textfile.read(file.path, _MAX_TEXT_BYTES)
    except (SksError, OSError):
        return Preview(file, "")
    is_markdown = _suffix(file) in (".md", ".markdown")
    return Preview(file, "text/markdown" if is_markdown else "text/plain", text)


def _file_response(file: File, is_download: bool) -> FileResponse:
    """Return the file. All but a PDF is sandboxed, as browsers show no PDF in a sandbox."""
    media_type = None if is_download else _MEDIA_TYPES.get(_suffix(file))
    policy = f"default-src 'none'; {_FRAMED}" if media_type == "application/pdf" else _SANDBOXED
    return FileResponse(
        file.path,
        headers={"Content-Security-Policy": policy, "X-DNS-Prefetch-Control": "off"},
        media_type=media_type or "application/octet-stream",
        filename=os.path.basename(file.path),
        content_disposition_type="inline" if media_type else "attachment",
    )


def _suffix(file: File) -> str:
    return os.path.splitext(file.name)[1].lower()
