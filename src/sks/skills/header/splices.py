"""Finds a key in a header's lines, and builds the line edits that change it."""

from typing import NamedTuple

import yaml

from sks.skills.header.lenient_yaml import find_key_line_ranges
from sks.skills.header.locate import KEY, parse_top_level_key

_VALUE_ENDS = (
    yaml.ScalarToken,
    yaml.FlowSequenceEndToken,
    yaml.FlowMappingEndToken,
    yaml.ValueToken,
)


class Splice(NamedTuple):
    """A range of the header's lines, and the lines to put in its place."""

    start: int
    stop: int
    new: list[str]


class Span(NamedTuple):
    """A range of the header's lines."""

    start: int
    stop: int

    def select(self, lines: list[str]) -> list[str]:
        return lines[self.start : self.stop]


def insert_lines(before: int, new: list[str]) -> Splice:
    return Splice(before, before, new)


def remove_lines(span: Span) -> Splice:
    return Splice(span.start, span.stop, [])


def replace_value(lines: list[str], span: Span, value: str) -> Splice:
    """Give the key in `span` a new value, keeping the key's spelling and comment."""
    own = span.select(lines)
    key = own[0].removesuffix(get_text_after_key(own[0]))
    return Splice(span.start, span.stop, [f"{key} {value}{find_trailing_comment(own)}"])


def assign_key(lines: list[str], key: str, value: str) -> Splice:
    """Set a top-level key, appending it if it is missing."""
    if span := find_key(lines, [key]):
        return replace_value(lines, span, value)
    return insert_lines(len(lines), [f"{key}: {value}"])


def find_key(lines: list[str], keys: list[str]) -> Span | None:
    """Return the lines of a nested key, such as `["metadata", "tags"]`."""
    key, *inner_keys = keys
    found = [span for span in find_key_line_ranges(lines) if span.key.lower() == key.lower()]
    if not found:
        return None
    span = Span(found[-1].start, found[-1].stop)
    if not inner_keys:
        return span
    offset = span.start + 1
    nested = lines[offset : span.stop]
    depth = len(get_key_indent(nested, default=""))
    inner = find_key([line[:depth].lstrip() + line[depth:] for line in nested], inner_keys)
    return Span(offset + inner.start, offset + inner.stop) if inner else None


def find_trailing_comment(lines: list[str]) -> str:
    """Return the comment after a value, with its leading whitespace."""
    text = "\n".join(lines)
    try:
        ends = [token.end_mark.index for token in yaml.scan(text) if isinstance(token, _VALUE_ENDS)]
    except yaml.YAMLError:
        return ""
    rest, _, _ = text[max(ends, default=len(text)) :].partition("\n")
    return rest if rest.lstrip().startswith("#") else ""


def get_text_after_key(line: str) -> str:
    return KEY.sub("", line.lstrip(), count=1)


def get_key_indent(lines: list[str], default: str) -> str:
    for line in lines:
        if parse_top_level_key(line.lstrip()):
            return line.removesuffix(line.lstrip())
    return default
