"""Plans the line edits that change a header's tags, in their existing style."""

import re
from typing import Any, NamedTuple

from sks.formats.values import value_at
from sks.skills.header.splices import (
    Span,
    Splice,
    find_key,
    find_trailing_comment,
    get_key_indent,
    get_text_after_key,
    insert_lines,
    remove_lines,
    replace_value,
)
from sks.skills.header.writer import HeaderWriter
from sks.skills.skill import is_skill_md

_ITEM = re.compile(r"\s*+-\s+")
_COMMENT = re.compile(r"(^|\s)#\s")


class _ExistingTags(NamedTuple):
    keys: list[str]
    """The keys that lead to them, from the top level."""
    span: Span
    value: Any


def plan_tag_edits(
    lines: list[str], values: dict[str, Any], tags: list[str], writer: HeaderWriter
) -> list[Splice]:
    """Return the edits that give a header these tags."""
    places = []
    for keys in _list_possible_tag_keys(values.get("metadata")):
        if span := find_key(lines, keys):
            places.append(_ExistingTags(keys, span, value_at(values, *keys)))
    if not places:
        return [_add_tags_key(lines, values, tags, writer)]
    filled = [place for place in places if place.value]
    return _replace_tags(lines, filled[0] if filled else places[0], tags, writer)


def _add_tags_key(
    lines: list[str], values: dict[str, Any], tags: list[str], writer: HeaderWriter
) -> Splice:
    """In a `SKILL.md` the key goes under `metadata`, if possible."""
    if is_skill_md(writer.path):
        line = f"tags: {writer.format_string(', '.join(tags))}"
        span = find_key(lines, ["metadata"])
        if not span and not values.get("metadata"):
            return insert_lines(len(lines), ["metadata:", f"  {line}"])
        if span and _is_block_mapping(span.select(lines)):
            indent = get_key_indent(span.select(lines)[1:], default="  ")
            return insert_lines(span.stop, [indent + line])
    return insert_lines(len(lines), [f"tags: {writer.format_list(tags)}"])


def _is_block_mapping(lines: list[str]) -> bool:
    """Return whether the key has neither an inline value nor braces."""
    first, *nested = lines
    own_value, _, _ = get_text_after_key(first).partition("#")
    return not own_value.strip() and not "".join(nested).lstrip().startswith("{")


def _replace_tags(
    lines: list[str], old: _ExistingTags, tags: list[str], writer: HeaderWriter
) -> list[Splice]:
    own = old.span.select(lines)
    has_inner_comments = any(_COMMENT.search(line) for line in own[:-1])
    if not (tags or has_inner_comments or find_trailing_comment(own)):
        return [_remove_tags(lines, old)]
    dashes = _list_item_prefixes(lines, old.span)
    if dashes and isinstance(old.value, list) and len(dashes) == len(old.value):
        return _edit_block_list(old, dashes, tags, writer)
    if has_inner_comments:
        return []  # one line could not keep the comments of several
    is_empty_at_top_level = not old.value and len(old.keys) == 1
    if isinstance(old.value, list) or is_empty_at_top_level:
        return [replace_value(lines, old.span, writer.format_list(tags))]
    return [replace_value(lines, old.span, writer.format_string(", ".join(tags)))]


def _remove_tags(lines: list[str], old: _ExistingTags) -> Splice:
    """Remove the tags, and `metadata` too if it holds nothing else."""
    if len(old.keys) == 2:
        with_parent = Span(old.span.start - 1, old.span.stop)
        is_alone = find_key(lines, old.keys[:-1]) == with_parent
        if is_alone and "#" not in lines[with_parent.start]:
            return remove_lines(with_parent)
    return remove_lines(old.span)


def _list_item_prefixes(lines: list[str], span: Span) -> dict[int, str]:
    """Map the line number of each list item to its prefix, such as "  - "."""
    found = {}
    for number in range(span.start + 1, span.stop):
        if item := _ITEM.match(lines[number]):
            found[number] = item[0]
    return found


def _edit_block_list(
    old: _ExistingTags, dashes: dict[int, str], tags: list[str], writer: HeaderWriter
) -> list[Splice]:
    """Edit a list with one tag per line, leaving the lines of unchanged tags alone."""
    wanted = set(tags)
    changes = [
        remove_lines(Span(number, number + 1))
        for number, tag in zip(dashes, old.value, strict=True)
        if str(tag).strip() not in wanted
    ]
    present = set(map(str, old.value))
    dash = next(iter(dashes.values()))
    added = [dash + writer.format_string(tag) for tag in tags if tag not in present]
    return [*changes, insert_lines(old.span.stop, added)]


def _list_possible_tag_keys(metadata: Any) -> list[list[str]]:
    """Return the keys under which tags may be written, with at most one map inside `metadata`."""
    possible = [["tags"], ["metadata", "tags"]]
    inner = metadata if isinstance(metadata, dict) else {}
    maps = [key for key, value in inner.items() if isinstance(value, dict) and "tags" in value]
    if maps:
        filled = [key for key in maps if inner[key]["tags"]]
        possible.append(["metadata", filled[0] if filled else maps[0], "tags"])
    return possible
