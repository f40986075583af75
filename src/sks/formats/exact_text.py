"""Text that can be edited and written back with every other byte as it was."""

import re

import webencodings

from sks.base.errors import SksError

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
"""Matches a line with its end. The group is the line without it."""


class ExactText:
    """A file's text, decoded so that it encodes back to the same bytes."""

    def __init__(self, data: bytes, path: str) -> None:
        try:
            self.text, encoding = webencodings.decode(data, webencodings.UTF8, "surrogateescape")
            self._encode = encoding.codec_info.encode
            self._byte_order_mark = data.removesuffix(self._as_bytes(self.text))
        except UnicodeError:
            message = f"{path} is not valid text, so it was left alone."
            raise SksError(message, "write_failed") from None
        self.lines: list[str] = [match[0] for match in LINE.finditer(self.text)]

    def line_end(self, number: int = 0) -> str:
        """Return the characters that end a line, counted from 0, or a line feed if none do."""
        line = self.lines[number]
        return line[len(line.rstrip("\r\n")) :] or "\n"

    def encoded(self) -> bytes:
        """Return the lines as they are now, in the file's own encoding."""
        return self._byte_order_mark + self._as_bytes("".join(self.lines))

    def _as_bytes(self, text: str) -> bytes:
        data, _ = self._encode(text, "surrogateescape")
        return bytes(data)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
