"""Reads text files, with size limits and any byte order mark."""

import os

import webencodings

from sks.base.errors import SksError
from sks.base.message import Message

MAX_SETTINGS_BYTES = 1 << 20
MAX_AGENT_SETTINGS_BYTES = 256 << 20  # ~/.claude.json also holds history


def decode(data: bytes) -> str:
    """Decode by the byte order mark, or else as UTF-8. Invalid bytes become U+FFFD."""
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text


def read_bytes(path: str, limit: int = MAX_SETTINGS_BYTES) -> bytes:
    """Read a regular file. Anything else is refused, because opening a FIFO would hang."""
    try:
        size = os.stat(path).st_size
        if not os.path.isfile(path):
            raise SksError(Message("{path} is not a regular file.", path=path), "unreadable")
        if size > limit:
            raise SksError(
                Message(
                    "{path} has {size:,} bytes; the limit is {limit:,}.",
                    path=path,
                    size=size,
                    limit=limit,
                ),
                "too_large",
            )
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise SksError(
            Message("Can't read {path}: {reason}.", path=path, reason=error.strerror), "unreadable"
        ) from error


def read(path: str, limit: int = MAX_SETTINGS_BYTES) -> str:
    return decode(read_bytes(path, limit))


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def truncate_lines(text: str, limit: int | None) -> tuple[str, int]:
    """Return the first `limit` lines, and the number of lines removed."""
    lines = text.removesuffix("\n").split("\n")
    if limit is None or len(lines) <= limit:
        return text, 0
    return "\n".join(lines[:limit]), len(lines) - limit
