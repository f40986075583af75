"""A parsed query plus its filters.

tantivy queries are built from parts and never parsed, so user text is never query syntax.
"""

from __future__ import annotations

from tantivy import Occur, Query

from sks.base.text import fold_case
from sks.search import text
from sks.search.ranking import scoring
from sks.search.ranking.scoring import all_of, any_of, unscored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from sks.search.hit import Hit
    from sks.search.query import ParsedQuery
    from sks.skills.skill import Skill


class SearchRequest:
    def __init__(
        self,
        query: ParsedQuery,
        tags: Sequence[str] = (),
        disabled: bool = False,
        body: bool = False,
        withheld: Collection[bytes] = (),
    ) -> None:
        """`disabled` includes disabled skills, and `body` those that match only in the body.

        `withheld` has the digests of skills to exclude.
        """
        self.snapshot = query.snapshot
        self.query = query
        self.tags = tags
        self.with_disabled = disabled
        self.with_body = body
        self.withheld = withheld
        self.allowed = self._build_filter_query()
        self._default_score: Query | None = None

    def top_hits(
        self, conditions: list[Query], limit: int, tier: str, score: Query | None = None
    ) -> list[Hit]:
        """Return the best skills that pass the filters and meet all the conditions."""
        if score is None:
            score = self._default_score = self._default_score or scoring.build_search_score(
                self.query
            )
        required = [(Occur.Must, unscored(condition)) for condition in (*conditions, self.allowed)]
        query = Query.boolean_query([*required, (Occur.Should, score)])
        return self.snapshot.top_hits(query, limit, tier)

    def term_query(self, field: str, term: str) -> Query:
        """Return a query for the skills that have the term in a field.

        The pseudo-field `subject` means the header or the triggers.
        """
        if term.startswith(text.STOP_MARK):
            field = "head"
        elif len(term) == 1 and text.is_unspaced_script(term):
            field = "grams"  # CJK text is indexed as character pairs
        if field != "subject":
            return self.snapshot.term_query(field, term)
        in_header = self.snapshot.term_query("head", term)
        if not self.snapshot.count_with_triggers:
            return in_header
        return any_of([in_header, self.snapshot.term_query("triggers", term)])

    def any_word_query(self) -> Query:
        """Return a query for the skills that have any query word, or a guess at one."""
        words = self.query.words + self.query.extras
        terms = dict.fromkeys(term for word in words for term in (word.term, *word.guesses))
        field = "text" if self.with_body else "subject"
        return any_of([self.term_query(field, term) for term in terms])

    def skills_query(self, skills: list[Skill]) -> Query:
        return self.digests_query([skill.digest for skill in skills])

    def digests_query(self, digests: list[bytes]) -> Query:
        """Return a query for the skills that have these digests and pass the filters."""
        keys = [self.snapshot.key_query("digest", digest.hex()) for digest in digests]
        return all_of([any_of(keys), self.allowed])

    def _build_filter_query(self) -> Query:
        required = [self.snapshot.key_query("tag", fold_case(tag)) for tag in self.tags]
        clauses = [(Occur.Must, query) for query in required or [Query.all_query()]]
        if not self.with_disabled:
            clauses.append((Occur.MustNot, self.snapshot.key_query("state", "disabled")))
        for digest in self.withheld:
            clauses.append((Occur.MustNot, self.snapshot.key_query("digest", digest.hex())))
        return unscored(Query.boolean_query(clauses))
