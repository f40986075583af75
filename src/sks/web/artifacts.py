"""Serves the files of a conversation so that none can reach the app or the network.

A file's script can read its own address. So that has a key to one conversation's files, and not
the app's secret.
"""

import hmac
import mimetypes
import os
import posixpath
import secrets
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from sks.ask.workspace import File, Workspace
from sks.base import textfile
from sks.base.errors import SksError

ROOT = "artifacts"

_SECRET = secrets.token_bytes(32)
_MAX_TEXT_BYTES = 256 << 10
_FRAMED = "frame-ancestors 'self'"
_SHOWN_IN_PLACE = {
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
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | _SHOWN_IN_PLACE


class Preview(NamedTuple):
    """How a file is shown in place: by its media type or, without one, as its text."""

    file: File
    media_type: str
    text: str = ""


def preview(file: File) -> Preview:
    if media_type := _SHOWN_IN_PLACE.get(_suffix(file)):
        return Preview(file, media_type)
    try:
        text = textfile.read(file.path, _MAX_TEXT_BYTES)
    except (SksError, OSError):
        return Preview(file, "")
    is_markdown = _suffix(file) in (".md", ".markdown")
    return Preview(file, "text/markdown" if is_markdown else "text/plain", text)


def address(conversation: str, file: File) -> str:
    """Return where the file is served. That changes with the file, so that it is loaded again."""
    return f"{_folder_address(conversation)}{quote(file.name)}?changed={file.changed}"


def named_files(conversation: str, beside: str = "") -> Callable[[str], str | None]:
    """Return what gives the address of a file, as the Markdown file `beside` it names it."""

    def address_of(source: str) -> str | None:
        try:
            folder = Workspace(conversation)
            named = unquote(urlsplit(source).path).removeprefix(f"{folder.path}/")
            name = posixpath.normpath(posixpath.join(posixpath.dirname(beside), named))
            return None if named.startswith("/") else address(conversation, folder.file(name))
        except (SksError, ValueError):
            return None

    return address_of


def response(request: Request, path: str) -> Response:
    """Answer with the file that a path of the form KEY/CONVERSATION/NAME names."""
    try:
        key, conversation, name = path.split("/", 2)
        if hmac.compare_digest(key.encode(), _key(conversation).encode()):
            return _file_response(request, conversation, Workspace(conversation).file(name))
    except (SksError, ValueError):
        pass
    return PlainTextResponse("There is no such file.", 404)


def _file_response(request: Request, conversation: str, file: File) -> FileResponse:
    is_download = "download" in request.query_params
    media_type = None if is_download else _MEDIA_TYPES.get(_suffix(file))
    headers = {
        "Content-Security-Policy": _policy(request, conversation, media_type),
        # A sandbox has no origin, so to it even the files beside it are another site's.
        "Access-Control-Allow-Origin": "*",
        "Cross-Origin-Resource-Policy": "cross-origin",
        # These stop what the policy does not: WebRTC, and looking up hosts.
        "Connection-Allowlist": "(response-origin)",
        "X-DNS-Prefetch-Control": "off",
    }
    return FileResponse(
        file.path,
        headers=headers,
        media_type=media_type or "application/octet-stream",
        filename=os.path.basename(file.path),
        content_disposition_type="inline" if media_type else "attachment",
    )


def _policy(request: Request, conversation: str, media_type: str | None) -> str:
    if media_type == "application/pdf":  # browsers show none in a sandbox
        return f"default-src 'none'; {_FRAMED}"
    # The app's policy keeps a frame from going elsewhere. Nothing would keep a tab of its own.
    is_framed = request.headers.get("sec-fetch-dest") == "iframe"
    folder = f"http://{request.headers['host']}{_folder_address(conversation)}"
    rules = [
        "sandbox allow-scripts" if is_framed else "sandbox",
        f"default-src {folder} data: blob: 'unsafe-inline' 'unsafe-eval'",
        "frame-src 'none'",
        "object-src 'none'",
        "form-action 'none'",
        "webrtc 'block'",
        _FRAMED,
    ]
    return "; ".join(rules)


def _folder_address(conversation: str) -> str:
    return f"/{ROOT}/{_key(conversation)}/{conversation}/"


def _key(conversation: str) -> str:
    return hmac.new(_SECRET, conversation.encode(), "sha256").hexdigest()[:32]


def _suffix(file: File) -> str:
    return os.path.splitext(file.name)[1].lower()
