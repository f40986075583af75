"""Works out the lines that give a header new tags, in the place and style of its old ones."""

import re
from typing import Any, NamedTuple

from sks.skills.header import splices
from sks.skills.header.splices import Span, Splice
from sks.skills.header.writer import Writer
from sks.skills.skill import is_skill_md

_ITEM = re.compile(r"\s*+-\s+")
_COMMENT = re.compile(r"(^|\s)#\s")


class _Written(NamedTuple):
    """Tags as a header has them now."""

    keys: list[str]
    """The keys that lead to them, from the top level."""
    span: Span
    value: Any


def plan(lines: list[str], values: dict[str, Any], tags: list[str], writer: Writer) -> list[Splice]:
    """Return the changes after which a header with these lines and values has these tags."""
    places = []
    for keys in _possible_keys(values.get("metadata")):
        if span := splices.find(lines, keys):
            places.append(_Written(keys, span, _value_at(values, keys)))
    if not places:
        return [_first_tags(lines, values, tags, writer)]
    filled = [place for place in places if place.value]
    return _changed_tags(lines, filled[0] if filled else places[0], tags, writer)


def _first_tags(
    lines: list[str], values: dict[str, Any], tags: list[str], writer: Writer
) -> Splice:
    """Add a key for the tags. In a `SKILL.md` it goes under `metadata`, where that is possible."""
    if is_skill_md(writer.path):
        line = f"tags: {writer.scalar(', '.join(tags))}"
        span = splices.find(lines, ["metadata"])
        if not span and not values.get("metadata"):
            return splices.insertion(len(lines), ["metadata:", f"  {line}"])
        if span and _takes_indented_keys(span.of(lines)):
            indent = splices.indent_of_keys(span.of(lines)[1:], default="  ")
            return splices.insertion(span.stop, [indent + line])
    return splices.insertion(len(lines), [f"tags: {writer.flow(tags)}"])


def _takes_indented_keys(lines: list[str]) -> bool:
    """Tell whether the key in these lines has neither a value on its own line, nor braces."""
    first, *nested = lines
    own_value, _, _ = splices.after_key(first).partition("#")
    return not own_value.strip() and not "".join(nested).lstrip().startswith("{")


def _changed_tags(lines: list[str], old: _Written, tags: list[str], writer: Writer) -> list[Splice]:
    own = old.span.of(lines)
    has_inner_comments = any(_COMMENT.search(line) for line in own[:-1])
    if not (tags or has_inner_comments or splices.comment(own)):
        return [_removal(lines, old)]
    dashes = _dashes(lines, old.span)
    if dashes and isinstance(old.value, list) and len(dashes) == len(old.value):
        return _changed_items(old, dashes, tags, writer)
    if has_inner_comments:
        return []  # one line could not keep the comments of several
    is_empty_at_top_level = not old.value and len(old.keys) == 1
    if isinstance(old.value, list) or is_empty_at_top_level:
        return [splices.replacement(lines, old.span, writer.flow(tags))]
    return [splices.replacement(lines, old.span, writer.scalar(", ".join(tags)))]


def _removal(lines: list[str], old: _Written) -> Splice:
    """Remove the tags, and with them a `metadata` that holds nothing else."""
    if len(old.keys) == 2:
        with_parent = Span(old.span.start - 1, old.span.stop)
        is_alone = splices.find(lines, old.keys[:-1]) == with_parent
        if is_alone and "#" not in lines[with_parent.start]:
            return splices.removal(with_parent)
    return splices.removal(old.span)


def _dashes(lines: list[str], span: Span) -> dict[int, str]:
    """Map the number of each line that is a list item to its dash, with the spaces around it."""
    found = {}
    for number in range(span.start + 1, span.stop):
        if item := _ITEM.match(lines[number]):
            found[number] = item[0]
    return found


def _changed_items(
    old: _Written, dashes: dict[int, str], tags: list[str], writer: Writer
) -> list[Splice]:
    """Change a list that has one tag on each line. The lines of the tags that stay are kept."""
    wanted = set(tags)
    changes = [
        splices.removal(Span(number, number + 1))
        for number, tag in zip(dashes, old.value, strict=True)
        if str(tag).strip() not in wanted
    ]
    present = set(map(str, old.value))
    dash = next(iter(dashes.values()))
    added = [dash + writer.scalar(tag) for tag in tags if tag not in present]
    return [*changes, splices.insertion(old.span.stop, added)]


def _possible_keys(metadata: Any) -> list[list[str]]:
    """Return the keys under which tags may be written, with at most one map inside `metadata`."""
    possible = [["tags"], ["metadata", "tags"]]
    inner = metadata if isinstance(metadata, dict) else {}
    maps = [key for key, value in inner.items() if isinstance(value, dict) and "tags" in value]
    if maps:
        filled = [key for key in maps if inner[key]["tags"]]
        possible.append(["metadata", filled[0] if filled else maps[0], "tags"])
    return possible


def _value_at(values: Any, keys: list[str]) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values
