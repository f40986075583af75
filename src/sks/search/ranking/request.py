"""One query with its filters, and the parts from which the stages build tantivy's queries.

Queries are built from parts and never parsed, so no text is ever query syntax.
"""

from __future__ import annotations

from tantivy import Occur, Query

from sks.base.names import folded
from sks.search import text
from sks.search.query import ParsedQuery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.snapshot import Snapshot
    from sks.skills.skill import Skill

# A term's score is its BM25 in the header and body together, plus these shares of:
NAME = 0.25  # its BM25 in the name
PRESENCE = 0.5  # its IDF, so that matching many words beats repeating one
GRAMS = 1.0  # the mean BM25 of its pieces in the header

GUESS = 0.5
"""What a completion or a correction is worth beside the word itself."""


def any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


class Request:
    """One query against one snapshot."""

    def __init__(
        self, snapshot: Snapshot, query: str, tags: list[str], disabled: bool, body: bool
    ) -> None:
        """`disabled` admits disabled skills, and `body` those that match in the body alone."""
        self.snapshot = snapshot
        self.query = ParsedQuery(snapshot, query)
        self.tags = tags
        self.with_disabled = disabled
        self.allowed = self._filters()
        self.matching = self._any_word("text" if body else "head")
        self.scoring = self._scoring()

    def admits(self, skill: Skill) -> bool:
        """Apply the filters to a skill that does not come from the engine."""
        return (self.with_disabled or not skill.disabled) and skill.has_tags(self.tags)

    def scored(self, *conditions: Query) -> Query:
        """Return a query that scores the allowed skills which meet all the conditions."""
        required = [(Occur.Must, unscored(condition)) for condition in (*conditions, self.allowed)]
        return Query.boolean_query([*required, (Occur.Should, self.scoring)])

    def holding(self, field: str, term: str) -> Query:
        """Return a query for the skills that have the term."""
        if term.startswith(text.STOP_MARK):
            field = "head"
        elif len(term) == 1 and text.unspaced(term):
            field = "grams"  # such text is indexed in pairs of characters
        return self.snapshot.term(field, term)

    def _filters(self) -> Query:
        required = [self.snapshot.key("tag", folded(tag)) for tag in self.tags]
        clauses = [(Occur.Must, query) for query in required or [Query.all_query()]]
        if not self.with_disabled:
            clauses.append((Occur.MustNot, self.snapshot.key("state", "disabled")))
        return unscored(Query.boolean_query(clauses))

    def _any_word(self, field: str) -> Query:
        words = self.query.words + self.query.extras
        terms = dict.fromkeys(term for word in words for term in (word.term, *word.guesses))
        return any_of([self.holding(field, term) for term in terms])

    def _scoring(self) -> Query:
        """Return the score as one flat sum, which tantivy evaluates twice as fast as a tree."""
        term_query = self.snapshot.term
        parts = [
            Query.boost_query(term_query("grams", gram), GRAMS * weight)
            for gram, weight in self._gram_weights().items()
        ]
        for term, weight in self._term_weights().items():
            in_text = term_query("text", term)
            parts += [
                Query.boost_query(in_text, weight),
                Query.boost_query(term_query("name", term), NAME * weight),
                Query.const_score_query(in_text, PRESENCE * weight * self.query.idf(term)),
            ]
        return any_of(parts)

    def _term_weights(self) -> dict[str, float]:
        query = self.query
        weights = {word.term: GUESS for word in query.extras}
        for word in query.words:
            for guess in word.guesses:
                # A rare guess must not outscore the common word that was typed.
                rarity = min(1.0, query.idf(word.term) / query.idf(guess))
                weights[guess] = GUESS * word.weight * rarity
        return weights | {word.term: word.weight for word in query.words}

    def _gram_weights(self) -> dict[str, float]:
        weights: dict[str, float] = {}
        for word in self.query.words:
            grams = text.grams(word.term)
            for gram in grams:
                weights[gram] = weights.get(gram, 0.0) + word.weight / len(grams)
        return weights
