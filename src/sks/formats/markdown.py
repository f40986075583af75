"""Finds sections, links and inline code with a real parser, so `#` in a code block is not a
heading.

The parser is pyromark, which is many times faster than the markdown-it that renders pages.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import pyromark

from sks.base.textfile import normalize_newlines

_MAX_TEXT_BEFORE = 200
_MAY_LINK = re.compile(r"\]\((?!\s*https?:|#)")  # lets most texts skip the parser
_INLINE_TAGS = ("Emphasis", "Strong", "Link", "Image")
_VERBATIM_TAGS = ("CodeBlock", "HtmlBlock")


class Section(NamedTuple):
    """A heading with its content and subsections, as a range of lines."""

    title: str
    level: int
    start: int
    stop: int


class Link(NamedTuple):
    line: int
    """Counted from 0."""
    target: str


class CodeSpan(NamedTuple):
    line: int
    """Counted from 0."""
    code: str
    text_before: str
    """The prose before it on the same line, up to `_MAX_TEXT_BEFORE` characters."""


class _TextBlock(NamedTuple):
    """A heading or a paragraph."""

    line: int
    source: str
    """On one line, with its inline markup."""
    heading_level: int
    """0 for a paragraph."""
    is_nested: bool


class _Source:
    """A text as UTF-8, since the parser's offsets count bytes."""

    def __init__(self, text: str) -> None:
        text = normalize_newlines(text)
        if "\t" in text:  # the parser doesn't close a code block at a fence that a tab follows
            text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
        self._data = text.encode(errors="replace")
        self._offset = self._line = 0

    def parse(self) -> Iterator[tuple[Any, Any]]:
        return pyromark.events_with_range(
            self._data.decode(), options=pyromark.Options.ENABLE_FOOTNOTES
        )

    def get_text(self, start: int, end: int) -> str:
        return self._data[start:end].decode(errors="replace")

    def get_line(self, offset: int) -> int:
        """Each call must have a later offset than the last, so that lines are counted once."""
        self._line += self._data.count(b"\n", self._offset, offset)
        self._offset = offset
        return self._line


def find_sections(text: str) -> list[Section]:
    found: list[Section] = []
    unfinished: list[int] = []
    end = text.count("\n") + 1
    for start, title, level, is_nested in _find_text_blocks(text):
        if level and not is_nested:
            while unfinished and found[unfinished[-1]].level >= level:
                ended = unfinished.pop()
                found[ended] = found[ended]._replace(stop=start)
            unfinished.append(len(found))
            found.append(Section(title, level, start, end))
    return found


def first_paragraph(text: str) -> str:
    """Return the first paragraph on one line, or else the first heading."""
    first = min(_find_text_blocks(text), key=lambda block: block.heading_level > 0, default=None)
    return first.source if first else ""


def _find_text_blocks(text: str) -> Iterator[_TextBlock]:
    source = _Source(text)
    open_blocks: list[tuple[str, Any, int]] = []
    # The start and end of each line of the current block, without marks such as `>`.
    lines: list[list[int]] = []
    is_new_line = True
    for event, span in source.parse():
        kind, tag = _unwrap(event)
        name, details = _unwrap(tag) if kind in ("Start", "End") else ("", None)
        if kind in ("SoftBreak", "HardBreak"):
            if lines:
                lines[-1][1] = span["start"]
            is_new_line = True
        elif kind != "Rule" and name in ("", *_INLINE_TAGS):
            if is_new_line and kind != "End":
                lines.append([span["start"], span["end"]])
                is_new_line = False
            lines[-1][1] = span["end"]
        else:
            inner, heading, offset = open_blocks[-1] if open_blocks else ("", {}, 0)
            if inner == "Heading" or (lines and inner not in _VERBATIM_TAGS):
                words = " ".join(source.get_text(*line) for line in lines).split()
                level = int(heading["level"][1]) if inner == "Heading" else 0
                line = source.get_line(offset if level else lines[0][0])
                yield _TextBlock(line, " ".join(words), level, len(open_blocks) > 1)
            lines, is_new_line = [], True
            if kind == "Start":
                open_blocks.append((name, details, span["start"]))
            elif kind == "End":
                open_blocks.pop()


def _unwrap(value: Any) -> tuple[str, Any]:
    """An event or a tag is a bare name, or a dict from its name to its details."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def find_relative_links(text: str) -> list[Link]:
    """Find the inline links and images that point at a relative path."""
    if not _MAY_LINK.search(text):
        return []
    source = _Source(text)
    found = []
    for event, span in source.parse():
        if "Start" in event and isinstance(tag := event["Start"], dict):
            link = tag.get("Link") or tag.get("Image")
            if (
                link
                and link["link_type"] == "Inline"
                and (path := to_relative_path(link["dest_url"]))
            ):
                found.append(Link(source.get_line(span["start"]), path))
    return found


def to_relative_path(target: str) -> str:
    """Return the relative path that a link points at, or ""."""
    try:
        url = urlsplit(target)
    except ValueError:
        return ""
    is_absolute = url.scheme or url.netloc or url.path.startswith("/")
    return "" if is_absolute else unquote(url.path)


def find_code_spans(text: str, pattern: re.Pattern[str]) -> list[CodeSpan]:
    """Find the inline code that contains the pattern. Code blocks are skipped."""
    if not pattern.search(text):
        return []
    source = _Source(text)
    found = []
    text_before, last_end = "", 0
    for event, span in source.parse():
        if "Code" in event:
            text_before += source.get_text(last_end, span["start"])
            text_before, last_end = text_before.rpartition("\n")[2][-_MAX_TEXT_BEFORE:], span["end"]
            if pattern.search(event["Code"]):
                found.append(CodeSpan(source.get_line(span["start"]), event["Code"], text_before))
    return found
