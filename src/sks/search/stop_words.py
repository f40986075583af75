"""Finds the stop words of a query in a European language other than English.

English stop words are never indexed. Others must be, because words such as `ai`, `die` and `os`
matter in English. So they are dropped only from a query with enough of them to identify its
language.
"""

from __future__ import annotations

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from sks.base.text import to_nfc
from sks.search import text

_LANGUAGES = """
    danish dutch finnish french german hungarian italian norwegian
    portuguese russian spanish swedish
    """.split()
_MIN_STOP_WORDS = 2
_filters: dict[str, TextAnalyzer] = {}


def detect_foreign_stop_words(chunks: list[str]) -> set[str]:
    """Detect the query's language from its stop words, and return those words."""
    typed = {to_nfc(chunk).lower().rstrip(".") for chunk in chunks}
    english = typed & text.STOP_WORDS
    likeliest = max((_stop_words_among(language, typed) for language in _LANGUAGES), key=len)
    if len(likeliest) < _MIN_STOP_WORDS or len(likeliest) <= len(english):
        return set()
    return set(text.tokenize(" ".join(likeliest)))


def _stop_words_among(language: str, words: set[str]) -> set[str]:
    if language not in _filters:
        builder = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language))
        _filters[language] = builder.build()
    return words.difference(_filters[language].analyze(" ".join(words)), [""])
