"""Edits one value in a JSON document, preserving comments and formatting."""

import json
import re
from collections import deque
from typing import Any, NamedTuple

from sks.formats.exact_text import detect_newline
from sks.formats.values import nest_under_keys

# An unclosed string or comment matches to the end, which keeps the search linear.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])", re.DOTALL)
_SPACE = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'\n([ \t]+)"')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """A key and its value, as offsets in the text."""

    key: str
    start: int
    value_start: int
    end: int


def loads(text: str) -> dict[str, Any]:
    """Parse a JSON object that may have comments and trailing commas."""
    strict = _replace_with_spaces(_replace_with_spaces(text, _COMMENTS), _TRAILING_COMMAS)
    found = json.loads(strict.strip() or "{}")
    if not isinstance(found, dict):
        raise ValueError("it is not a JSON object")
    return found


def set_value(text: str, keys: list[str], value: Any) -> str:
    """Set the value at `keys`, creating parent objects. A value of None removes the key."""
    document = _Document(_add_object_if_empty(text))
    opening = document.strict.index("{")
    for depth, key in enumerate(keys, 1):
        members = document.members(opening)
        member = {each.key: each for each in members}.get(key)  # in JSON, the last one counts
        if member is None:
            return document.append_member(
                opening, members, key, nest_under_keys(keys[depth:], value), depth
            )
        if depth < len(keys):
            opening = member.value_start
        elif document.has_comment_in(member):
            if isinstance(value, list) and document.strict[member.value_start] == "[":
                return document.replace_items(member, value, depth)
            return set_value(document.move_comments_above(member, depth), keys, value)
        elif value is None:
            return document.remove_member(member)
        else:
            return document.replace_value(member, value, depth)
    return document.text


class _Document:
    """A JSON text, plus copies with its comments and trailing commas blanked out."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.uncommented = _replace_with_spaces(text, _COMMENTS)
        self.strict = _replace_with_spaces(self.uncommented, _TRAILING_COMMAS)
        first_indent = _INDENT.search(self.strict[:10_000])
        self.indent = first_indent[1] if first_indent else "  "
        self.newline = detect_newline(text)

    def members(self, opening: int) -> list[_Member]:
        """Return the members of the object whose `{` is at offset `opening`."""
        found = []
        start = self._skip_whitespace(opening + 1)
        while self.strict[start] != "}":
            key, key_end = _DECODER.raw_decode(self.strict, start)
            value_start = self._skip_whitespace(key_end)
            _, end = _DECODER.raw_decode(self.strict, value_start)
            found.append(_Member(key, start, value_start, end))
            start = self._skip_whitespace(end)
        return found

    def has_comment_in(self, member: _Member) -> bool:
        return self.text[member.start : member.end] != self.uncommented[member.start : member.end]

    def move_comments_above(self, member: _Member, depth: int) -> str:
        inside = _COMMENTS.finditer(self.text[member.start : member.end])
        comments = "".join(
            match[1] + self._make_newline_with_indent(depth) for match in inside if match[1]
        )
        bare = self.uncommented[member.start : member.end]
        return self.text[: member.start] + comments + bare + self.text[member.end :]

    def append_member(
        self, opening: int, members: list[_Member], key: str, value: Any, depth: int
    ) -> str:
        after_last = members[-1].end if members else opening + 1
        closing = self.strict.index("}", after_last)
        end = len(self.text[:closing].rstrip())
        member = f"{json.dumps(key)}: {self._serialize_value(value, depth)}"
        added = self._make_newline_with_indent(depth) + member
        comma = "," if members else ""
        if "," in self.uncommented[after_last:closing]:  # the object uses trailing commas
            comma, added = "", f"{added},"
        if not members and "\n" not in self.text[end:closing]:
            added += self._make_newline_with_indent(depth - 1)
        return self.text[:after_last] + comma + self.text[after_last:end] + added + self.text[end:]

    def replace_value(self, member: _Member, value: Any, depth: int) -> str:
        written = self._serialize_value(value, depth)
        return self.text[: member.value_start] + written + self.text[member.end :]

    def replace_items(self, member: _Member, items: list[Any], depth: int) -> str:
        """Replace the items of a list, keeping its comments."""
        wanted = deque(items)
        position = member.value_start + 1
        pieces = [self.text[:position]]
        while self.strict[start := self._skip_whitespace(position)] != "]":
            pieces.append(self._get_text_without_commas(position, start))
            item, position = _DECODER.raw_decode(self.strict, start)
            if wanted and wanted[0] == item:
                wanted.popleft()
                pieces.append(self.text[start:position] + ("," if wanted else ""))
        closing = self._get_text_without_commas(position, start)
        if wanted:
            added = [
                self._make_newline_with_indent(depth + 1) + self._serialize_value(item, depth + 1)
                for item in wanted
            ]
            closing = closing.rstrip() + ",".join(added) + self._make_newline_with_indent(depth)
        return "".join(pieces) + closing + self.text[start:]

    def remove_member(self, member: _Member) -> str:
        """Remove a member, the whitespace before it, and one comma."""
        text, uncommented = self.text, self.uncommented
        start = len(text[: member.start].rstrip())
        ends_its_line = text[member.end :].lstrip(", ")[:1] in ("\r", "\n")
        # Keep the newline that ends a comment.
        if text[start - 1] != uncommented[start - 1] and not ends_its_line:
            start = member.start
        following = len(uncommented) - len(uncommented[member.end :].lstrip())
        if uncommented[following] == ",":
            return text[:start] + text[member.end : following] + text[following + 1 :]
        preceding = len(uncommented[: member.start].rstrip()) - 1
        if uncommented[preceding] == ",":
            return text[:preceding] + text[preceding + 1 : start] + text[member.end :]
        return text[:start] + text[member.end :]

    def _get_text_without_commas(self, start: int, end: int) -> str:
        """Return the text between two values, keeping only the commas in comments."""
        offsets = range(start, end)
        return "".join(self.text[offset] for offset in offsets if self.uncommented[offset] != ",")

    def _skip_whitespace(self, offset: int) -> int:
        space = _SPACE.match(self.strict, offset)
        return space.end() if space else offset

    def _make_newline_with_indent(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def _serialize_value(self, value: Any, depth: int) -> str:
        written = json.dumps(value, indent=self.indent, ensure_ascii=False)
        return written.replace("\n", self._make_newline_with_indent(depth))


def _add_object_if_empty(text: str) -> str:
    if _replace_with_spaces(text, _COMMENTS).strip():
        return text
    newline = detect_newline(text)
    if text.strip():
        text += newline
    return text + "{}" + newline


def _replace_with_spaces(text: str, pattern: re.Pattern[str]) -> str:
    """Replace the pattern's group with spaces, so that offsets don't change."""
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)
