"""Opens an index and tells whether it still describes the files.

An index is a folder of immutable *generations*, and a `state` file that names the current one.
"""

from __future__ import annotations

import marshal
import os
import time

import tantivy

from sks.base import cache
from sks.base.cache import DamagedError
from sks.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sks.skills.config import Config
    from sks.skills.problem import Problem

FORMAT = 2
"""Raise it when the files' layout changes, or when the same text would be indexed differently."""

_DAY = 86400


def index_key(config: Config) -> list[Any]:
    """What an index depends on. Projects with equal keys share one."""
    roots = [(root.path, root.scope, root.owner) for root in config.roots]
    ignored = [config.list_in(layer, "ignore_patterns") for layer in ("global", "local")]
    # What a project's folders may reach depends on the project.
    has_own_roots = any(root.scope == "project" for root in config.roots)
    reach = (config.project, config.only, config.sealed) if has_own_roots else None
    return cache.key_for(FORMAT, roots, ignored, config.max_file_size, reach)


def fingerprint(path: str) -> tuple[int, int]:
    """Unlike a stamp, it survives the hard links that generations share."""
    info = os.stat(path)
    return info.st_size, info.st_mtime_ns


class Snapshot:
    """One generation, open for queries. Without a folder it lives in `parts` alone."""

    def __init__(
        self,
        folder: str | None,
        state: dict[str, Any],
        index: tantivy.Index,
        parts: dict[str, Any] | None = None,
    ) -> None:
        self.folder = folder
        self.state = state
        self.schema = index.schema
        self.searcher = index.searcher()
        self._parts = parts or {}
        self._skills: list[Skill] | None = None

    def part(self, name: str) -> Any:
        """One of the files that stand beside the engine's own."""
        if name not in self._parts:
            self._parts[name] = cache.load(f"{self.folder}/{name}")
        return self._parts[name]

    def skills(self) -> list[Skill]:
        """Every skill, in `Skill.order`."""
        if self._skills is None:
            shards = [self.part(f"skills.{number}") for number in self.state["shards"]]
            self._skills = [Skill(*row) for rows in shards for row in rows]
        return self._skills

    def problems(self) -> list[Problem]:
        """What the scan found wrong, by path."""
        from sks.skills.problem import Problem

        return [Problem(*row) for row in self.part("manifest")["problems"]]

    def top(self, query: tantivy.Query, limit: int) -> list[tuple[float, Skill, bool]]:
        """The best matches: the score, the skill, and whether another scope has its name."""
        searcher = self.searcher
        found = []
        for score, address in searcher.search(query, min(limit, searcher.num_docs + 1), False).hits:
            row, contested = marshal.loads(searcher.doc(address)["row"][0])
            found.append((score, Skill(*row), contested))
        return found

    def is_fresh(self, ttl: float, thorough: bool) -> bool:
        """The freshness rule. `thorough` looks at every file, however many there are."""
        state = self.state
        if state["written"] != cache.last_write():
            return False
        if not ttl:
            return True
        if not 0 <= time.time() - state["checked"] < ttl:
            return False
        return self.is_unchanged(thorough)

    def is_unchanged(self, thorough: bool) -> bool:
        everything = thorough and not self.state["watches_all"]
        stamps = self.part("manifest")["stamps"] if everything else self.state["watched"]
        return list(map(cache.stamp, stamps)) == list(stamps.values())


def open_newest(key: list[Any], previous: Snapshot | None = None) -> Snapshot | None:
    """The current generation of the index with this key, unless it is missing or damaged."""
    states: list[tuple[float, str, dict[str, Any]]] = []
    for home in cache.readable("indexes", cache.name_for(key)):
        try:
            state = cache.load(f"{home}/state")
        except DamagedError:
            continue
        if state["key"] == key:
            states.append((state["checked"], home, state))
    checked, home, state = max(states or [(0.0, "", {})])
    in_memory = previous.state if previous and not previous.folder else None
    if in_memory and in_memory["key"] == key and in_memory["checked"] > checked:
        return previous
    if not states:
        return None
    folder = os.path.join(home, state["generation"])
    try:
        if any(fingerprint(f"{folder}/{name}") != was for name, was in state["files"].items()):
            return None
        if time.time() - checked > _DAY:
            _mark_used(home)
        if previous and previous.folder == folder:
            previous.state = state
            return previous
        return Snapshot(folder, state, open_engine(folder))
    except (OSError, ValueError):
        return None


def open_engine(folder: str) -> tantivy.Index:
    """tantivy takes a lock file even to read, so a read-only index is opened through links."""
    try:
        return tantivy.Index.open(folder)
    except ValueError:
        if (scratch := cache.scratch()) is None:
            raise
    mirror = os.path.join(scratch, os.urandom(8).hex())
    os.mkdir(mirror)
    try:
        for name in os.listdir(folder):
            if not name.startswith("."):
                os.symlink(f"{folder}/{name}", f"{mirror}/{name}")
        index = tantivy.Index.open(mirror)
        index.config_reader("manual")
        return index
    finally:
        for name in os.listdir(mirror):
            os.remove(f"{mirror}/{name}")
        os.rmdir(mirror)


def _mark_used(home: str) -> None:
    try:
        os.utime(home)
    except OSError:
        pass
