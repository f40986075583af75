"""One generation of an index, open for queries. Every call into tantivy's files is made here."""

from __future__ import annotations

import marshal

import tantivy

from sks.base import cache
from sks.search.hit import Hit
from sks.search.index.state import IndexState, Manifest
from sks.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from sks.skills.problem import Problem

    Result = TypeVar("Result")


class Snapshot:
    """An open index. One that has no folder lives in memory, and gets all its `parts` at once."""

    def __init__(
        self,
        folder: str | None,
        state: IndexState,
        engine: tantivy.Index,
        parts: dict[str, Any] | None = None,
    ) -> None:
        self.folder = folder
        self.state = state
        self._schema = engine.schema
        self._searcher = engine.searcher()
        self._parts = parts or {}
        self._skills: list[Skill] | None = None
        self._count_with_triggers: int | None = None

    def part(self, name: str) -> Any:
        """Return the contents of one of the files that stand beside the engine's own."""
        if name not in self._parts:
            self._parts[name] = cache.load(f"{self.folder}/{name}")
        return self._parts[name]

    @property
    def manifest(self) -> Manifest:
        return Manifest(**self.part("manifest"))

    def skills(self) -> list[Skill]:
        """Return every skill, in `Skill.order`."""
        if self._skills is None:
            shards = [self.part(f"skills.{number}") for number in self.state.shards]
            self._skills = [Skill(*row) for rows in shards for row in rows]
        return self._skills

    def problems(self) -> list[Problem]:
        """Return what the scan found wrong, by path."""
        from sks.skills.problem import Problem

        return [Problem(*row) for row in self.manifest.problems]

    @property
    def document_count(self) -> int:
        """The number of skills that can be found, which leaves out identical copies."""
        return self._searcher.num_docs

    @property
    def count_with_triggers(self) -> int:
        if self._count_with_triggers is None:
            self._count_with_triggers = self.frequency("keys", "state:with triggers")
        return self._count_with_triggers

    def term(self, field: str, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, term, "freq")

    def weighed(self, field: str, term: str, weight: float) -> tantivy.Query:
        """Return a query that scores the term's BM25, times the weight."""
        return tantivy.Query.boost_query(self.term(field, term), weight)

    def counted(self, field: str, term: str, score: float = 1.0) -> tantivy.Query:
        """Return a query that gives each skill with the term the same score."""
        return tantivy.Query.const_score_query(self.term(field, term), score)

    def key(self, kind: str, value: str) -> tantivy.Query:
        """Return a query for the skills with this exact name, tag or other key."""
        return self.term("keys", f"{kind}:{value}".encode(errors="replace").decode())

    def frequency(self, field: str, term: str) -> int:
        """Return how many skills have the term in this field."""
        return _from_engine(self._searcher.doc_freq, field, term)

    def completions(self, prefix: str, limit: int) -> list[str]:
        """Return the commonest terms of headers that start with the prefix."""
        found = _from_engine(self._searcher.terms_with_prefix, "head", prefix, None, limit)
        return [term for term, _ in found]

    def has_match(self, query: tantivy.Query) -> bool:
        return bool(_from_engine(self._searcher.search, query, 1, False).hits)

    def top(self, query: tantivy.Query, limit: int, tier: str) -> list[Hit]:
        """Return the best matches as hits of one tier. Equal scores are in `Skill.order`."""
        hits = []
        for score, stored in _from_engine(self._stored_matches, query, limit):
            row, contested = marshal.loads(stored)
            hits.append(Hit(Skill(*row), round(score, 3), tier, contested))
        return hits

    def _stored_matches(self, query: tantivy.Query, limit: int) -> list[tuple[float, bytes]]:
        searcher = self._searcher
        matches = searcher.search(query, min(limit, searcher.num_docs + 1), count=False).hits
        return [(score, searcher.doc(address)["row"][0]) for score, address in matches]

    def is_fresh(self, ttl: float, thorough: bool) -> bool:
        """Tell whether the index may answer. `thorough` looks at every file, however many."""
        if self.state.own_writes != cache.last_write():
            return False
        if not ttl:
            return True
        age = self.state.age_in_seconds
        if age < 0 or age >= ttl:
            return False
        return self.is_unchanged(thorough)

    def is_unchanged(self, thorough: bool) -> bool:
        stamps = self.state.watched
        if thorough and not self.state.watches_all:
            stamps = self.manifest.stamps
        return list(map(cache.stamp, stamps)) == list(stamps.values())


def _from_engine(read: Callable[..., Result], *arguments: object) -> Result:
    """Return what tantivy reads, and turn its two ways of meeting damage into `DamagedError`."""
    try:
        return read(*arguments)
    except ValueError as error:
        raise cache.DamagedError(str(error)) from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # it can't be imported, and is no Exception
            raise cache.DamagedError(str(error)) from error
        raise
