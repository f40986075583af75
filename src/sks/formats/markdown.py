"""Cuts Markdown by its real structure, so that a `#` in a code fence is no heading."""

import re
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt().disable(["inline", "reference"])  # references take quadratic time
_MAX_BRACKETS = 2000  # in one paragraph
_INLINE = MarkdownIt()
_MAY_LINK = re.compile(r"\]\((?!\s*https?:|#)")  # spares most texts the parser


class Section(NamedTuple):
    """A heading and all below it, subsections included, as a range of lines."""

    title: str
    level: int
    start: int
    stop: int


def sections(text: str) -> list[Section]:
    found: list[Section] = []
    unfinished: list[int] = []
    end = text.count("\n") + 1
    for opening, inline in pairwise(_BLOCKS.parse(text)):
        if opening.type == "heading_open" and opening.level == 0 and opening.map:
            level, start = int(opening.tag[1]), opening.map[0]
            while unfinished and found[unfinished[-1]].level >= level:
                at = unfinished.pop()
                found[at] = found[at]._replace(stop=start)
            unfinished.append(len(found))
            found.append(Section(" ".join(inline.content.split()), level, start, end))
    return found


def first_paragraph(text: str) -> str:
    """The first paragraph on one line, else the first heading."""
    pairs = list(pairwise(_BLOCKS.parse(text)))
    for kind in ("paragraph_open", "heading_open"):
        for opening, inline in pairs:
            if opening.type == kind:
                return " ".join(inline.content.split())
    return ""


def local_links(text: str) -> list[tuple[int, str]]:
    """The line, from 0, and the target of each inline link or image that names a relative path."""
    found = []
    if text.count("[") > 10 * _MAX_BRACKETS:
        return []
    for block in _BLOCKS.parse(text) if _MAY_LINK.search(text) else []:
        line = block.map[0] if block.map else 0
        if block.type == "inline" and 0 < block.content.count("[") <= _MAX_BRACKETS:
            for token in _INLINE.parseInline(block.content)[0].children or []:
                line += token.type in ("softbreak", "hardbreak")
                if target := _local_target(token):
                    found.append((line, target))
    return found


def _local_target(token: Token) -> str:
    try:
        url = urlsplit(str(token.attrs.get("href") or token.attrs.get("src") or ""))
    except ValueError:
        return ""
    return "" if url.scheme or url.netloc or url.path.startswith("/") else unquote(url.path)
