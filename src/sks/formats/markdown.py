"""Finds sections, links and inline code with a real parser, so `#` in a code block is not a
heading.
"""

import re
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt().disable(["inline", "reference"])  # references take quadratic time
_MAX_BRACKETS = 2000  # in one paragraph
_MAX_PARAGRAPH = 20_000  # characters
_MAX_TEXT_BEFORE = 200
_CODE_ONLY = MarkdownIt("zero").enable(["backticks", "escape"])
_INLINE = MarkdownIt()
_MAY_LINK = re.compile(r"\]\((?!\s*https?:|#)")  # lets most texts skip the parser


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


def find_sections(text: str) -> list[Section]:
    found: list[Section] = []
    unfinished: list[int] = []
    end = text.count("\n") + 1
    for opening, inline in pairwise(_BLOCKS.parse(text)):
        if opening.type == "heading_open" and opening.level == 0 and opening.map:
            level, start = int(opening.tag[1]), opening.map[0]
            while unfinished and found[unfinished[-1]].level >= level:
                ended = unfinished.pop()
                found[ended] = found[ended]._replace(stop=start)
            unfinished.append(len(found))
            found.append(Section(" ".join(inline.content.split()), level, start, end))
    return found


def first_paragraph(text: str) -> str:
    """Return the first paragraph on one line, or else the first heading."""
    pairs = list(pairwise(_BLOCKS.parse(text)))
    for kind in ("paragraph_open", "heading_open"):
        for opening, inline in pairs:
            if opening.type == kind:
                return " ".join(inline.content.split())
    return ""


def find_relative_links(text: str) -> list[Link]:
    """Find the inline links and images that point at a relative path."""
    if text.count("[") > 10 * _MAX_BRACKETS or not _MAY_LINK.search(text):
        return []
    found = []
    for block in _BLOCKS.parse(text):
        if block.type == "inline":
            found += _find_links(block)
    return found


def _find_links(block: Token) -> list[Link]:
    brackets = block.content.count("[")
    if brackets == 0 or brackets > _MAX_BRACKETS:
        return []
    found = []
    line = block.map[0] if block.map else 0
    for token in _INLINE.parseInline(block.content)[0].children or []:
        if token.type in ("softbreak", "hardbreak"):
            line += 1
        elif target := _get_relative_link_target(token):
            found.append(Link(line, target))
    return found


def _get_relative_link_target(token: Token) -> str:
    """Return the relative path that a token links to, or ""."""
    try:
        url = urlsplit(str(token.attrs.get("href") or token.attrs.get("src") or ""))
    except ValueError:
        return ""
    is_absolute = url.scheme or url.netloc or url.path.startswith("/")
    return "" if is_absolute else unquote(url.path)


def find_code_spans(text: str, pattern: re.Pattern[str]) -> list[CodeSpan]:
    """Find the inline code that contains the pattern. Code blocks are skipped."""
    if "`" not in text or not pattern.search(text):
        return []
    found = []
    for block in _BLOCKS.parse(text):
        is_prose = block.type == "inline" and len(block.content) <= _MAX_PARAGRAPH
        if is_prose and pattern.search(block.content):
            found += [span for span in _find_code_spans(block) if pattern.search(span.code)]
    return found


def _find_code_spans(block: Token) -> list[CodeSpan]:
    found = []
    line = block.map[0] if block.map else 0
    text_before = ""
    for token in _CODE_ONLY.parseInline(block.content)[0].children or []:
        if token.type == "code_inline":
            found.append(CodeSpan(line, token.content, text_before))
        else:
            line += token.content.count("\n")
            text_before = (text_before + token.content).rpartition("\n")[2][-_MAX_TEXT_BEFORE:]
    return found
