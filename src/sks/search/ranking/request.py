"""One query with its filters, and the parts from which the stages build tantivy's queries.

Queries are built from parts and never parsed, so no text is ever query syntax.
"""

from __future__ import annotations

from tantivy import Occur, Query

from sks.base.names import folded
from sks.search import text
from sks.search.ranking.rarity import Rarity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from sks.search.hit import Hit
    from sks.search.query import ParsedQuery, Word
    from sks.skills.skill import Skill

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


class Request:
    """One query against one snapshot."""

    def __init__(
        self,
        query: ParsedQuery,
        tags: Sequence[str] = (),
        disabled: bool = False,
        body: bool = False,
    ) -> None:
        """`disabled` admits disabled skills, and `body` those that match in the body alone."""
        self.snapshot = query.snapshot
        self.query = query
        self.tags = tags
        self.with_disabled = disabled
        self.with_body = body
        self.allowed = self._filters()
        self._with_triggers = self.snapshot.frequency("keys", "state:with triggers")
        self._usual_score: Query | None = None

    def top(
        self, conditions: list[Query], limit: int, tier: str, score: Query | None = None
    ) -> list[Hit]:
        """Return the best of the allowed skills that meet all the conditions."""
        if score is None:
            score = self._usual_score = self._usual_score or self._search_score()
        required = [(Occur.Must, unscored(condition)) for condition in (*conditions, self.allowed)]
        query = Query.boolean_query([*required, (Occur.Should, score)])
        return self.snapshot.top(query, limit, tier)

    def fair_score(self, scoring: Callable[[Rarity], Query], with_triggers: float) -> Query:
        """Return a score that skills with triggers don't win just by having more words.

        Theirs is divided by `with_triggers`, and the others are scored as if no skill had any.
        """
        with_all = scoring(Rarity(self.snapshot, without_triggers=False))
        if not self._with_triggers:
            return with_all
        has_triggers = unscored(self.snapshot.key("state", "with triggers"))
        triggered = Query.boolean_query([(Occur.Must, has_triggers), (Occur.Should, with_all)])
        without = scoring(Rarity(self.snapshot, without_triggers=True))
        plain = Query.boolean_query([(Occur.Must, without), (Occur.MustNot, has_triggers)])
        return any_of([plain, Query.boost_query(triggered, 1 / with_triggers)])

    def holding(self, field: str, term: str) -> Query:
        """Return a query for the skills that have the term.

        The field `subject` stands for the header and the triggers together.
        """
        if term.startswith(text.STOP_MARK):
            field = "head"
        elif len(term) == 1 and text.unspaced(term):
            field = "grams"  # such text is indexed in pairs of characters
        if field != "subject":
            return self.snapshot.term(field, term)
        in_header = self.snapshot.term("head", term)
        if not self._with_triggers:
            return in_header
        return any_of([in_header, self.snapshot.term("triggers", term)])

    def any_word(self) -> Query:
        """Return a query for the skills that have any of the words, or a guess at one."""
        words = self.query.words + self.query.extras
        terms = dict.fromkeys(term for word in words for term in (word.term, *word.guesses))
        field = "text" if self.with_body else "subject"
        return any_of([self.holding(field, term) for term in terms])

    def one_of(self, skills: list[Skill]) -> Query:
        return self.with_digests([skill.digest for skill in skills])

    def with_digests(self, digests: list[bytes]) -> Query:
        """Return a query for the allowed skills whose files have these digests."""
        keys = [self.snapshot.key("digest", digest.hex()) for digest in digests]
        return all_of([any_of(keys), self.allowed])

    def gram_weights(self, words: list[Word]) -> dict[str, float]:
        """Share each word's weight among its pieces."""
        weights: dict[str, float] = {}
        for word in words:
            grams = text.grams(word.term)
            for gram in grams:
                weights[gram] = weights.get(gram, 0.0) + word.weight / len(grams)
        return weights

    def _filters(self) -> Query:
        required = [self.snapshot.key("tag", folded(tag)) for tag in self.tags]
        clauses = [(Occur.Must, query) for query in required or [Query.all_query()]]
        if not self.with_disabled:
            clauses.append((Occur.MustNot, self.snapshot.key("state", "disabled")))
        return unscored(Query.boolean_query(clauses))

    def _search_score(self) -> Query:
        """Return the score of a search. A fair one takes twice as long, so it must be needed."""
        if self._with_triggers < _FEW_WITH_TRIGGERS * self.snapshot.document_count:
            return self._scoring(Rarity(self.snapshot, without_triggers=False))
        return self.fair_score(self._scoring, WITH_TRIGGERS)

    def _scoring(self, rarity: Rarity) -> Query:
        """Return the score as one flat sum, which tantivy evaluates twice as fast as a tree."""
        term_query = self.snapshot.term
        grams = self.gram_weights(self.query.words)
        parts = [rarity.bm25("grams", gram, GRAMS * weight) for gram, weight in grams.items()]
        for term, weight in self._term_weights(rarity).items():
            presence = PRESENCE * weight * rarity.idf(term)
            parts += [
                rarity.bm25("text", term, weight),
                Query.boost_query(term_query("name", term), NAME * weight),
                Query.const_score_query(term_query("text", term), presence),
            ]
        if len(self.query.words) <= _MOST_KEYWORDS:
            for word in self.query.words:
                opening = OPENING * rarity.idf(word.term)
                parts.append(Query.boost_query(term_query("name", word.term), SUBJECT))
                parts.append(Query.const_score_query(term_query("opening", word.term), opening))
        return any_of(parts)

    def _term_weights(self, rarity: Rarity) -> dict[str, float]:
        weights = {word.term: GUESS for word in self.query.extras}
        for word in self.query.words:
            worth = NEEDLESS_GUESS if word.known else GUESS
            for guess in word.guesses:
                # A rare guess must not outscore the common word that was typed.
                damping = min(1.0, rarity.idf(word.term) / rarity.idf(guess))
                weights[guess] = worth * word.weight * damping
        return weights | {word.term: word.weight for word in self.query.words}
