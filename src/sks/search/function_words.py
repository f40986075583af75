"""Finds the function words of a query in another European language than English.

English ones are left out of the index altogether. Those of other languages can't be, because many
are words that matter elsewhere, such as `ai`, `die` and `os`. So they are dropped only from a query
that has enough of them to show its language.
"""

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from sks.base.names import composed
from sks.search import text

_LANGUAGES = """
    danish dutch finnish french german hungarian italian norwegian
    portuguese russian spanish swedish
    """.split()
_MIN_TO_SHOW_A_LANGUAGE = 2
_filters: dict[str, TextAnalyzer] = {}


def foreign(chunks: list[str]) -> set[str]:
    """Return the function words of the chunks' language, spelt as `text.words` spells them."""
    typed = {composed(chunk).lower().rstrip(".") for chunk in chunks}
    english = typed & text.STOP_WORDS
    likeliest = max((_listed(language, typed) for language in _LANGUAGES), key=len)
    if len(likeliest) < _MIN_TO_SHOW_A_LANGUAGE or len(likeliest) <= len(english):
        return set()
    return set(text.words(" ".join(likeliest)))


def _listed(language: str, words: set[str]) -> set[str]:
    """Return those of the words that are on tantivy's stop list for the language."""
    if language not in _filters:
        builder = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language))
        _filters[language] = builder.build()
    return words.difference(_filters[language].analyze(" ".join(words)), [""])
