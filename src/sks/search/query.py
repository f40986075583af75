"""Turns the text of a query into weighted terms, with guesses for those that may be slips."""

from __future__ import annotations

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from sks.base.text import composed, valid
from sks.search import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.snapshot import Snapshot
    from sks.search.spelling import Lexicon

SHORT = 5
"""A query of so few words may be a name, or a compound written apart."""

_CORRECT_UP_TO = 12  # in longer texts, a word that no skill has is rarely a slip
_GUESSES_PER_WORD = 4
_GUESSES_FOR_ONE_WORD = 24
_MOST_CONTENT_IN_ENGLISH = 0.7  # a query with more English function words is in no other language
_RARE_BELOW = 3
_MIN_PREFIX = 4
_MIN_TYPO_BESIDE_PREFIX = 6

_LANGUAGES = """
    danish dutch finnish french german hungarian italian norwegian
    portuguese russian spanish swedish
    """.split()
_MIN_TO_SHOW_A_LANGUAGE = 2
_filters: dict[str, TextAnalyzer] = {}


class Word:
    """A word of the query: its term, and the terms that it may have been meant to be."""

    def __init__(self, typed: str, term: str, weight: float, known: bool) -> None:
        self.typed = typed
        self.term = term
        self.weight = weight
        self.known = known
        """Whether some header holds it."""
        self.guesses: dict[str, str] = {}
        """Says of each term whether it was guessed as a `prefix`, a `typo` or a `compound`."""


def _content_words(typed: list[str], chunks: list[str]) -> list[str]:
    words = [word for word in typed if word not in text.STOP_WORDS]
    is_english = len(words) <= _MOST_CONTENT_IN_ENGLISH * len(typed)
    if is_english or len(words) <= 2:
        return words

    foreign = foreign_function_words(chunks)
    return [word for word in words if word not in foreign] or words


class ParsedQuery:
    """A query as one index understands it."""

    def __init__(self, snapshot: Snapshot, query: str, with_guesses: bool = True) -> None:
        self.snapshot = snapshot
        self.text = valid(query).strip()
        chunks = text.chunks(query)
        groups = [group for chunk in chunks for group in text.compounds(chunk)]
        self.all_words = [word for group in groups for word in group]
        """Every word in the order in which it was typed, function words too."""
        typed = [word for group in groups for word in self._as_known(group)]
        content_words = _content_words(typed, chunks)
        self.has_content_words = bool(content_words)
        self.words = self._weighed(content_words or typed)
        self.extras: list[Word] = []
        """Words that were not typed, but that joining or splitting typed ones gives."""
        if with_guesses:
            self._guess()

    def lexicon(self, kind: str) -> Lexicon:
        from sks.search.spelling import Lexicon

        return Lexicon(self.snapshot.part(kind))

    def _weighed(self, typed: list[str]) -> list[Word]:
        """Return one word for each term. A repeated one weighs more, but less than twice."""
        spellings: dict[str, list[str]] = {}
        for word in sorted(typed):
            term = text.STOP_MARK + word if word in text.STOP_WORDS else text.stem(word)
            spellings.setdefault(term, []).append(word)
        return [
            Word(words[0], term, len(words) ** 0.5, self._is_in_a_header(term))
            for term, words in sorted(spellings.items())
        ]

    def _is_in_a_header(self, term: str) -> bool:
        return self.snapshot.frequency("head", term) > 0

    def _as_known(self, group: list[str]) -> list[str]:
        """Return a camel-case group's words. `GitHub` stays one if descriptions use it so."""
        if len(group) > 1:
            joined = "".join(group)
            term = text.stem(joined)
            if self.snapshot.frequency("head", term) > self.snapshot.frequency("name", term):
                return [joined]
        return group

    @property
    def _most_guesses(self) -> int:
        return _GUESSES_FOR_ONE_WORD if len(self.words) == 1 else _GUESSES_PER_WORD

    def _guess(self) -> None:
        for word in self.words:
            if not text.unspaced(word.term):
                self._guess_completions(word)
                self._guess_corrections(word)
                self._guess_compounds(word)
        if len(self.words) <= SHORT:
            self._add_compounds()

    def _guess_compounds(self, word: Word) -> None:
        """Guess the longer words of which a rare one is a later part, as in `Videokamera`."""
        shortest = _MIN_PREFIX + 1 if word.known else _MIN_PREFIX
        if len(word.typed) < shortest or len(self.words) > _CORRECT_UP_TO:
            return
        if self.snapshot.frequency("head", word.term) < _RARE_BELOW:
            for compound in self.lexicon("words").compounds_with(word.typed)[:_GUESSES_PER_WORD]:
                word.guesses.setdefault(text.stem(compound), "compound")

    def _guess_completions(self, word: Word) -> None:
        is_long = len(word.term) >= _MIN_PREFIX
        may_be_cut_short = not word.known and len(self.words) <= SHORT
        if is_long or may_be_cut_short or len(self.words) == 1:
            prefix = word.term if is_long and word.term.isalnum() else word.typed
            completions = self.snapshot.completions(prefix, self._most_guesses + 1)
            word.guesses = {term: "prefix" for term in completions if term != word.term}

    def _guess_corrections(self, word: Word) -> None:
        if word.known or len(self.words) > _CORRECT_UP_TO or word.typed.isdigit():
            return
        lexicon = self.lexicon("words")
        if len(word.typed) >= _MIN_PREFIX:  # `deploym` is longer than the term that it leads to
            for completion in lexicon.starting(word.typed)[: self._most_guesses]:
                word.guesses[text.stem(completion)] = "prefix"
        is_real_word = self.snapshot.frequency("text", word.term) > 1
        is_likelier_a_prefix = word.guesses and len(word.typed) < _MIN_TYPO_BESIDE_PREFIX
        if is_real_word or is_likelier_a_prefix:
            return
        terms = sorted(set(map(text.stem, lexicon.corrections(word.typed))))
        terms.sort(key=lambda term: -self.snapshot.frequency("head", term))
        word.guesses = dict.fromkeys(terms[:_GUESSES_PER_WORD], "typo") | word.guesses
        if not word.guesses:
            for part in lexicon.split(word.typed):
                self._add_extra(part)

    def _add_compounds(self) -> None:
        for first in self.words:
            for second in self.words:
                if first is not second:
                    self._add_extra(first.typed + second.typed)

    def _add_extra(self, typed: str) -> None:
        term = text.stem(typed)
        is_new = all(term != word.term for word in self.words + self.extras)
        if is_new and self._is_in_a_header(term):
            self.extras.append(Word(typed, term, 1.0, known=True))


# Finds the function words of a query in another European language than English. English ones are
# left out of the index altogether. Those of other languages can't be, because many are words that
# matter elsewhere, such as `ai`, `die` and `os`. So they are dropped only from a query that has
# enough of them to show its language.


def foreign_function_words(chunks: list[str]) -> set[str]:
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
