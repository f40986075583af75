"""The score of a skill for a query's words."""

from __future__ import annotations

from math import log

from tantivy import Occur, Query

from sks.search import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.snapshot import Snapshot
    from sks.search.query import ParsedQuery, Word

# A term's score is its BM25 in the header and body together, plus these shares of:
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


class TriggerShares:
    """What a score with triggers is made of. That counts only where it beats the one without."""

    def __init__(self, own: float, words: float, grams: float) -> None:
        self.own = own
        """The share of the score without triggers. Below 1, it keeps chance matches from adding."""
        self.words = words
        """The share of its IDF for each word that the triggers have."""
        self.grams = grams
        """The same for each of the words' pieces."""


TRIGGERS = TriggerShares(own=0.85, words=0.6, grams=1.5)

_FEW_WITH_TRIGGERS = 0.05
_FEW_TRIGGERS = TriggerShares(own=1.0, words=1.5, grams=0.0)
"""For a library in which so small a share has triggers. This score takes one pass, and not two."""


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


class Rarity:
    """Weighs terms by how rare they are."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._skill_count = snapshot.document_count
        self._idfs: dict[str, float] = {}
        self.highest_idf = self.idf_at(min(1, self._skill_count))
        """The IDF of a term that only one skill has."""

    def idf(self, term: str) -> float:
        """Return the term's IDF among the skills' own words."""
        if term not in self._idfs:
            self._idfs[term] = self.idf_at(self.snapshot.frequency("text", term))
        return self._idfs[term]

    def idf_with_triggers(self, term: str) -> float:
        frequency = self.snapshot.frequency
        return self.idf_at(frequency("text", term) + frequency("only_in_triggers", term))

    def idf_at(self, holders: int) -> float:
        return log(1 + (self._skill_count - holders + 0.5) / (holders + 0.5))


def for_search(query: ParsedQuery) -> Query:
    snapshot = query.snapshot
    rarity = Rarity(snapshot)
    weights = _term_weights(query, rarity)
    own = _sum_for_search(query, weights, rarity)
    if not snapshot.count_with_triggers:
        return own
    if snapshot.count_with_triggers < _FEW_WITH_TRIGGERS * snapshot.document_count:
        return with_triggers(own, weights, {}, rarity, _FEW_TRIGGERS)
    raised = with_triggers(own, weights, gram_weights(query.words), rarity, TRIGGERS)
    return Query.disjunction_max_query([own, raised])


def with_triggers(
    own: Query,
    terms: dict[str, float],
    grams: dict[str, float],
    rarity: Rarity,
    shares: TriggerShares,
) -> Query:
    """Return the score with triggers, for terms and their pieces that have these weights.

    It goes by whether the triggers have a term, and not by their length, so one more never harms.
    """
    snapshot = rarity.snapshot
    parts = [Query.boost_query(own, shares.own)]
    for term, weight in terms.items():
        worth = shares.words * weight * rarity.idf_with_triggers(term)
        parts.append(snapshot.counted("triggers", term, worth))
    for gram, weight in grams.items():
        if in_triggers := snapshot.frequency("trigger_grams", gram):
            idf = rarity.idf_at(max(in_triggers, snapshot.frequency("grams", gram)))
            parts.append(snapshot.counted("trigger_grams", gram, shares.grams * weight * idf))
    return any_of(parts)


def gram_weights(words: list[Word]) -> dict[str, float]:
    """Share each word's weight among its pieces."""
    weights: dict[str, float] = {}
    for word in words:
        grams = text.grams(word.term)
        for gram in grams:
            weights[gram] = weights.get(gram, 0.0) + word.weight / len(grams)
    return weights


def _sum_for_search(query: ParsedQuery, weights: dict[str, float], rarity: Rarity) -> Query:
    """Return the score as one flat sum, which tantivy evaluates twice as fast as a tree."""
    snapshot = query.snapshot
    grams = gram_weights(query.words)
    parts = [snapshot.weighed("grams", gram, GRAMS * weight) for gram, weight in grams.items()]
    for term, weight in weights.items():
        presence = PRESENCE * weight * rarity.idf(term)
        parts += [
            snapshot.weighed("text", term, weight),
            snapshot.weighed("name", term, NAME * weight),
            snapshot.counted("text", term, presence),
        ]
    if len(query.words) <= _MOST_KEYWORDS:
        for word in query.words:
            opening = OPENING * rarity.idf(word.term)
            parts.append(snapshot.weighed("name", word.term, SUBJECT))
            parts.append(snapshot.counted("opening", word.term, opening))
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
