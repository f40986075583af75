"""Weighs terms by how rare they are, with the library's triggers counted or left out.

Triggers make many words commoner. A skill without triggers is scored as if no skill had any, so
that it does not become harder to find when others get theirs.
"""

from __future__ import annotations

from math import log

from tantivy import Query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.index.snapshot import Snapshot


class Rarity:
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
