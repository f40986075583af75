"""Changes one value of a header, and no other byte of the file.

Each edit is read back before it is accepted, so a header too odd to edit is refused, not harmed.
So is an edit that could change what a script does.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml

from sks.base import textfile
from sks.base.errors import SksError
from sks.formats.exact_text import ExactText
from sks.skills import header
from sks.skills.header import DISABLED_KEY, Header, surroundings
from sks.skills.header.locate import KEY, Block, key_of
from sks.skills.header.salvage import entries
from sks.skills.header.writer import Writer
from sks.skills.skill import is_skill_md

_ITEM = re.compile(r"\s*+-\s+")

_VALUE_ENDS = (
    yaml.ScalarToken,
    yaml.FlowSequenceEndToken,
    yaml.FlowMappingEndToken,
    yaml.ValueToken,
)

_Splice = tuple[int, int, list[str]]
"""A range of the header's lines, and the lines to put in its place."""


def set_disabled(data: bytes, path: str, disabled: bool) -> bytes:
    def splices(lines: list[str], old: Header, writer: Writer) -> list[_Splice]:
        span = _find(lines, [DISABLED_KEY])
        if span and not disabled and not _comment(lines[span[0] : span[1]]):
            return [(*span, [])]
        return [_assign(lines, DISABLED_KEY, "true" if disabled else "false")]

    return _edit(data, path, DISABLED_KEY, splices, lambda it: it.disabled == disabled)


def set_text(data: bytes, path: str, key: str, text: str) -> bytes:
    def splices(lines: list[str], old: Header, writer: Writer) -> list[_Splice]:
        return [_assign(lines, key, writer.scalar(text))]

    return _edit(data, path, key, splices, lambda it: it.text(key) == text)


def set_tags(data: bytes, path: str, tags: list[str]) -> bytes:
    """Tags stay where and as they are written. A `SKILL.md` gets its first under `metadata`."""

    def splices(lines: list[str], old: Header, writer: Writer) -> list[_Splice]:
        metadata = old.values.get("metadata")
        places = _places_of_tags(metadata)
        spans = [(keys, span) for keys in places if (span := _find(lines, keys))]
        if spans:
            keys, span = next((it for it in spans if _at(old.values, it[0])), spans[0])
            return _retag(lines, keys, span, _at(old.values, keys), tags, writer)
        text = f"tags: {writer.scalar(', '.join(tags))}"
        if is_skill_md(path) and not metadata and not _find(lines, ["metadata"]):
            return [(len(lines), len(lines), ["metadata:", f"  {text}"])]
        if is_skill_md(path) and (span := _find(lines, ["metadata"])):
            start, stop = span
            first = next((it for it in lines[start + 1 : stop] if key_of(it.lstrip())), "  ")
            is_flow = "".join(lines[start + 1 : stop]).lstrip().startswith("{")
            if not (is_flow or _value_text(lines[start]).partition("#")[0].strip()):
                return [(stop, stop, [_indent(first) + text])]
        return [(len(lines), len(lines), [f"tags: {writer.flow(tags)}"])]

    return _edit(data, path, "tags", splices, lambda it: sorted(it.tags) == sorted(tags))


def _edit(
    data: bytes,
    path: str,
    key: str,
    splices: Callable[[list[str], Header, Writer], list[_Splice]],
    is_done: Callable[[Header], bool],
) -> bytes:
    old, _ = header.read(textfile.decode(data), path)
    if old and is_done(old):
        return data
    source = ExactText(data, path)
    block = header.locate.find(source.text, path)
    if not (old and block and block.closed):
        raise SksError(f"{path} has no whole header to change. See `sks check`.", "write_failed")
    before = list(source.lines)
    writer = Writer(path, "".join(before[: block.line]), block.marker, block.closer)
    changed = []
    for start, stop, new in sorted(splices(block.lines, old, writer), reverse=True):
        changed += new + block.lines[start:stop]
        written = _as_file_lines(source, block, (start, stop, new))
        source.lines[block.line + start : block.line + stop] = written
    writer.require_harmless(changed, before, source.lines)
    edited = source.encoded()
    now, _ = header.read(textfile.decode(edited), path)
    if (
        now
        and is_done(now)
        and now.body == old.body
        and _without(now.values, key) == _without(old.values, key)
    ):
        return edited
    raise SksError(f"Can't change {key} in {path} without harm. Use `sks edit`.", "write_failed")


def _as_file_lines(source: ExactText, block: Block, splice: _Splice) -> list[str]:
    """The new lines with their comment marks. One that replaces others keeps the marks of those."""
    start, stop, new = splice
    closer = f" {block.closer}" if surroundings.needs_closer(block.marker) else ""
    if stop == start or len(new) != 1:
        end = source.line_end(block.line - 1)
        return [block.marker + line + closer + end for line in new]
    replaced = source.lines[block.line + start].rstrip("\r\n")
    marker, _, after = replaced.rpartition(block.lines[start])
    return [marker + new[0] + after + source.line_end(block.line + stop - 1)]


def _retag(
    lines: list[str],
    keys: list[str],
    span: tuple[int, int],
    old: Any,
    tags: list[str],
    writer: Writer,
) -> list[_Splice]:
    start, stop = span
    items = {at: item for at in range(start + 1, stop) if (item := _ITEM.match(lines[at]))}
    inner_comments = any(re.search(r"(^|\s)#\s", line) for line in lines[start : stop - 1])
    if not (tags or inner_comments or _comment(lines[start:stop])):
        parent = _find(lines, keys[:-1]) if len(keys) == 2 else None
        alone = parent == (start - 1, stop) and "#" not in lines[start - 1]
        return [(start - 1 if alone else start, stop, [])]
    if items and isinstance(old, list) and len(items) == len(old):
        wanted, present = set(tags), set(map(str, old))
        gone = [at for at, tag in zip(items, old, strict=True) if str(tag).strip() not in wanted]
        dash = next(iter(items.values()))[0]
        added = [dash + writer.scalar(tag) for tag in tags if tag not in present]
        return [*((at, at + 1, []) for at in gone), (stop, stop, added)]
    if inner_comments:
        return []  # one line could not keep the comments of several
    as_list = isinstance(old, list) or (not old and len(keys) == 1)
    value = writer.flow(tags) if as_list else writer.scalar(", ".join(tags))
    return [_replace(lines, span, value)]


def _find(lines: list[str], keys: list[str]) -> tuple[int, int] | None:
    """The lines of a key, which may be nested in others."""
    offset, span = 0, None
    for key in keys:
        if span:
            offset, inner = span[0] + 1, lines[span[0] + 1 - offset : span[1] - offset]
            depth = len(_indent(next((it for it in inner if key_of(it.lstrip())), "")))
            lines = [line[:depth].lstrip() + line[depth:] for line in inner]
        found = [it for it in entries(lines) if it.key.lower() == key.lower()]
        if not found:
            return None
        span = offset + found[-1].start, offset + found[-1].stop
    return span


def _assign(lines: list[str], key: str, value: str) -> _Splice:
    if span := _find(lines, [key]):
        return _replace(lines, span, value)
    return len(lines), len(lines), [f"{key}: {value}"]


def _replace(lines: list[str], span: tuple[int, int], value: str) -> _Splice:
    own = lines[span[0] : span[1]]
    key = own[0].removesuffix(_value_text(own[0]))
    return *span, [f"{key} {value}{_comment(own)}"]


def _comment(lines: list[str]) -> str:
    """The comment after a value, with the space before it."""
    text = "\n".join(lines)
    try:
        ends = [it.end_mark.index for it in yaml.scan(text) if isinstance(it, _VALUE_ENDS)]
    except yaml.YAMLError:
        return ""
    rest = text[max(ends, default=len(text)) :].partition("\n")[0]
    return rest if rest.lstrip().startswith("#") else ""


def _value_text(line: str) -> str:
    return KEY.sub("", line.lstrip(), count=1)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _places_of_tags(metadata: Any) -> list[list[str]]:
    """The keys under which tags may be written, with at most one map inside `metadata`."""
    inner = metadata if isinstance(metadata, dict) else {}
    maps = [key for key, value in inner.items() if isinstance(value, dict) and "tags" in value]
    filled = [key for key in maps if inner[key]["tags"]]
    nested = [["metadata", key, "tags"] for key in (filled or maps)[:1]]
    return [["tags"], ["metadata", "tags"], *nested]


def _at(values: Any, keys: list[str]) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def _without(values: Any, key: str) -> Any:
    """The values less a key at any depth, and less whatever that leaves empty."""
    if not isinstance(values, dict):
        return values
    kept = {name: _without(value, key) for name, value in values.items() if name != key}
    return {name: value for name, value in kept.items() if value}
