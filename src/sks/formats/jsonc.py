"""Changes one member of a JSON document in place. Comments and all other text stay as they are."""

import json
import re
from collections import deque
from typing import Any, NamedTuple

from sks.formats.exact_text import newline_of
from sks.formats.values import nested

# A string or comment that is never closed takes the rest, so that no text is searched twice.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])", re.DOTALL)
_SPACE = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'\n([ \t]+)"')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """A key and its value, by their offsets in the text."""

    key: str
    start: int
    value_start: int
    end: int


def loads(text: str) -> dict[str, Any]:
    """Return the object in a JSON text that may have comments and trailing commas."""
    strict = _blanked(_blanked(text, _COMMENTS), _TRAILING_COMMAS)
    found = json.loads(strict.strip() or "{}")
    if not isinstance(found, dict):
        raise ValueError("it is not a JSON object")
    return found


def assign(text: str, keys: list[str], value: Any) -> str:
    """Set the member at this path, making the objects on the way. None removes it."""
    document = _Document(_with_an_object(text))
    opening = document.strict.index("{")
    for depth, key in enumerate(keys, 1):
        members = document.members(opening)
        member = {each.key: each for each in members}.get(key)  # in JSON, the last one counts
        if member is None:
            return document.appended(opening, members, key, nested(keys[depth:], value), depth)
        if depth < len(keys):
            opening = member.value_start
        elif document.has_comment_in(member):
            if isinstance(value, list) and document.strict[member.value_start] == "[":
                return document.with_items(member, value, depth)
            return assign(document.with_comments_before(member, depth), keys, value)
        elif value is None:
            return document.without(member)
        else:
            return document.replaced(member, value, depth)
    return document.text


class _Document:
    """A text, and two copies of it with the same offsets that are easier to search."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.uncommented = _blanked(text, _COMMENTS)
        self.strict = _blanked(self.uncommented, _TRAILING_COMMAS)
        first_indent = _INDENT.search(self.strict[:10_000])
        self.indent = first_indent[1] if first_indent else "  "
        self.newline = newline_of(text)

    def members(self, opening: int) -> list[_Member]:
        """Return the members of the object whose brace is at this offset."""
        found = []
        start = self._next_token(opening + 1)
        while self.strict[start] != "}":
            key, key_end = _DECODER.raw_decode(self.strict, start)
            value_start = self._next_token(key_end)
            _, end = _DECODER.raw_decode(self.strict, value_start)
            found.append(_Member(key, start, value_start, end))
            start = self._next_token(end)
        return found

    def has_comment_in(self, member: _Member) -> bool:
        return self.text[member.start : member.end] != self.uncommented[member.start : member.end]

    def with_comments_before(self, member: _Member, depth: int) -> str:
        """Return the text with the comments that are inside the member moved above it."""
        inside = _COMMENTS.finditer(self.text[member.start : member.end])
        comments = "".join(match[1] + self._new_line(depth) for match in inside if match[1])
        bare = self.uncommented[member.start : member.end]
        return self.text[: member.start] + comments + bare + self.text[member.end :]

    def appended(
        self, opening: int, members: list[_Member], key: str, value: Any, depth: int
    ) -> str:
        """Return the text with a new last member in the object that opens at this offset."""
        after_last = members[-1].end if members else opening + 1
        closing = self.strict.index("}", after_last)
        end = len(self.text[:closing].rstrip())
        added = f"{self._new_line(depth)}{json.dumps(key)}: {self._written(value, depth)}"
        comma = "," if members else ""
        if "," in self.uncommented[after_last:closing]:  # the object ends its members with one
            comma, added = "", f"{added},"
        if not members and "\n" not in self.text[end:closing]:
            added += self._new_line(depth - 1)
        return self.text[:after_last] + comma + self.text[after_last:end] + added + self.text[end:]

    def replaced(self, member: _Member, value: Any, depth: int) -> str:
        """Return the text with another value for the member."""
        written = self._written(value, depth)
        return self.text[: member.value_start] + written + self.text[member.end :]

    def with_items(self, member: _Member, items: list[Any], depth: int) -> str:
        """Return the text with other items in the member's list, and all its comments kept."""
        wanted = deque(items)
        position = member.value_start + 1
        pieces = [self.text[:position]]
        while self.strict[start := self._next_token(position)] != "]":
            pieces.append(self._without_commas(position, start))
            item, position = _DECODER.raw_decode(self.strict, start)
            if wanted and wanted[0] == item:
                wanted.popleft()
                pieces.append(self.text[start:position] + ("," if wanted else ""))
        closing = self._without_commas(position, start)
        if wanted:
            added = [self._new_line(depth + 1) + self._written(item, depth + 1) for item in wanted]
            closing = closing.rstrip() + ",".join(added) + self._new_line(depth)
        return "".join(pieces) + closing + self.text[start:]

    def without(self, member: _Member) -> str:
        """Return the text without the member, the white space before it, and one comma."""
        text, uncommented = self.text, self.uncommented
        start = len(text[: member.start].rstrip())
        ends_its_line = text[member.end :].lstrip(", ")[:1] in ("\r", "\n")
        if text[start - 1] != uncommented[start - 1] and not ends_its_line:  # a comment needs one
            start = member.start
        following = len(uncommented) - len(uncommented[member.end :].lstrip())
        if uncommented[following] == ",":
            return text[:start] + text[member.end : following] + text[following + 1 :]
        preceding = len(uncommented[: member.start].rstrip()) - 1
        if uncommented[preceding] == ",":
            return text[:preceding] + text[preceding + 1 : start] + text[member.end :]
        return text[:start] + text[member.end :]

    def _without_commas(self, start: int, end: int) -> str:
        """Return the text between two values, less its commas but not those in comments."""
        offsets = range(start, end)
        return "".join(self.text[offset] for offset in offsets if self.uncommented[offset] != ",")

    def _next_token(self, offset: int) -> int:
        space = _SPACE.match(self.strict, offset)
        return space.end() if space else offset

    def _new_line(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def _written(self, value: Any, depth: int) -> str:
        written = json.dumps(value, indent=self.indent, ensure_ascii=False)
        return written.replace("\n", self._new_line(depth))


def _with_an_object(text: str) -> str:
    """Return the text, with an empty object added if it has nothing but comments."""
    if _blanked(text, _COMMENTS).strip():
        return text
    newline = newline_of(text)
    if text.strip():
        text += newline
    return text + "{}" + newline


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    """Return the text with spaces for what the pattern's group matches, so that offsets stay."""
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)
