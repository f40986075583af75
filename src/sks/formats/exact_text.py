"""Decodes a file for editing, so that the unedited bytes are written back unchanged."""

import re

import webencodings

from sks.base.errors import SksError
from sks.base.message import Message

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
"""Matches a line and its line ending. The group excludes the ending."""


class EditableText:
    def __init__(self, data: bytes, path: str) -> None:
        try:
            self.text, encoding = webencodings.decode(data, webencodings.UTF8, "surrogateescape")
            self._encode = encoding.codec_info.encode
            self._byte_order_mark = data.removesuffix(self._encode_text(self.text))
        except UnicodeError:
            message = Message("Can't edit {path}: it is not valid text.", path=path)
            raise SksError(message, "write_failed") from None
        self.lines: list[str] = [match[0] for match in LINE.finditer(self.text)]

    def line_ending(self, number: int = 0) -> str:
        """Return the ending of a line, counted from 0. The default is a line feed."""
        line = self.lines[number]
        return line[len(line.rstrip("\r\n")) :] or "\n"

    def to_bytes(self) -> bytes:
        """Encode the current lines in the file's original encoding."""
        return self._byte_order_mark + self._encode_text("".join(self.lines))

    def _encode_text(self, text: str) -> bytes:
        data, _ = self._encode(text, "surrogateescape")
        return bytes(data)


def detect_newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
