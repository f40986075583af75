"""Reads the text of a file as people save it."""

import os

import webencodings

from sks.base.errors import SksError

MAX_SETTINGS_BYTES = 1 << 20
MAX_AGENT_SETTINGS_BYTES = 256 << 20  # ~/.claude.json also holds history


def decode(data: bytes) -> str:
    """Decode UTF-8, or what a byte order mark says. Undecodable bytes become U+FFFD."""
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text


def read_bytes(path: str, limit: int = MAX_SETTINGS_BYTES) -> bytes:
    """Return the bytes of a regular file. Opening anything else, such as a FIFO, could hang."""
    try:
        size = os.stat(path).st_size
        if not os.path.isfile(path):
            raise SksError(f"{path} is not a regular file.", "unreadable")
        if size > limit:
            raise SksError(f"{path} has {size:,} bytes; the limit is {limit:,}.", "too_large")
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise SksError(f"Can't read {path}: {error.strerror}.", "unreadable") from error


def read(path: str, limit: int = MAX_SETTINGS_BYTES) -> str:
    return decode(read_bytes(path, limit))


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def first_lines(text: str, limit: int | None) -> tuple[str, int]:
    """Return the text cut to so many lines, and how many were left out."""
    lines = text.removesuffix("\n").split("\n")
    if limit is None or len(lines) <= limit:
        return text, 0
    return "\n".join(lines[:limit]), len(lines) - limit
