"""An open generation of the index, and the queries that it supports."""

from __future__ import annotations

import marshal
import time
import zlib

import tantivy

from sks.base import cache
from sks.base.text import replace_surrogates
from sks.search.hit import Hit
from sks.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from sks.skills.problem import Problem
    from sks.skills.scan.walk import FolderListings

    Result = TypeVar("Result")

    ProblemRow = tuple[Any, ...]
    SegmentEntry = dict[str, Any]

PROJECT_SHARD = -1
"""The shard for project and plugin skills, when the user's are numerous enough to share."""


class Snapshot:
    """An open index. Without a folder it is in memory, and `parts` has all its data."""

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

    def load_part(self, name: str) -> Any:
        """Load one of the data files that are stored next to tantivy's."""
        if name not in self._parts:
            self._parts[name] = cache.load(f"{self.folder}/{name}")
        return self._parts[name]

    @property
    def manifest(self) -> Manifest:
        if self._manifest is None:
            self._manifest = Manifest(**_decompress(self.load_part("manifest")))
        return self._manifest

    def listings(self) -> FolderListings:
        listings: FolderListings = _decompress(self.load_part("listings"))
        return listings

    @property
    def aliases(self) -> list[tuple[str, str]]:
        """Pairs of a second path to a file or folder and its primary path."""
        return list(self.load_part("aliases"))

    def skills(self) -> list[Skill]:
        """Return every skill, sorted by `Skill.sort_key`."""
        if self._skills is None:
            shards = [self.load_part(f"skills.{number}") for number in self.state.shards]
            self._skills = [Skill(*row) for rows in shards for row in rows]
            if PROJECT_SHARD in self.state.shards:
                self._skills.sort(key=lambda skill: skill.sort_key)
        return self._skills

    def problems(self) -> list[Problem]:
        """Return the problems that the scan found, sorted by path."""
        from sks.skills.problem import Problem

        return [Problem.from_row(row) for row in self.manifest.problems]

    @property
    def document_count(self) -> int:
        """The number of searchable skills. Identical copies count once."""
        return self._searcher.num_docs

    @property
    def count_with_triggers(self) -> int:
        if self._count_with_triggers is None:
            self._count_with_triggers = self.doc_frequency("keys", "state:with triggers")
        return self._count_with_triggers

    def term_query(self, field: str, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, term, "freq")

    def bm25_query(self, field: str, term: str, weight: float) -> tantivy.Query:
        """Return a query that scores the term's BM25 times the weight."""
        return tantivy.Query.boost_query(self.term_query(field, term), weight)

    def constant_query(self, field: str, term: str, score: float = 1.0) -> tantivy.Query:
        """Return a query that gives every skill with the term the same score."""
        return tantivy.Query.const_score_query(self.term_query(field, term), score)

    def key_query(self, kind: str, value: str) -> tantivy.Query:
        """Return a query for an exact name, tag or other key."""
        return self.term_query("keys", replace_surrogates(f"{kind}:{value}"))

    def doc_frequency(self, field: str, term: str) -> int:
        """Return the number of skills that have the term in this field."""
        return _call_tantivy(self._searcher.doc_freq, field, term)

    def completions(self, prefix: str, limit: int) -> list[str]:
        """Return the most common header terms that start with the prefix."""
        found = _call_tantivy(self._searcher.terms_with_prefix, "head", prefix, None, limit)
        return [term for term, _ in found]

    def has_match(self, query: tantivy.Query) -> bool:
        return bool(_call_tantivy(self._searcher.search, query, 1, False).hits)

    def top_hits(self, query: tantivy.Query, limit: int, tier: str) -> list[Hit]:
        """Return the best matches, labelled with `tier`. Ties are in `Skill.sort_key` order."""
        found = []
        for score, stored in _call_tantivy(self._fetch_matches_in_stable_order, query, limit):
            row, has_name_conflict = marshal.loads(stored)
            found.append((score, Hit(Skill(*row), round(score, 3), tier, has_name_conflict)))
        if PROJECT_SHARD in self.state.shards:
            found.sort(key=lambda one: (-one[0], one[1].skill.sort_key))
        return [hit for _, hit in found[:limit]]

    def _fetch_matches_in_stable_order(
        self, query: tantivy.Query, limit: int
    ) -> list[tuple[float, bytes]]:
        """Fetch extra matches, since the project's shard would otherwise win ties."""
        searcher = self._searcher
        extra = sum(entry["max_doc"] for entry in self.state.shards.get(PROJECT_SHARD, ()))
        matches = searcher.search(
            query, min(limit + extra, searcher.num_docs + 1), count=False
        ).hits
        lowest = matches[limit - 1][0] if len(matches) > limit else float("-inf")
        best = [(score, address) for score, address in matches if score >= lowest]
        return [(score, searcher.doc(address)["row"][0]) for score, address in best]

    def is_fresh(self, ttl: float, thorough: bool) -> bool:
        """Return whether the index is up to date. `thorough` checks every file."""
        if self.state.change_marker != cache.read_change_marker():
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
        return all(map(int.__eq__, map(cache.file_stamp, stamps), stamps.values()))


def _call_tantivy(read: Callable[..., Result], *arguments: object) -> Result:
    """Call tantivy, and convert its errors and panics to `CacheMissError`."""
    try:
        return read(*arguments)
    except ValueError as error:
        raise cache.CacheMissError(str(error)) from error
    except BaseException as error:
        # Not importable, and not an Exception subclass.
        if type(error).__name__ == "PanicException":
            raise cache.CacheMissError(str(error)) from error
        raise


class IndexState:
    """The small part of an index's metadata that every query loads."""

    def __init__(
        self,
        *,
        key: list[object],
        change_marker: list[int],
        checked_at: float,
        watched: dict[str, int],
        watches_all: bool,
        untrusted: list[str],
        not_installed: int,
        not_installed_for_user: int,
        files_scanned: int,
        files_read: int,
        skill_count: int,
        generation: str,
        shards: dict[int, list[SegmentEntry]],
        fingerprints: dict[str, tuple[int, int]],
    ) -> None:
        self.key = key
        self.change_marker = change_marker
        """The value of `cache.read_change_marker` at the last check."""
        self.checked_at = checked_at
        self.watched = watched
        """The stamps that every query compares with the disk."""
        self.watches_all = watches_all
        self.untrusted = untrusted
        """The paths outside the project that were skipped."""
        self.not_installed = not_installed
        """The number of skills in the project's lock file that have no folder."""
        self.not_installed_for_user = not_installed_for_user
        """The same, for the user's lock file."""
        self.files_scanned = files_scanned
        self.files_read = files_read
        """The number of changed files that the last refresh read."""
        self.skill_count = skill_count
        self.generation = generation
        """The name of the folder that holds the index's files."""
        self.shards = shards
        """tantivy's entries for the segments of each shard."""
        self.fingerprints = fingerprints
        """The size and mtime of each index file."""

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
    """Everything that the last scan saw. It is large, so it is loaded only on demand."""

    def __init__(
        self,
        *,
        stamps: dict[str, int],
        file_stamps: dict[str, int],
        untrusted: dict[str, str],
        file_problems: dict[str, list[ProblemRow]],
        problems: list[ProblemRow],
    ) -> None:
        self.stamps = stamps
        """The stamp of every file and folder whose change could change the index."""
        self.file_stamps = file_stamps
        """Each file's stamp, mixed with its root's settings."""
        self.untrusted = untrusted
        """Each skipped root or symlink, mapped to its target outside the project."""
        self.file_problems = file_problems
        """Problems by path, which stay valid while the file is unchanged."""
        self.problems = problems


def compress(value: Any) -> bytes:
    """Compress the parts that are mostly paths, since each project has its own copy."""
    return zlib.compress(marshal.dumps(value), 1)


def _decompress(data: bytes) -> Any:
    return marshal.loads(zlib.decompress(data))
