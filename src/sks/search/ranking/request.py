"""One query with its filters, which decide what skills may be hits at all.

Queries are built from parts and never parsed, so no text is ever query syntax.
"""

from __future__ import annotations

from tantivy import Occur, Query

from sks.base.text import folded
from sks.search import text
from sks.search.ranking import scoring
from sks.search.ranking.scoring import all_of, any_of, unscored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from sks.search.hit import Hit
    from sks.search.query import ParsedQuery
    from sks.skills.skill import Skill


class Request:
    """One query against one snapshot."""

    def __init__(
        self,
        query: ParsedQuery,
        tags: Sequence[str] = (),
        disabled: bool = False,
        body: bool = False,
        withheld: Collection[bytes] = (),
    ) -> None:
        """`disabled` admits disabled skills, and `body` those that match in the body alone.

        `withheld` has the digests of skills that are never hits.
        """
        self.snapshot = query.snapshot
        self.query = query
        self.tags = tags
        self.with_disabled = disabled
        self.with_body = body
        self.withheld = withheld
        self.allowed = self._filters()
        self._usual_score: Query | None = None

    def top(
        self, conditions: list[Query], limit: int, tier: str, score: Query | None = None
    ) -> list[Hit]:
        """Return the best of the allowed skills that meet all the conditions."""
        if score is None:
            score = self._usual_score = self._usual_score or scoring.for_search(self.query)
        required = [(Occur.Must, unscored(condition)) for condition in (*conditions, self.allowed)]
        query = Query.boolean_query([*required, (Occur.Should, score)])
        return self.snapshot.top(query, limit, tier)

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
        if not self.snapshot.count_with_triggers:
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

    def _filters(self) -> Query:
        required = [self.snapshot.key("tag", folded(tag)) for tag in self.tags]
        clauses = [(Occur.Must, query) for query in required or [Query.all_query()]]
        if not self.with_disabled:
            clauses.append((Occur.MustNot, self.snapshot.key("state", "disabled")))
        for digest in self.withheld:
            clauses.append((Occur.MustNot, self.snapshot.key("digest", digest.hex())))
        return unscored(Query.boolean_query(clauses))
