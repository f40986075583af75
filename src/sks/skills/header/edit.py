"""Changes one value in a header, and no other byte of the file.

Each edit is verified by parsing the result. It is refused if anything else changed, or if it could
change what a script does.
"""

from collections.abc import Callable
from typing import Any

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.formats.exact_text import EditableText
from sks.skills.header import DISABLED_KEY, Header, locate, parse_header
from sks.skills.header.comment_safety import needs_closer
from sks.skills.header.locate import HeaderBlock
from sks.skills.header.splices import (
    Splice,
    assign_key,
    find_key,
    find_trailing_comment,
    remove_lines,
)
from sks.skills.header.tag_edits import plan_tag_edits
from sks.skills.header.writer import HeaderWriter


def set_disabled(data: bytes, path: str, disabled: bool) -> bytes:
    """Set or clear the disabled flag. Clearing removes the key, unless it has a comment."""

    def plan(lines: list[str], old: Header, writer: HeaderWriter) -> list[Splice]:
        span = find_key(lines, [DISABLED_KEY])
        if span and not disabled and not find_trailing_comment(span.select(lines)):
            return [remove_lines(span)]
        return [assign_key(lines, DISABLED_KEY, "true" if disabled else "false")]

    return _edit_and_verify(
        data, path, DISABLED_KEY, plan, lambda header: header.disabled == disabled
    )


def set_string(data: bytes, path: str, key: str, text: str) -> bytes:
    """Set a top-level key to a string."""

    def plan(lines: list[str], old: Header, writer: HeaderWriter) -> list[Splice]:
        return [assign_key(lines, key, writer.format_string(text))]

    return _edit_and_verify(data, path, key, plan, lambda header: header.text(key) == text)


def set_tags(data: bytes, path: str, tags: list[str]) -> bytes:
    """Set the tags, keeping the position and style of the existing ones."""

    def plan(lines: list[str], old: Header, writer: HeaderWriter) -> list[Splice]:
        return plan_tag_edits(lines, old.values, tags, writer)

    return _edit_and_verify(
        data, path, "tags", plan, lambda header: sorted(header.tags) == sorted(tags)
    )


_Planner = Callable[[list[str], Header, HeaderWriter], list[Splice]]
"""Takes a header's lines, its parsed form and a writer, and returns the edits."""


def _edit_and_verify(
    data: bytes, path: str, key: str, plan: _Planner, is_done: Callable[[Header], bool]
) -> bytes:
    """Apply the planned splices, and verify that `is_done` holds and nothing else changed."""
    old = parse_header(textfile.decode(data), path).header
    if old and is_done(old):
        return data
    source = EditableText(data, path)
    block = locate.find_header_block(source.text, path)
    if not (old and block and block.closed):
        raise SksError(
            Message(
                "{path} has no complete header to edit. Run `sks check` on it for details.",
                path=path,
            ),
            "write_failed",
        )
    writer = HeaderWriter(path, "".join(source.lines[: block.line]), block.marker, block.closer)
    _apply_splices(source, block, plan(block.lines, old, writer), writer)
    edited = source.to_bytes()
    new = parse_header(textfile.decode(edited), path).header
    if new and is_done(new) and _differs_only_in(key, old, new):
        return edited
    raise SksError(
        Message("Can't change {key} in {path} safely. Use `sks edit`.", key=key, path=path),
        "write_failed",
    )


def _apply_splices(
    source: EditableText, block: HeaderBlock, changes: list[Splice], writer: HeaderWriter
) -> None:
    before = list(source.lines)
    changed = []
    for splice in sorted(changes, reverse=True):  # last first, so that line numbers stay valid
        changed += splice.new + block.lines[splice.start : splice.stop]
        written = _add_comment_markers(source, block, splice)
        source.lines[block.line + splice.start : block.line + splice.stop] = written
    writer.require_safe_edit(changed, before, source.lines)


def _add_comment_markers(source: EditableText, block: HeaderBlock, splice: Splice) -> list[str]:
    """A line that replaces another keeps that line's marker."""
    if splice.stop == splice.start or len(splice.new) != 1:
        closer = f" {block.closer}" if needs_closer(block.marker) else ""
        end = source.line_ending(block.line - 1)
        return [block.marker + line + closer + end for line in splice.new]
    replaced = source.lines[block.line + splice.start].rstrip("\r\n")
    marker, _, after = replaced.rpartition(block.lines[splice.start])
    return [marker + splice.new[0] + after + source.line_ending(block.line + splice.stop - 1)]


def _differs_only_in(key: str, old: Header, new: Header) -> bool:
    return new.body == old.body and _drop_key(new.values, key) == _drop_key(old.values, key)


def _drop_key(values: Any, key: str) -> Any:
    """Remove a key at any depth, and any map that this leaves empty."""
    if not isinstance(values, dict):
        return values
    kept = {name: _drop_key(value, key) for name, value in values.items() if name != key}
    return {name: value for name, value in kept.items() if value}
