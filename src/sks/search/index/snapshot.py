"""An open index: what it can be asked, and what it remembers of the files that it describes."""

from __future__ import annotations

import marshal
import time
import zlib

import tantivy

from sks.base import cache
from sks.base.text import valid
from sks.search.hit import Hit
from sks.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from sks.skills.problem import Problem
    from sks.skills.scan.walk import Listings

    Result = TypeVar("Result")

    ProblemRow = tuple[Any, ...]
    SegmentEntry = dict[str, Any]

PROJECTS_SHARD = -1
"""The shard for the project's skills and its plugins', if the user's own are many and apart."""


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
        self._manifest: Manifest | None = None
        self._count_with_triggers: int | None = None

    def part(self, name: str) -> Any:
        """Return the contents of one of the files that stand beside the engine's own."""
        if name not in self._parts:
            self._parts[name] = cache.load(f"{self.folder}/{name}")
        return self._parts[name]

    @property
    def manifest(self) -> Manifest:
        if self._manifest is None:
            self._manifest = Manifest(**_unpacked(self.part("manifest")))
        return self._manifest

    def listings(self) -> Listings:
        listings: Listings = _unpacked(self.part("listings"))
        return listings

    @property
    def aliases(self) -> list[tuple[str, str]]:
        """Each second path to a file or folder, and the path by which it is known."""
        return list(self.part("aliases"))

    def skills(self) -> list[Skill]:
        """Return every skill, in `Skill.order`."""
        if self._skills is None:
            shards = [self.part(f"skills.{number}") for number in self.state.shards]
            self._skills = [Skill(*row) for rows in shards for row in rows]
            if PROJECTS_SHARD in self.state.shards:
                self._skills.sort(key=lambda skill: skill.order)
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
        return self.term("keys", valid(f"{kind}:{value}"))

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
        found = []
        for score, stored in _from_engine(self._stored_matches, query, limit):
            row, contested = marshal.loads(stored)
            found.append((score, Hit(Skill(*row), round(score, 3), tier, contested)))
        if PROJECTS_SHARD in self.state.shards:
            found.sort(key=lambda one: (-one[0], one[1].skill.order))
        return [hit for _, hit in found[:limit]]

    def _stored_matches(self, query: tantivy.Query, limit: int) -> list[tuple[float, bytes]]:
        """Return the best matches, and any that the project's shard displaced by coming first."""
        searcher = self._searcher
        apart = sum(entry["max_doc"] for entry in self.state.shards.get(PROJECTS_SHARD, ()))
        matches = searcher.search(
            query, min(limit + apart, searcher.num_docs + 1), count=False
        ).hits
        lowest = matches[limit - 1][0] if len(matches) > limit else float("-inf")
        best = [(score, address) for score, address in matches if score >= lowest]
        return [(score, searcher.doc(address)["row"][0]) for score, address in best]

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
        return all(map(int.__eq__, map(cache.stamp, stamps), stamps.values()))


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


# What an index remembers of the files that it describes. Both classes are stored as the dict of
# their attributes.


class IndexState:
    """The little that every query needs to know of an index."""

    def __init__(
        self,
        *,
        key: list[object],
        own_writes: list[int],
        checked_at: float,
        watched: dict[str, int],
        watches_all: bool,
        untrusted: list[str],
        not_installed: int,
        files_scanned: int,
        files_read: int,
        skill_count: int,
        generation: str,
        shards: dict[int, list[SegmentEntry]],
        fingerprints: dict[str, tuple[int, int]],
    ) -> None:
        self.key = key
        self.own_writes = own_writes
        """What `cache.last_write` said when the files were last looked at."""
        self.checked_at = checked_at
        self.watched = watched
        """The stamps that every query compares with the disk."""
        self.watches_all = watches_all
        self.untrusted = untrusted
        """What the project names outside itself, and was therefore left out."""
        self.not_installed = not_installed
        """How many of the skills in the project's lock have no folder."""
        self.files_scanned = files_scanned
        self.files_read = files_read
        """How many files the last refresh had to read, because they had changed."""
        self.skill_count = skill_count
        self.generation = generation
        """The name of the folder that holds the index's files."""
        self.shards = shards
        """tantivy's entries for the segments of each shard."""
        self.fingerprints = fingerprints
        """The size and time of each of the index's own files."""

    @classmethod
    def load(cls, index_folder: str) -> IndexState:
        return cls(**cache.load(f"{index_folder}/state"))

    def save(self, index_folder: str) -> None:
        cache.save(f"{index_folder}/state", vars(self))

    @property
    def size_in_bytes(self) -> int:
        return sum(size for size, _ in self.fingerprints.values())

    @property
    def age_in_seconds(self) -> float:
        return time.time() - self.checked_at


class Manifest:
    """All that the last scan saw. It is large, so it is loaded only when it is needed."""

    def __init__(
        self,
        *,
        stamps: dict[str, int],
        file_stamps: dict[str, int],
        untrusted: dict[str, str],
        flaws: dict[str, list[ProblemRow]],
        problems: list[ProblemRow],
    ) -> None:
        self.stamps = stamps
        """The stamp of every file and folder whose change could change the index."""
        self.file_stamps = file_stamps
        """For each file that was read, its stamp mixed with the root that it was read for."""
        self.untrusted = untrusted
        """Each root or link that was skipped, and the place outside the project that it names."""
        self.flaws = flaws
        """The problems of single files, by path, which hold as long as the file is unchanged."""
        self.problems = problems


def packed(value: Any) -> bytes:
    """Return a part that is mostly paths as it is stored. Each project has its own."""
    return zlib.compress(marshal.dumps(value), 1)


def _unpacked(data: bytes) -> Any:
    return marshal.loads(zlib.decompress(data))
