"""Formats header values as YAML, and refuses text that could change the surrounding script."""

import json
import re

import yaml

from sks.base.errors import SksError
from sks.base.message import Message
from sks.skills.header.comment_safety import (
    detect_context,
    find_declared_encodings,
    is_comment,
    keeps_ascii_when_read_as,
)
from sks.skills.languages import Language
from sks.skills.skill import is_markdown

_PLAIN = re.compile(r"[^\W_][\w ./()+'-]*(?<! )")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


def format_scalar(text: str) -> str:
    """Format a string so that every parser reads it back. Some end a header at any `---`."""
    if _PLAIN.fullmatch(text) and "---" not in text:
        try:
            if yaml.safe_load(text) == text:
                return text
        except ValueError:  # looks like a date, but is not a valid one
            pass
    quoted = json.dumps(text, ensure_ascii=False)
    if "---" in text:
        quoted = quoted.replace("--", "-\\x2d")
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


class HeaderWriter:
    """Formats values for one header. `above` is the file's text before the first key."""

    def __init__(
        self, path: str, above: str, marker: str, closer: str = "", language: Language | None = None
    ) -> None:
        self.path = path
        self.is_script = not is_markdown(path)
        self.is_comment = is_comment(marker, closer)
        self.context = detect_context(above, marker, path, language)

    def format_string(self, text: str) -> str:
        """Like `format_scalar`, but use single quotes where escapes would be unsafe."""
        usual = format_scalar(text)
        if not (self.is_script and self.context.find_unsafe(usual)):
            return usual
        if "---" in text or _NOT_UNICODE.search(text):
            return usual
        quoted = "'" + text.replace("'", "''") + "'"
        return usual if self.context.find_unsafe(quoted) else quoted

    def format_list(self, items: list[str]) -> str:
        return f"[{', '.join(map(self.format_string, items))}]"

    def require_safe_edit(self, changed: list[str], before: list[str], after: list[str]) -> None:
        """Raise if the edit could change what the script does.

        `changed` has the YAML of each added or removed line. `before` and `after` are the file's
        lines.
        """
        if not self.is_script:
            return
        if not self.is_comment:
            raise self._make_refusal_error(Message("sks can't write comments in its style"))
        encodings = find_declared_encodings(before)
        if find_declared_encodings(after) != encodings:
            raise self._make_refusal_error(
                Message("`coding:` in its first two lines would change its encoding")
            )
        for line in changed:
            if part := self.context.find_unsafe(line):
                shown = line.strip()[:80]
                raise self._make_refusal_error(
                    Message(
                        "{part!r} in {shown!r} could change what the script does",
                        part=part[:20],
                        shown=shown,
                    )
                )
            if not all(keeps_ascii_when_read_as(line, encoding) for encoding in encodings):
                raise self._make_refusal_error(
                    Message(
                        "the text can't be written in its encoding, {encoding}",
                        encoding=encodings[0],
                    )
                )

    def _make_refusal_error(self, cause: str) -> SksError:
        message = Message("Can't write the header of {path}: {cause}.", path=self.path, cause=cause)
        return SksError(
            Message("{message} Use less punctuation, or `sks edit`.", message=message),
            "write_failed",
        )
