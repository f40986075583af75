"""Makes a skill's text safe to display, and highlights the parts that match the query."""

import re
from typing import NamedTuple

from rapidfuzz.distance import LCSseq
from rich.text import Text

from sks.base.text import to_single_line
from sks.search import text as analysis
from sks.search.spelling import is_within_edits, max_typos_for_length

_MATCH_STYLE = "bold green underline not dim"
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+[+#]*|[A-Z]+(?![a-z])[+#]*")


def plain_text(value: object, style: str = "") -> Text:
    """Return the value as one line of text in which markup and escape codes have no effect."""
    return Text(to_single_line(value), style)


class _Span(NamedTuple):
    start: int
    end: int


class Highlighter:
    def __init__(self, query: str) -> None:
        words = analysis.tokenize(query)[:20]
        self.joined = "".join(words)
        self.words = [word for word in words if word not in analysis.STOP_WORDS] or words

    def highlight(self, text: Text, is_name: bool = False) -> None:
        """Style the parts of the text that the query matches."""
        if not self.words:
            return
        spans = []
        for match in _WORD.finditer(text.plain):
            spans += self._match_word(match)
        if is_name and not spans:
            spans = self._match_abbreviation(text.plain)
        for span in spans:
            text.stylize(_MATCH_STYLE, span.start, span.end)

    def _match_word(self, match: re.Match[str]) -> list[_Span]:
        word = "".join(analysis.tokenize(match[0]))
        if not word:
            return []
        spans = [_find_matched_span(typed, word, match) for typed in self.words]
        return [span for span in spans if span]

    def _match_abbreviation(self, name: str) -> list[_Span]:
        """Return the positions of the query's letters in the name, if all occur in order."""
        blocks = LCSseq.opcodes(self.joined, name.lower()).as_matching_blocks()
        if sum(block.size for block in blocks) != len(self.joined):
            return []
        return [_Span(block.b, block.b + block.size) for block in blocks]


def _find_matched_span(typed: str, word: str, match: re.Match[str]) -> _Span | None:
    """Return the part of `match` that a query word matches. `word` is its tokenized form."""
    start = match.start()
    if analysis.is_unspaced_script(typed):
        offset = match[0].find(typed)
        return _Span(start + offset, start + offset + len(typed)) if offset >= 0 else None
    if analysis.stem(typed) == analysis.stem(word):
        return _Span(start, match.end())
    if word.startswith(typed):
        return _Span(start, start + len(typed))
    if len(typed) > 4 and is_within_edits(typed, word, max_typos_for_length(len(typed))):
        return _Span(start, match.end())
    return None
