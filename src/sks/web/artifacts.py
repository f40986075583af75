"""Serves a conversation's files in a sandbox that can reach neither the app nor the network.

A script in a file can read its own URL. So that URL holds a key to one conversation's files, and
not the app's secret.
"""

import hmac
import mimetypes
import os
import posixpath
import re
import secrets
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response

from sks.ask.workspace import Workspace, WorkspaceFile
from sks.base import textfile
from sks.base.errors import SksError
from sks.web.rendering import LinkResolver

ROOT = "artifacts"

_SECRET = secrets.token_bytes(32)
_MAX_TEXT_BYTES = 256 << 10
_MAX_PAGE_BYTES = 64 << 20
_DOCTYPE = re.compile(r"(?:\s++|<!--.*?-->)*+<!doctype[^>]*+>", re.IGNORECASE | re.DOTALL)
_SANDBOX_SCRIPT = Path(__file__).parent / "static" / "sandbox.js"
_FRAME_ANCESTORS = "frame-ancestors 'self'"
_PREVIEW_MEDIA_TYPES = {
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
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | _PREVIEW_MEDIA_TYPES


class ArtifactPreview(NamedTuple):
    """How to display a file: by media type, as text, or (no media type) not at all."""

    file: WorkspaceFile
    media_type: str
    text: str = ""


def build_preview(file: WorkspaceFile) -> ArtifactPreview:
    if media_type := _PREVIEW_MEDIA_TYPES.get(_get_suffix(file)):
        return ArtifactPreview(file, media_type)
    try:
        text = textfile.read(file.path, _MAX_TEXT_BYTES)
    except (SksError, OSError):
        return ArtifactPreview(file, "")
    is_markdown = _get_suffix(file) in (".md", ".markdown")
    return ArtifactPreview(file, "text/markdown" if is_markdown else "text/plain", text)


def file_url(conversation: str, file: WorkspaceFile) -> str:
    """Return the file's URL. It includes the modification time, so that browsers reload it."""
    return f"{_folder_url(conversation)}{quote(file.name)}?changed={file.changed}"


def link_resolver(conversation: str, beside: str = "") -> LinkResolver:
    """Return a function that maps a relative link in the Markdown file `beside` to a URL."""

    def resolve(source: str, is_image: bool) -> str | None:
        try:
            folder = Workspace(conversation)
            named = unquote(urlsplit(source).path).removeprefix(f"{folder.path}/")
            if named.startswith("/"):
                return None
            name = posixpath.normpath(posixpath.join(posixpath.dirname(beside), named))
            address = file_url(conversation, folder.get_file(name))
        except (SksError, ValueError):
            return None
        return address if is_image else f"{address}&download"

    return resolve


def serve_file(request: Request, path: str) -> Response:
    """Serve the file at a path of the form KEY/CONVERSATION/NAME."""
    try:
        key, conversation, name = path.split("/", 2)
        if hmac.compare_digest(key.encode(), _make_access_key(conversation).encode()):
            return _build_file_response(
                request, conversation, Workspace(conversation).get_file(name)
            )
    except (SksError, ValueError):
        pass
    return PlainTextResponse("File not found.", 404)


def _build_file_response(request: Request, conversation: str, file: WorkspaceFile) -> Response:
    is_download = "download" in request.query_params
    media_type = None if is_download else _MEDIA_TYPES.get(_get_suffix(file))
    headers = {
        "Content-Security-Policy": _build_content_security_policy(
            request, conversation, media_type
        ),
        # A sandboxed page has no origin, so even the files next to it count as cross-origin.
        "Access-Control-Allow-Origin": "*",
        "Cross-Origin-Resource-Policy": "cross-origin",
        # These block what the policy does not: WebRTC and DNS lookups.
        "Connection-Allowlist": "(response-origin)",
        "X-DNS-Prefetch-Control": "off",
    }
    if media_type == "text/html" and _is_framed(request) and file.size <= _MAX_PAGE_BYTES:
        page = textfile.read(file.path, _MAX_PAGE_BYTES)
        return HTMLResponse(_insert_sandbox_script(page), headers=headers)
    return FileResponse(
        file.path,
        headers=headers,
        media_type=media_type or "application/octet-stream",
        filename=os.path.basename(file.path),
        content_disposition_type="inline" if media_type else "attachment",
    )


def _is_framed(request: Request) -> bool:
    return request.headers.get("sec-fetch-dest") == "iframe"


def _insert_sandbox_script(page: str) -> str:
    """It goes after the doctype, or the browser would lay the page out in quirks mode."""
    doctype = _DOCTYPE.match(page)
    end = doctype.end() if doctype else 0
    return f"{page[:end]}<script>{_SANDBOX_SCRIPT.read_text('utf-8')}</script>{page[end:]}"


def _build_content_security_policy(
    request: Request, conversation: str, media_type: str | None
) -> str:
    if media_type == "application/pdf":  # browsers refuse to show a PDF in a sandbox
        return f"default-src 'none'; {_FRAME_ANCESTORS}"
    # The app's policy stops a frame from navigating away, but nothing would stop a separate tab, so
    # scripts run only in a frame.
    folder = f"http://{request.headers['host']}{_folder_url(conversation)}"
    rules = [
        "sandbox allow-scripts" if _is_framed(request) else "sandbox",
        f"default-src {folder} data: blob: 'unsafe-inline' 'unsafe-eval'",
        "frame-src 'none'",
        "object-src 'none'",
        "form-action 'none'",
        "webrtc 'block'",
        _FRAME_ANCESTORS,
    ]
    return "; ".join(rules)


def _folder_url(conversation: str) -> str:
    return f"/{ROOT}/{_make_access_key(conversation)}/{conversation}/"


def _make_access_key(conversation: str) -> str:
    return hmac.new(_SECRET, conversation.encode(), "sha256").hexdigest()[:32]


def _get_suffix(file: WorkspaceFile) -> str:
    return os.path.splitext(file.name)[1].lower()
