"""Changes one value of a header, and no other byte of the file.

Each edit is read back before it is accepted, so a header too odd to edit is refused, not harmed.
So is an edit that could change what a script does.
"""

from collections.abc import Callable
from typing import Any

from sks.base import textfile
from sks.base.errors import SksError
from sks.formats.exact_text import ExactText
from sks.skills.header import locate, reader, retag, splices, surroundings
from sks.skills.header.fields import DISABLED_KEY, Header
from sks.skills.header.locate import Block
from sks.skills.header.splices import Splice
from sks.skills.header.writer import Writer

_Plan = Callable[[list[str], Header, Writer], list[Splice]]
"""Takes a header's lines, what they say and a writer, and returns the changes to make."""


def set_disabled(data: bytes, path: str, disabled: bool) -> bytes:
    """Return the file with its skill disabled or enabled. Enabling drops an uncommented key."""

    def plan(lines: list[str], old: Header, writer: Writer) -> list[Splice]:
        span = splices.find(lines, [DISABLED_KEY])
        if span and not disabled and not splices.comment(span.of(lines)):
            return [splices.removal(span)]
        return [splices.assignment(lines, DISABLED_KEY, "true" if disabled else "false")]

    return _edit(data, path, DISABLED_KEY, plan, lambda header: header.disabled == disabled)


def set_text(data: bytes, path: str, key: str, text: str) -> bytes:
    """Return the file with this text as the value of a top-level key."""

    def plan(lines: list[str], old: Header, writer: Writer) -> list[Splice]:
        return [splices.assignment(lines, key, writer.scalar(text))]

    return _edit(data, path, key, plan, lambda header: header.text(key) == text)


def set_tags(data: bytes, path: str, tags: list[str]) -> bytes:
    """Return the file with these tags, written where and as its old ones were."""

    def plan(lines: list[str], old: Header, writer: Writer) -> list[Splice]:
        return retag.plan(lines, old.values, tags, writer)

    return _edit(data, path, "tags", plan, lambda header: sorted(header.tags) == sorted(tags))


def _edit(
    data: bytes, path: str, key: str, plan: _Plan, is_done: Callable[[Header], bool]
) -> bytes:
    """Carry the plan out, and accept the result only if it is done and nothing else changed."""
    old = reader.read(textfile.decode(data), path).header
    if old and is_done(old):
        return data
    source = ExactText(data, path)
    block = locate.find(source.text, path)
    if not (old and block and block.closed):
        raise SksError(f"{path} has no whole header to change. See `sks check`.", "write_failed")
    writer = Writer(path, "".join(source.lines[: block.line]), block.marker, block.closer)
    _apply(source, block, plan(block.lines, old, writer), writer)
    edited = source.encoded()
    new = reader.read(textfile.decode(edited), path).header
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
    """Return the new lines with comment marks. A line that replaces others keeps their marks."""
    if splice.stop == splice.start or len(splice.new) != 1:
        closer = f" {block.closer}" if surroundings.needs_closer(block.marker) else ""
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
