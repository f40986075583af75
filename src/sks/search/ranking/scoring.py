"""The score of a skill for a query's words."""

from __future__ import annotations

from math import log

from tantivy import Occur, Query

from sks.search import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sks.search.index.snapshot import Snapshot
    from sks.search.query import ParsedQuery, Word

# A term's score is its BM25 in the header, body and triggers together, plus these shares of:
NAME = 0.5  # its BM25 in the name
PRESENCE = 0.5  # its IDF, so that matching many words beats repeating one
GRAMS = 1.0  # the mean BM25 of its pieces in the header

# For a few keywords, the skill whose main subject they are must beat one that often mentions them:
# `git-workflow` is about git, and `gitea` is not. So each also gets these shares of:
SUBJECT = 0.5  # its BM25 in the name, once more
OPENING = 0.6  # its IDF, if the description opens with it
_MOST_KEYWORDS = 3

GUESS = 0.5
"""What a completion or a correction is worth beside the word itself."""

NEEDLESS_GUESS = 0.2
"""What it is worth where some header has the word as it was typed."""

WITH_TRIGGERS = 1.15
"""What the score of a skill with triggers is divided by, so that the others keep their places."""

_FEW_WITH_TRIGGERS = 0.05


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


class Rarity:
    """Weighs terms by how rare they are, with the library's triggers counted or left out."""

    def __init__(self, snapshot: Snapshot, without_triggers: bool) -> None:
        self._snapshot = snapshot
        self._without_triggers = without_triggers
        self._skill_count = snapshot.document_count
        self._idfs: dict[str, float] = {}
        self.highest_idf = self._idf_at(min(1, self._skill_count))
        """The IDF of a term that only one skill has."""

    def idf(self, term: str) -> float:
        if term not in self._idfs:
            holders = self._snapshot.frequency("text", term)
            self._idfs[term] = self._idf_at(holders - self._only_by_triggers("text", term))
        return self._idfs[term]

    def bm25(self, field: str, term: str, weight: float) -> Query:
        """Return a query that scores the term in `text` or `grams`, times the weight."""
        if left_out := self._only_by_triggers(field, term):
            # The engine weighs the term by an IDF that counts triggers, so that one is undone.
            holders = self._snapshot.frequency(field, term)
            weight *= self._idf_at(holders - left_out) / self._idf_at(holders)
        return Query.boost_query(self._snapshot.term(field, term), weight)

    def _only_by_triggers(self, field: str, term: str) -> int:
        """Count the skills that are not to count as holders of the term."""
        if not self._without_triggers:
            return 0
        return self._snapshot.frequency(f"{field}_from_triggers", term)

    def _idf_at(self, holders: int) -> float:
        return log(1 + (self._skill_count - holders + 0.5) / (holders + 0.5))


def for_search(query: ParsedQuery) -> Query:
    """Return the score of a search. A fair one takes twice as long, so it must be needed."""
    snapshot = query.snapshot
    if snapshot.count_with_triggers < _FEW_WITH_TRIGGERS * snapshot.document_count:
        return _sum_for_search(query, Rarity(snapshot, without_triggers=False))
    return fair(snapshot, lambda rarity: _sum_for_search(query, rarity), WITH_TRIGGERS)


def fair(snapshot: Snapshot, score: Callable[[Rarity], Query], with_triggers: float) -> Query:
    """Return a score under which a skill is no harder to find because others have triggers.

    Triggers give a skill more words, so its score is divided by `with_triggers`. They also make
    many words commoner, so the other skills are scored as if no skill had any.
    """
    with_all = score(Rarity(snapshot, without_triggers=False))
    if not snapshot.count_with_triggers:
        return with_all
    has_triggers = unscored(snapshot.key("state", "with triggers"))
    triggered = Query.boolean_query([(Occur.Must, has_triggers), (Occur.Should, with_all)])
    without = score(Rarity(snapshot, without_triggers=True))
    plain = Query.boolean_query([(Occur.Must, without), (Occur.MustNot, has_triggers)])
    return any_of([plain, Query.boost_query(triggered, 1 / with_triggers)])


def gram_weights(words: list[Word]) -> dict[str, float]:
    """Share each word's weight among its pieces."""
    weights: dict[str, float] = {}
    for word in words:
        grams = text.grams(word.term)
        for gram in grams:
            weights[gram] = weights.get(gram, 0.0) + word.weight / len(grams)
    return weights


def _sum_for_search(query: ParsedQuery, rarity: Rarity) -> Query:
    """Return the score as one flat sum, which tantivy evaluates twice as fast as a tree."""
    term_query = query.snapshot.term
    grams = gram_weights(query.words)
    parts = [rarity.bm25("grams", gram, GRAMS * weight) for gram, weight in grams.items()]
    for term, weight in _term_weights(query, rarity).items():
        presence = PRESENCE * weight * rarity.idf(term)
        parts += [
            rarity.bm25("text", term, weight),
            Query.boost_query(term_query("name", term), NAME * weight),
            Query.const_score_query(term_query("text", term), presence),
        ]
    if len(query.words) <= _MOST_KEYWORDS:
        for word in query.words:
            opening = OPENING * rarity.idf(word.term)
            parts.append(Query.boost_query(term_query("name", word.term), SUBJECT))
            parts.append(Query.const_score_query(term_query("opening", word.term), opening))
    return any_of(parts)


def _term_weights(query: ParsedQuery, rarity: Rarity) -> dict[str, float]:
    weights = {word.term: GUESS for word in query.extras}
    for word in query.words:
        worth = NEEDLESS_GUESS if word.known else GUESS
        for guess in word.guesses:
            # A rare guess must not outscore the common word that was typed.
            damping = min(1.0, rarity.idf(word.term) / rarity.idf(guess))
            weights[guess] = worth * word.weight * damping
    return weights | {word.term: word.weight for word in query.words}
