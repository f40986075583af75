"""Changes one value of a header, and no other byte of the file.

Each edit is read back before it is accepted, so a header too odd to edit is refused, not harmed.
So is an edit that could change what a script does.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from sks.base import textfile
from sks.base.errors import SksError
from sks.formats.exact_text import ExactText
from sks.formats.values import value_at
from sks.skills.header import DISABLED_KEY, Header, locate, read
from sks.skills.header.locate import KEY, Block, key_of
from sks.skills.header.salvage import key_spans
from sks.skills.header.writer import Writer, needs_closer
from sks.skills.skill import is_skill_md

_VALUE_ENDS = (
    yaml.ScalarToken,
    yaml.FlowSequenceEndToken,
    yaml.FlowMappingEndToken,
    yaml.ValueToken,
)

_ITEM = re.compile(r"\s*+-\s+")
_COMMENT = re.compile(r"(^|\s)#\s")


def set_disabled(data: bytes, path: str, disabled: bool) -> bytes:
    """Return the file with its skill disabled or enabled. Enabling drops an uncommented key."""

    def plan(lines: list[str], old: Header, writer: Writer) -> list[Splice]:
        span = _find_key(lines, [DISABLED_KEY])
        if span and not disabled and not _comment_after(span.of(lines)):
            return [_removal(span)]
        return [_assignment(lines, DISABLED_KEY, "true" if disabled else "false")]

    return _edit(data, path, DISABLED_KEY, plan, lambda header: header.disabled == disabled)


def set_text(data: bytes, path: str, key: str, text: str) -> bytes:
    """Return the file with this text as the value of a top-level key."""

    def plan(lines: list[str], old: Header, writer: Writer) -> list[Splice]:
        return [_assignment(lines, key, writer.scalar(text))]

    return _edit(data, path, key, plan, lambda header: header.text(key) == text)


def set_tags(data: bytes, path: str, tags: list[str]) -> bytes:
    """Return the file with these tags, written where and as its old ones were."""

    def plan(lines: list[str], old: Header, writer: Writer) -> list[Splice]:
        return _tag_changes(lines, old.values, tags, writer)

    return _edit(data, path, "tags", plan, lambda header: sorted(header.tags) == sorted(tags))


class Splice(NamedTuple):
    """A range of the header's lines, and the lines to put in its place."""

    start: int
    stop: int
    new: list[str]


_Changes = Callable[[list[str], Header, Writer], list[Splice]]
"""Takes a header's lines, what they say and a writer, and returns the changes to make."""


def _edit(
    data: bytes, path: str, key: str, plan: _Changes, is_done: Callable[[Header], bool]
) -> bytes:
    """Carry the plan out, and accept the result only if it is done and nothing else changed."""
    old = read(textfile.decode(data), path).header
    if old and is_done(old):
        return data
    source = ExactText(data, path)
    block = locate.find(source.text, path)
    if not (old and block and block.closed):
        raise SksError(f"{path} has no whole header to change. See `sks check`.", "write_failed")
    writer = Writer(path, "".join(source.lines[: block.line]), block.marker, block.closer)
    _apply(source, block, plan(block.lines, old, writer), writer)
    edited = source.encoded()
    new = read(textfile.decode(edited), path).header
    if new and is_done(new) and _is_same_but_for(key, old, new):
        return edited
    raise SksError(f"Can't change {key} in {path} without harm. Use `sks edit`.", "write_failed")


def _apply(source: ExactText, block: Block, changes: list[Splice], writer: Writer) -> None:
    before = list(source.lines)
    changed = []
    for splice in sorted(changes, reverse=True):  # from the end, so that line numbers stay true
        changed += splice.new + block.lines[splice.start : splice.stop]
        written = _as_file_lines(source, block, splice)
        source.lines[block.line + splice.start : block.line + splice.stop] = written
    writer.require_harmless(changed, before, source.lines)


def _as_file_lines(source: ExactText, block: Block, splice: Splice) -> list[str]:
    """Return the new lines as comments. A line that replaces others keeps their marker."""
    if splice.stop == splice.start or len(splice.new) != 1:
        closer = f" {block.closer}" if needs_closer(block.marker) else ""
        end = source.line_end(block.line - 1)
        return [block.marker + line + closer + end for line in splice.new]
    replaced = source.lines[block.line + splice.start].rstrip("\r\n")
    marker, _, after = replaced.rpartition(block.lines[splice.start])
    return [marker + splice.new[0] + after + source.line_end(block.line + splice.stop - 1)]


def _is_same_but_for(key: str, old: Header, new: Header) -> bool:
    return new.body == old.body and _without(new.values, key) == _without(old.values, key)


def _without(values: Any, key: str) -> Any:
    """Return the values less a key at any depth, and less whatever that leaves empty."""
    if not isinstance(values, dict):
        return values
    kept = {name: _without(value, key) for name, value in values.items() if name != key}
    return {name: value for name, value in kept.items() if value}


# Finds a key among a header's lines, and describes the change that gives it a new value.


class Span(NamedTuple):
    """A range of the header's lines."""

    start: int
    stop: int

    def of(self, lines: list[str]) -> list[str]:
        return lines[self.start : self.stop]


def _insertion(before: int, new: list[str]) -> Splice:
    return Splice(before, before, new)


def _removal(span: Span) -> Splice:
    return Splice(span.start, span.stop, [])


def _replacement(lines: list[str], span: Span, value: str) -> Splice:
    """Give the key in these lines a new value. Its spelling and its comment stay."""
    own = span.of(lines)
    key = own[0].removesuffix(_after_key(own[0]))
    return Splice(span.start, span.stop, [f"{key} {value}{_comment_after(own)}"])


def _assignment(lines: list[str], key: str, value: str) -> Splice:
    """Give a top-level key a value, and add the key at the end if it is missing."""
    if span := _find_key(lines, [key]):
        return _replacement(lines, span, value)
    return _insertion(len(lines), [f"{key}: {value}"])


def _find_key(lines: list[str], keys: list[str]) -> Span | None:
    """Return the lines of the last of the keys, each of which is nested in the one before."""
    key, *inner_keys = keys
    found = [span for span in key_spans(lines) if span.key.lower() == key.lower()]
    if not found:
        return None
    span = Span(found[-1].start, found[-1].stop)
    if not inner_keys:
        return span
    offset = span.start + 1
    nested = lines[offset : span.stop]
    depth = len(_indent_of_keys(nested, default=""))
    inner = _find_key([line[:depth].lstrip() + line[depth:] for line in nested], inner_keys)
    return Span(offset + inner.start, offset + inner.stop) if inner else None


def _comment_after(lines: list[str]) -> str:
    """Return the comment after a value, with the space before it."""
    text = "\n".join(lines)
    try:
        ends = [token.end_mark.index for token in yaml.scan(text) if isinstance(token, _VALUE_ENDS)]
    except yaml.YAMLError:
        return ""
    rest, _, _ = text[max(ends, default=len(text)) :].partition("\n")
    return rest if rest.lstrip().startswith("#") else ""


def _after_key(line: str) -> str:
    """Return what follows the key and its colon."""
    return KEY.sub("", line.lstrip(), count=1)


def _indent_of_keys(lines: list[str], default: str) -> str:
    """Return the white space before the first key in these lines."""
    for line in lines:
        if key_of(line.lstrip()):
            return line.removesuffix(line.lstrip())
    return default


# Works out the lines that give a header new tags, in the place and style of its old ones.


class _Written(NamedTuple):
    """Tags as a header has them now."""

    keys: list[str]
    """The keys that lead to them, from the top level."""
    span: Span
    value: Any


def _tag_changes(
    lines: list[str], values: dict[str, Any], tags: list[str], writer: Writer
) -> list[Splice]:
    """Return the changes after which a header with these lines and values has these tags."""
    places = []
    for keys in _possible_keys(values.get("metadata")):
        if span := _find_key(lines, keys):
            places.append(_Written(keys, span, value_at(values, *keys)))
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
        span = _find_key(lines, ["metadata"])
        if not span and not values.get("metadata"):
            return _insertion(len(lines), ["metadata:", f"  {line}"])
        if span and _takes_indented_keys(span.of(lines)):
            indent = _indent_of_keys(span.of(lines)[1:], default="  ")
            return _insertion(span.stop, [indent + line])
    return _insertion(len(lines), [f"tags: {writer.flow(tags)}"])


def _takes_indented_keys(lines: list[str]) -> bool:
    """Tell whether the key in these lines has neither a value on its own line, nor braces."""
    first, *nested = lines
    own_value, _, _ = _after_key(first).partition("#")
    return not own_value.strip() and not "".join(nested).lstrip().startswith("{")


def _changed_tags(lines: list[str], old: _Written, tags: list[str], writer: Writer) -> list[Splice]:
    own = old.span.of(lines)
    has_inner_comments = any(_COMMENT.search(line) for line in own[:-1])
    if not (tags or has_inner_comments or _comment_after(own)):
        return [_removal_of_tags(lines, old)]
    dashes = _dashes(lines, old.span)
    if dashes and isinstance(old.value, list) and len(dashes) == len(old.value):
        return _changed_items(old, dashes, tags, writer)
    if has_inner_comments:
        return []  # one line could not keep the comments of several
    is_empty_at_top_level = not old.value and len(old.keys) == 1
    if isinstance(old.value, list) or is_empty_at_top_level:
        return [_replacement(lines, old.span, writer.flow(tags))]
    return [_replacement(lines, old.span, writer.scalar(", ".join(tags)))]


def _removal_of_tags(lines: list[str], old: _Written) -> Splice:
    """Remove the tags, and with them a `metadata` that holds nothing else."""
    if len(old.keys) == 2:
        with_parent = Span(old.span.start - 1, old.span.stop)
        is_alone = _find_key(lines, old.keys[:-1]) == with_parent
        if is_alone and "#" not in lines[with_parent.start]:
            return _removal(with_parent)
    return _removal(old.span)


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
        _removal(Span(number, number + 1))
        for number, tag in zip(dashes, old.value, strict=True)
        if str(tag).strip() not in wanted
    ]
    present = set(map(str, old.value))
    dash = next(iter(dashes.values()))
    added = [dash + writer.scalar(tag) for tag in tags if tag not in present]
    return [*changes, _insertion(old.span.stop, added)]


def _possible_keys(metadata: Any) -> list[list[str]]:
    """Return the keys under which tags may be written, with at most one map inside `metadata`."""
    possible = [["tags"], ["metadata", "tags"]]
    inner = metadata if isinstance(metadata, dict) else {}
    maps = [key for key, value in inner.items() if isinstance(value, dict) and "tags" in value]
    if maps:
        filled = [key for key in maps if inner[key]["tags"]]
        possible.append(["metadata", filled[0] if filled else maps[0], "tags"])
    return possible
