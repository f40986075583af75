"""Turns the text of a query into weighted terms, and those into tantivy queries.

Queries are built from parts and never parsed, so no text is ever query syntax.
"""

from __future__ import annotations

from math import log

from tantivy import Occur, Query

from sks.search import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.store import Snapshot
    from sks.search.spelling import Lexicon

# A term's score is its BM25 in the header and body together, plus these shares of:
NAME = 0.25  # its BM25 in the name
PRESENCE = 0.5  # its IDF, so that matching many words beats repeating one
GRAMS = 1.0  # the mean BM25 of its pieces in the header

GUESS = 0.5
"""What a completion or a correction is worth beside the word itself."""

SHORT = 5
"""A query of so few words may be a name, or a compound written apart."""

_CORRECT_UP_TO = 12  # in longer texts, a word that no skill has is rarely a slip
_GUESSES_PER_WORD = 4


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


class Word:
    """A word of the query: its term, and the terms that it may have been meant to be."""

    __slots__ = ("guesses", "known", "term", "typed", "weight")

    def __init__(self, typed: str, term: str, weight: float, known: bool) -> None:
        self.known = known
        """Whether some header holds it."""
        self.typed = typed
        self.term = term
        self.weight = weight
        self.guesses: dict[str, str] = {}
        """Says of each term how it was guessed."""


class Parsed:
    """A query as one index understands it."""

    def __init__(self, snapshot: Snapshot, query: str) -> None:
        self.snapshot = snapshot
        self.text = text.valid(query).strip()
        groups = [group for chunk in text.chunks(query) for group in text.compounds(chunk)]
        self.all_words = [word for group in groups for word in group]
        typed = [word for group in groups for word in self._as_known(group)]
        typed = [word for word in typed if word not in text.STOP_WORDS] or typed

        by_term: dict[str, list[str]] = {}
        for word in sorted(typed):
            term = text.STOP_MARK + word if word in text.STOP_WORDS else text.stem(word)
            by_term.setdefault(term, []).append(word)
        self.words = [
            Word(its[0], term, len(its) ** 0.5, self.frequency("head", term) > 0)
            for term, its in sorted(by_term.items())
        ]
        self.extras: list[Word] = []
        """Words that were not typed, but that joining or splitting typed ones gives."""
        for each in self.words:
            self._guess(each)
        if len(self.words) <= SHORT:
            for first, second in [(a, b) for a in self.words for b in self.words if a is not b]:
                self._add_extra(first.typed + second.typed)

    def frequency(self, field: str, term: str) -> int:
        return self.snapshot.searcher.doc_freq(field, term)

    def term(self, field: str, term: str) -> Query:
        return Query.term_query(self.snapshot.schema, field, term, "freq")

    def lexicon(self, kind: str) -> Lexicon:
        from sks.search.spelling import Lexicon

        return Lexicon(self.snapshot.part(kind))

    def scoring(self) -> Query:
        """One flat sum, which tantivy evaluates twice as fast as a tree of sums."""
        terms = {word.term: GUESS for word in self.extras}
        grams: dict[str, float] = {}
        for word in self.words:
            for guess in word.guesses:
                # A rare guess must not outscore the common word that was typed.
                rarity = min(1.0, self._idf(word.term) / self._idf(guess))
                terms[guess] = GUESS * word.weight * rarity
            for gram in (own := text.grams(word.term)):
                grams[gram] = grams.get(gram, 0.0) + GRAMS * word.weight / len(own)
        terms |= {word.term: word.weight for word in self.words}

        parts = [Query.boost_query(self.term("grams", it), weight) for it, weight in grams.items()]
        for term, weight in terms.items():
            in_text = self.term("text", term)
            parts += [
                Query.boost_query(in_text, weight),
                Query.boost_query(self.term("name", term), NAME * weight),
                Query.const_score_query(in_text, PRESENCE * weight * self._idf(term)),
            ]
        return any_of(parts)

    def every_word(self) -> Query:
        """Headers that hold each word as typed."""
        return all_of([self._holds("head", word.term) for word in self.words])

    def any_word(self, field: str) -> Query:
        words = self.words + self.extras
        terms = {term: None for word in words for term in (word.term, *word.guesses)}
        return any_of([self._holds(field, term) for term in terms])

    def _holds(self, field: str, term: str) -> Query:
        """Unspaced text is indexed in pairs of characters, so one alone is among the grams."""
        if len(term) == 1 and text.unspaced(term):
            field = "grams"
        return self.term("head" if term[0] == text.STOP_MARK else field, term)

    def _idf(self, term: str) -> float:
        holders = self.frequency("text", term)
        return log(1 + (self.snapshot.searcher.num_docs - holders + 0.5) / (holders + 0.5))

    def _as_known(self, group: list[str]) -> list[str]:
        """`GitHub` is one word if descriptions use it; `imageResize` is two."""
        if len(group) > 1:
            term = text.stem("".join(group))
            if self.frequency("head", term) > self.frequency("name", term):
                return ["".join(group)]
        return group

    def _guess(self, word: Word) -> None:
        if text.unspaced(word.term):
            return
        alone = len(self.words) == 1
        most = _GUESSES_PER_WORD * (6 if alone else 1)
        if len(word.term) >= 4 or alone or (not word.known and len(self.words) <= SHORT):
            prefix = word.term if len(word.term) >= 4 and word.term.isalnum() else word.typed
            found = self.snapshot.searcher.terms_with_prefix("head", prefix, limit=most + 1)
            word.guesses = {term: "prefix" for term, _ in found if term != word.term}
        if word.known or len(self.words) > _CORRECT_UP_TO or word.typed.isdigit():
            return
        lexicon = self.lexicon("words")
        if len(word.typed) >= 4:  # `deploym` is longer than the term that it leads to
            word.guesses |= {text.stem(it): "prefix" for it in lexicon.starting(word.typed)[:most]}
        if self.frequency("text", word.term) > 1 or (word.guesses and len(word.typed) < 6):
            return
        terms = sorted({text.stem(it) for it in lexicon.corrections(word.typed)})
        terms.sort(key=lambda term: -self.frequency("head", term))
        word.guesses = dict.fromkeys(terms[:_GUESSES_PER_WORD], "typo") | word.guesses
        if not word.guesses:
            for part in lexicon.split(word.typed):
                self._add_extra(part)

    def _add_extra(self, typed: str) -> None:
        term = text.stem(typed)
        if self.frequency("head", term) and all(term != it.term for it in self.words + self.extras):
            self.extras.append(Word(typed, term, 1.0, True))
