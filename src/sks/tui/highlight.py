"""Prepares a skill's text for the screen, and marks the parts that a query matched."""

import re
from typing import NamedTuple

from rapidfuzz.distance import LCSseq
from rich.text import Text

from sks.base.display import one_line
from sks.search import text as analysis
from sks.search.spelling import is_within_edits, typos_allowed

STYLE = "bold green underline not dim"
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+[+#]*|[A-Z]+(?![a-z])[+#]*")


def plain(value: object, style: str = "") -> Text:
    """Return the value as text in which no markup or escape takes effect."""
    return Text(one_line(value), style)


class _Span(NamedTuple):
    start: int
    end: int


class Highlighter:
    def __init__(self, query: str) -> None:
        words = analysis.words(query)[:20]
        self.joined = "".join(words)
        self.words = [word for word in words if word not in analysis.STOP_WORDS] or words

    def mark(self, text: Text, is_name: bool = False) -> None:
        """Style the parts of the text that the query matches."""
        if not self.words:
            return
        spans = []
        for match in _WORD.finditer(text.plain):
            spans += self._in_word(match)
        if is_name and not spans:
            spans = self._as_abbreviation(text.plain)
        for span in spans:
            text.stylize(STYLE, span.start, span.end)

    def _in_word(self, match: re.Match[str]) -> list[_Span]:
        word = "".join(analysis.words(match[0]))
        if not word:
            return []
        spans = [_matched_part(typed, word, match) for typed in self.words]
        return [span for span in spans if span]

    def _as_abbreviation(self, name: str) -> list[_Span]:
        """Return where the query's letters stand in the name, if they all do, in order."""
        blocks = LCSseq.opcodes(self.joined, name.lower()).as_matching_blocks()
        if sum(block.size for block in blocks) != len(self.joined):
            return []
        return [_Span(block.b, block.b + block.size) for block in blocks]


def _matched_part(typed: str, word: str, match: re.Match[str]) -> _Span | None:
    """Return the part of a word that a typed one matches. `word` is the match as it is indexed."""
    start = match.start()
    if analysis.unspaced(typed):
        offset = match[0].find(typed)
        return _Span(start + offset, start + offset + len(typed)) if offset >= 0 else None
    if analysis.stem(typed) == analysis.stem(word):
        return _Span(start, match.end())
    if word.startswith(typed):
        return _Span(start, start + len(typed))
    if len(typed) > 4 and is_within_edits(typed, word, typos_allowed(len(typed))):
        return _Span(start, match.end())
    return None
