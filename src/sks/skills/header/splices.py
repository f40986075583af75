"""Finds a key among a header's lines, and describes the change that gives it a new value."""

from typing import NamedTuple

import yaml

from sks.skills.header.locate import KEY, key_of
from sks.skills.header.salvage import key_spans

_VALUE_ENDS = (
    yaml.ScalarToken,
    yaml.FlowSequenceEndToken,
    yaml.FlowMappingEndToken,
    yaml.ValueToken,
)


class Span(NamedTuple):
    """A range of the header's lines."""

    start: int
    stop: int

    def of(self, lines: list[str]) -> list[str]:
        return lines[self.start : self.stop]


class Splice(NamedTuple):
    """A range of the header's lines, and the lines to put in its place."""

    start: int
    stop: int
    new: list[str]


def insertion(before: int, new: list[str]) -> Splice:
    return Splice(before, before, new)


def removal(span: Span) -> Splice:
    return Splice(span.start, span.stop, [])


def replacement(lines: list[str], span: Span, value: str) -> Splice:
    """Give the key in these lines a new value. Its spelling and its comment stay."""
    own = span.of(lines)
    key = own[0].removesuffix(after_key(own[0]))
    return Splice(span.start, span.stop, [f"{key} {value}{comment(own)}"])


def assignment(lines: list[str], key: str, value: str) -> Splice:
    """Give a top-level key a value, and add the key at the end if it is missing."""
    if span := find(lines, [key]):
        return replacement(lines, span, value)
    return insertion(len(lines), [f"{key}: {value}"])


def find(lines: list[str], keys: list[str]) -> Span | None:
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
    depth = len(indent_of_keys(nested, default=""))
    inner = find([line[:depth].lstrip() + line[depth:] for line in nested], inner_keys)
    return Span(offset + inner.start, offset + inner.stop) if inner else None


def comment(lines: list[str]) -> str:
    """Return the comment after a value, with the space before it."""
    text = "\n".join(lines)
    try:
        ends = [token.end_mark.index for token in yaml.scan(text) if isinstance(token, _VALUE_ENDS)]
    except yaml.YAMLError:
        return ""
    rest, _, _ = text[max(ends, default=len(text)) :].partition("\n")
    return rest if rest.lstrip().startswith("#") else ""


def after_key(line: str) -> str:
    """Return what follows the key and its colon."""
    return KEY.sub("", line.lstrip(), count=1)


def indent_of_keys(lines: list[str], default: str) -> str:
    """Return the white space before the first key in these lines."""
    for line in lines:
        if key_of(line.lstrip()):
            return line.removesuffix(line.lstrip())
    return default
