"""Serves the files of a conversation so that none of them can act as the app."""

import os
from typing import NamedTuple

from starlette.responses import FileResponse

from sks.base import textfile
from sks.base.errors import SksError
from sks.operations.ask.workspace import File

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


class Preview(NamedTuple):
    """How a file is shown in place: by its media type or, without one, as its text."""

    file: File
    media_type: str
    text: str = ""


def preview(file: File) -> Preview:
    if media_type := _MEDIA_TYPES.get(_suffix(file)):
        return Preview(file, media_type)
    try:
        text = textfile.read(file.path, _MAX_TEXT_BYTES)
    except (SksError, OSError):
        return Preview(file, "")
    is_markdown = _suffix(file) in (".md", ".markdown")
    return Preview(file, "text/markdown" if is_markdown else "text/plain", text)


def response(file: File, is_download: bool) -> FileResponse:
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
