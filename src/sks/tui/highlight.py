"""A skill's text for the screen: plain, but for the parts that a query matched."""

import re

from rapidfuzz.distance import LCSseq
from rich.text import Text

from sks.base.display import one_line
from sks.search import text as analysis
from sks.search.spelling import is_within_edits, typos_allowed

STYLE = "bold green underline not dim"
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+[+#]*|[A-Z]+(?![a-z])[+#]*")


def plain(value: object, style: str = "") -> Text:
    """Text in which no markup or escape takes effect."""
    return Text(one_line(value), style)


class Highlighter:
    def __init__(self, query: str) -> None:
        words = analysis.words(query)[:20]
        self.joined = "".join(words)
        self.words = [word for word in words if word not in analysis.STOP_WORDS] or words

    def mark(self, text: Text, is_name: bool = False) -> None:
        spans = [span for match in _WORD.finditer(text.plain) for span in self._spans(match)]
        if is_name and not spans and self.joined:  # it may have matched as an abbreviation
            blocks = LCSseq.opcodes(self.joined, text.plain.lower()).as_matching_blocks()
            if sum(block.size for block in blocks) == len(self.joined):
                spans = [(block.b, block.b + block.size) for block in blocks]
        for start, end in spans:
            text.stylize(STYLE, start, end)

    def _spans(self, match: re.Match[str]) -> list[tuple[int, int]]:
        found = []
        word = "".join(analysis.words(match[0])) if self.words else ""
        for typed in self.words if word else ():
            if analysis.unspaced(typed):
                if (at := match[0].find(typed)) >= 0:
                    found.append((match.start() + at, match.start() + at + len(typed)))
            elif analysis.stem(typed) == analysis.stem(word):
                found.append(match.span())
            elif word.startswith(typed):
                found.append((match.start(), match.start() + len(typed)))
            elif len(typed) > 4 and is_within_edits(typed, word, typos_allowed(len(typed))):
                found.append(match.span())
        return found
