"""Parses a query into weighted terms, with guesses for typos and unfinished words."""

from __future__ import annotations

from sks.base.text import replace_surrogates
from sks.search import text
from sks.search.stop_words import detect_foreign_stop_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.snapshot import Snapshot
    from sks.search.spelling import Lexicon

SHORT_QUERY_WORDS = 5
"""A query this short may be a skill name, or a compound written as separate words."""

_MAX_WORDS_TO_CORRECT = 12  # in a longer query, an unknown word is rarely a typo
_GUESSES_PER_WORD = 4
_GUESSES_FOR_ONE_WORD = 24
_MAX_ENGLISH_CONTENT_SHARE = 0.7  # a query with more English stop words than this allows is English
_RARE_BELOW = 3
_MIN_PREFIX = 4
_MIN_TYPO_BESIDE_PREFIX = 6


class QueryWord:
    """A query word, its stemmed term, and the other terms that it may stand for."""

    def __init__(self, typed: str, term: str, weight: float, known: bool) -> None:
        self.typed = typed
        self.term = term
        self.weight = weight
        self.known = known
        """Whether any skill's header contains it."""
        self.guesses: dict[str, str] = {}
        """Maps each alternative term to its kind: `prefix`, `typo` or `compound`."""


def _drop_stop_words(typed: list[str], chunks: list[str]) -> list[str]:
    words = [word for word in typed if word not in text.STOP_WORDS]
    is_english = len(words) <= _MAX_ENGLISH_CONTENT_SHARE * len(typed)
    if is_english or len(words) <= 2:
        return words

    foreign = detect_foreign_stop_words(chunks)
    return [word for word in words if word not in foreign] or words


class ParsedQuery:
    """A query, parsed against the vocabulary of one index."""

    def __init__(self, snapshot: Snapshot, query: str, with_guesses: bool = True) -> None:
        self.snapshot = snapshot
        self.text = replace_surrogates(query).strip()
        chunks = text.split_chunks(query)
        groups = [group for chunk in chunks for group in text.split_word_groups(chunk)]
        self.all_words = [word for group in groups for word in group]
        """Every word in typed order, including stop words."""
        typed = [word for group in groups for word in self._split_or_join(group)]
        content_words = _drop_stop_words(typed, chunks)
        self.has_content_words = bool(content_words)
        self.words = self._merge_repeated_words(content_words or typed)
        self.extras: list[QueryWord] = []
        """Words made by joining or splitting the typed ones."""
        if with_guesses:
            self._add_guesses()

    def lexicon(self, kind: str) -> Lexicon:
        from sks.search.spelling import Lexicon

        return Lexicon(self.snapshot.load_part(kind))

    def _merge_repeated_words(self, typed: list[str]) -> list[QueryWord]:
        """Return one word per term. A word typed twice weighs more, but less than double."""
        spellings: dict[str, list[str]] = {}
        for word in sorted(typed):
            term = text.STOP_MARK + word if word in text.STOP_WORDS else text.stem(word)
            spellings.setdefault(term, []).append(word)
        return [
            QueryWord(words[0], term, len(words) ** 0.5, self._is_in_a_header(term))
            for term, words in sorted(spellings.items())
        ]

    def _is_in_a_header(self, term: str) -> bool:
        return self.snapshot.doc_frequency("head", term) > 0

    def _split_or_join(self, group: list[str]) -> list[str]:
        """Keep `GitHub` as one word if descriptions use it so, or else split it."""
        if len(group) > 1:
            joined = "".join(group)
            term = text.stem(joined)
            if self.snapshot.doc_frequency("head", term) > self.snapshot.doc_frequency(
                "name", term
            ):
                return [joined]
        return group

    @property
    def _max_guesses(self) -> int:
        return _GUESSES_FOR_ONE_WORD if len(self.words) == 1 else _GUESSES_PER_WORD

    def _add_guesses(self) -> None:
        for word in self.words:
            if not text.is_unspaced_script(word.term):
                self._guess_completions(word)
                self._guess_corrections(word)
                self._guess_compounds(word)
        if len(self.words) <= SHORT_QUERY_WORDS:
            self._add_compounds()

    def _guess_compounds(self, word: QueryWord) -> None:
        """Guess longer words that end with a rare one, as `Videokamera` does with `Kamera`."""
        shortest = _MIN_PREFIX + 1 if word.known else _MIN_PREFIX
        if len(word.typed) < shortest or len(self.words) > _MAX_WORDS_TO_CORRECT:
            return
        if self.snapshot.doc_frequency("head", word.term) < _RARE_BELOW:
            for compound in self.lexicon("words").find_compounds_with(word.typed)[
                :_GUESSES_PER_WORD
            ]:
                word.guesses.setdefault(text.stem(compound), "compound")

    def _guess_completions(self, word: QueryWord) -> None:
        is_long = len(word.term) >= _MIN_PREFIX
        may_be_cut_short = not word.known and len(self.words) <= SHORT_QUERY_WORDS
        if is_long or may_be_cut_short or len(self.words) == 1:
            prefix = word.term if is_long and word.term.isalnum() else word.typed
            completions = self.snapshot.completions(prefix, self._max_guesses + 1)
            word.guesses = {term: "prefix" for term in completions if term != word.term}

    def _guess_corrections(self, word: QueryWord) -> None:
        if word.known or len(self.words) > _MAX_WORDS_TO_CORRECT or word.typed.isdigit():
            return
        lexicon = self.lexicon("words")
        if len(word.typed) >= _MIN_PREFIX:  # `deploym` is longer than the stem `deploy`
            for completion in lexicon.find_words_with_prefix(word.typed)[: self._max_guesses]:
                word.guesses[text.stem(completion)] = "prefix"
        is_real_word = self.snapshot.doc_frequency("text", word.term) > 1
        is_likelier_a_prefix = word.guesses and len(word.typed) < _MIN_TYPO_BESIDE_PREFIX
        if is_real_word or is_likelier_a_prefix:
            return
        terms = sorted(set(map(text.stem, lexicon.find_corrections(word.typed))))
        terms.sort(key=lambda term: -self.snapshot.doc_frequency("head", term))
        word.guesses = dict.fromkeys(terms[:_GUESSES_PER_WORD], "typo") | word.guesses
        if not word.guesses:
            for part in lexicon.split_compound(word.typed):
                self._add_extra_term(part)

    def _add_compounds(self) -> None:
        for first in self.words:
            for second in self.words:
                if first is not second:
                    self._add_extra_term(first.typed + second.typed)

    def _add_extra_term(self, typed: str) -> None:
        term = text.stem(typed)
        is_new = all(term != word.term for word in self.words + self.extras)
        if is_new and self._is_in_a_header(term):
            self.extras.append(QueryWord(typed, term, 1.0, known=True))
