"""Changes one member of a JSON document in place. Comments and all other text stay as they are."""

import json
import re
from typing import Any, NamedTuple

# A string or comment that is never closed takes the rest, so that no text is searched twice.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])", re.DOTALL)
_SPACE = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str
    start: int
    value: int
    end: int


def loads(text: str) -> dict[str, Any]:
    found = json.loads(_blanked(_blanked(text, _COMMENTS), _TRAILING_COMMAS).strip() or "{}")
    if not isinstance(found, dict):
        raise ValueError("it is not a JSON object")
    return found


def assign(text: str, keys: list[str], value: Any) -> str:
    """Set the member at this path, making the objects on the way. None removes it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _blanked(text, _COMMENTS).strip():
        text += newline * bool(text.strip()) + "{}" + newline
    bare = _blanked(text, _COMMENTS)
    plain = _blanked(bare, _TRAILING_COMMAS)
    unit = next(iter(re.findall(r'\n([ \t]+)"', plain[:10_000])), "  ")
    opening = plain.index("{")
    for depth, key in enumerate(keys, 1):
        members = _members(plain, opening)
        member = next((it for it in reversed(members) if it.key == key), None)
        if member and depth < len(keys):
            opening = member.value
            continue
        for inner in reversed(keys[depth:]):
            value = {inner: value}
        line = newline + unit * depth
        written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", line)
        if member is None:
            if members:
                written += ","
            elif "\n" not in plain[opening : plain.index("}", opening)]:
                written += line.removesuffix(unit)
            return f"{text[: opening + 1]}{line}{json.dumps(key)}: {written}{text[opening + 1 :]}"
        if text[member.start : member.end] != bare[member.start : member.end]:
            raise ValueError("a comment inside the entry would be lost")
        if value is not None:
            return text[: member.value] + written + text[member.end :]
        return _without(text, bare, member)
    return text


def _without(text: str, bare: str, member: _Member) -> str:
    """Drop the member, the white space before it, and one comma beside it."""
    start = len(text[: member.start].rstrip())
    if text[start - 1] != bare[start - 1]:  # a line comment needs the line end after it
        start = member.start
    following = len(bare) - len(bare[member.end :].lstrip())
    if bare[following] == ",":
        return text[:start] + text[member.end : following] + text[following + 1 :]
    before = len(bare[: member.start].rstrip()) - 1
    head = text[:before] + text[before + 1 : start] if bare[before] == "," else text[:start]
    return head + text[member.end :]


def _members(plain: str, opening: int) -> list[_Member]:
    def skip(at: int) -> int:
        space = _SPACE.match(plain, at)
        return space.end() if space else at

    found = []
    at = skip(opening + 1)
    while plain[at] != "}":
        key, after = _DECODER.raw_decode(plain, at)
        _, end = _DECODER.raw_decode(plain, skip(after))
        found.append(_Member(key, at, skip(after), end))
        at = skip(end)
    return found


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    """The same text, and the same offsets, with spaces for what the pattern's group matches."""
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)
