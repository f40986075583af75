"""Builds the tantivy query that scores a skill against a query's words."""

from __future__ import annotations

from math import log

from tantivy import Occur, Query

from sks.search import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.snapshot import Snapshot
    from sks.search.query import ParsedQuery, QueryWord

# A term's score is its BM25 in the header and body together, plus these shares of:
NAME_WEIGHT = 0.5  # its BM25 in the name
PRESENCE_WEIGHT = 0.5  # its IDF, so that matching many words beats repeating one
NGRAM_WEIGHT = 1.0  # the mean BM25 of its n-grams in the header

# For a few keywords, the skill whose main subject they are must beat one that often mentions them:
# `git-workflow` is about git, and `gitea` is not. So each also gets these shares of:
SUBJECT_WEIGHT = 0.5  # its BM25 in the name, once more
OPENING_WEIGHT = 0.6  # its IDF, if the description opens with it
_MAX_KEYWORDS = 3

GUESS_WEIGHT = 0.5
"""The weight of a completion or correction, relative to the typed word."""

KNOWN_WORD_GUESS_WEIGHT = 0.2
"""The same, when some header contains the word as typed."""


class TriggerWeights:
    """The weights of a score with triggers, which is used only if it beats the score without."""

    def __init__(self, own: float, words: float, grams: float) -> None:
        self.own = own
        """The weight of the score without triggers. Below 1, chance matches add nothing."""
        self.words = words
        """The weight of the IDF of each word found in the triggers."""
        self.grams = grams
        """The same for each n-gram."""


TRIGGER_WEIGHTS = TriggerWeights(own=0.85, words=0.6, grams=1.5)

_SPARSE_TRIGGERS_BELOW = 0.05
_SPARSE_TRIGGER_WEIGHTS = TriggerWeights(own=1.0, words=1.5, grams=0.0)
"""For a library where few skills have triggers. This score needs one pass instead of two."""


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


class IdfTable:
    """Computes and caches the inverse document frequency (IDF) of terms."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._skill_count = snapshot.document_count
        self._idfs: dict[str, float] = {}
        self.highest_idf = self.idf_for_frequency(min(1, self._skill_count))
        """The IDF of a term that only one skill has."""

    def idf(self, term: str) -> float:
        """Return the term's IDF in skills' own text, without triggers."""
        if term not in self._idfs:
            self._idfs[term] = self.idf_for_frequency(self.snapshot.doc_frequency("text", term))
        return self._idfs[term]

    def idf_with_triggers(self, term: str) -> float:
        frequency = self.snapshot.doc_frequency
        return self.idf_for_frequency(frequency("text", term) + frequency("only_in_triggers", term))

    def idf_for_frequency(self, skill_count: int) -> float:
        return log(1 + (self._skill_count - skill_count + 0.5) / (skill_count + 0.5))


def build_search_score(query: ParsedQuery) -> Query:
    snapshot = query.snapshot
    idfs = IdfTable(snapshot)
    weights = _compute_term_weights(query, idfs)
    own = _score_without_triggers(query, weights, idfs)
    if not snapshot.count_with_triggers:
        return own
    if snapshot.count_with_triggers < _SPARSE_TRIGGERS_BELOW * snapshot.document_count:
        return add_trigger_score(own, weights, {}, idfs, _SPARSE_TRIGGER_WEIGHTS)
    raised = add_trigger_score(
        own, weights, compute_ngram_weights(query.words), idfs, TRIGGER_WEIGHTS
    )
    return Query.disjunction_max_query([own, raised])


def add_trigger_score(
    own: Query,
    terms: dict[str, float],
    grams: dict[str, float],
    idfs: IdfTable,
    shares: TriggerWeights,
) -> Query:
    """Add the score from triggers to `own`, for weighted terms and n-grams.

    It depends only on whether a term is present, so adding a trigger never lowers a score.
    """
    snapshot = idfs.snapshot
    parts = [Query.boost_query(own, shares.own)]
    for term, weight in terms.items():
        score = shares.words * weight * idfs.idf_with_triggers(term)
        parts.append(snapshot.constant_query("triggers", term, score))
    for gram, weight in grams.items():
        if in_triggers := snapshot.doc_frequency("trigger_grams", gram):
            idf = idfs.idf_for_frequency(max(in_triggers, snapshot.doc_frequency("grams", gram)))
            parts.append(
                snapshot.constant_query("trigger_grams", gram, shares.grams * weight * idf)
            )
    return any_of(parts)


def compute_ngram_weights(words: list[QueryWord]) -> dict[str, float]:
    """Divide each word's weight among its n-grams."""
    weights: dict[str, float] = {}
    for word in words:
        grams = text.ngrams(word.term)
        for gram in grams:
            weights[gram] = weights.get(gram, 0.0) + word.weight / len(grams)
    return weights


def _score_without_triggers(query: ParsedQuery, weights: dict[str, float], idfs: IdfTable) -> Query:
    """Build one flat sum, which tantivy evaluates twice as fast as a tree."""
    snapshot = query.snapshot
    grams = compute_ngram_weights(query.words)
    parts = [
        snapshot.bm25_query("grams", gram, NGRAM_WEIGHT * weight) for gram, weight in grams.items()
    ]
    for term, weight in weights.items():
        presence = PRESENCE_WEIGHT * weight * idfs.idf(term)
        parts += [
            snapshot.bm25_query("text", term, weight),
            snapshot.bm25_query("name", term, NAME_WEIGHT * weight),
            snapshot.constant_query("text", term, presence),
        ]
    if len(query.words) <= _MAX_KEYWORDS:
        for word in query.words:
            opening = OPENING_WEIGHT * idfs.idf(word.term)
            parts.append(snapshot.bm25_query("name", word.term, SUBJECT_WEIGHT))
            parts.append(snapshot.constant_query("opening", word.term, opening))
    return any_of(parts)


def _compute_term_weights(query: ParsedQuery, idfs: IdfTable) -> dict[str, float]:
    weights = {word.term: GUESS_WEIGHT for word in query.extras}
    for word in query.words:
        score = KNOWN_WORD_GUESS_WEIGHT if word.known else GUESS_WEIGHT
        for guess in word.guesses:
            # A rare guess must not outscore the common word that was typed.
            damping = min(1.0, idfs.idf(word.term) / idfs.idf(guess))
            weights[guess] = score * word.weight * damping
    return weights | {word.term: word.weight for word in query.words}
