"""Text that can be edited and written back with every other byte as it was."""

import re

import webencodings

from sks.base.errors import SksError

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
"""A line with its end. The group is the line without it."""


class ExactText:
    """A file's text, decoded so that it encodes back to the same bytes."""

    def __init__(self, data: bytes, path: str) -> None:
        try:
            self.text, encoding = webencodings.decode(data, webencodings.UTF8, "surrogateescape")
            self._encode = encoding.codec_info.encode
            self._mark = data.removesuffix(self._encode(self.text, "surrogateescape")[0])
        except UnicodeError:
            raise SksError(
                f"{path} is not valid text, so it was left alone.", "write_failed"
            ) from None
        self.lines: list[str] = [match[0] for match in LINE.finditer(self.text)]

    def line_end(self, at: int = 0) -> str:
        line = self.lines[at]
        return line[len(line.rstrip("\r\n")) :] or "\n"

    def encoded(self) -> bytes:
        return self._mark + bytes(self._encode("".join(self.lines), "surrogateescape")[0])
