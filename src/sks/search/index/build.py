"""Brings an index up to date with the files, reading only those that changed."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import tantivy
from filelock import FileLock

from sks.base import cache, places
from sks.base.errors import SksError
from sks.search.index import segments, store, watch
from sks.search.index.analyse import Terms, analyse_all
from sks.search.index.store import Snapshot
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.scan.walk import Walk
from sks.skills.skill import Skill

UNUSED_SECONDS = 30 * 86400
_LOCK_SECONDS = 120
_LEXICONS = ["words", "names"]

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps a long loop, given its length and a label."""


def refresh(
    config: Config,
    progress: Progress,
    previous: Snapshot | None,
    good_enough: Callable[[Snapshot], bool],
    *,
    rebuild: bool = False,
    must_save: bool = False,
) -> tuple[Snapshot, bool]:
    """A snapshot that is good enough or new, and whether this call had to make it."""
    key = store.index_key(config)

    def update(home: str | None) -> tuple[Snapshot, bool]:
        old = None if rebuild else store.open_newest(key, previous)
        with suppress(cache.DamagedError):
            # Another process may have done the work while this one waited for the lock.
            return (old, False) if old and good_enough(old) else (finish(old, home), True)
        return finish(None, home), True

    def finish(old: Snapshot | None, home: str | None) -> Snapshot:
        now = {"key": key, "written": cache.last_write(), "checked": time.time(), "read": 0}
        if old and old.folder and os.path.dirname(old.folder) == home and old.is_unchanged(True):
            old.state = old.state | now
            cache.save(f"{home}/state", old.state)
            return old
        scan = Scan(config, old, progress, now)
        return scan.save(home) if home else scan.in_memory()

    failure: object = "no cache folder can be written"
    if home := cache.writable("indexes", cache.name_for(key)):
        try:
            with FileLock(os.path.join(home, "lock"), timeout=_LOCK_SECONDS):
                updated = update(home)
            _remove_unused(os.path.dirname(home))
            return updated
        except (OSError, ValueError) as error:  # tantivy reports failed writes as ValueError
            failure = error
    if must_save:
        raise SksError(
            f"Can't write the index in {home or places.cache_dir()}: {failure}.", "write_failed"
        )
    return update(None)


class Scan:
    """The skills as they are on disk now. `old` supplies those whose files did not change."""

    def __init__(
        self, config: Config, old: Snapshot | None, progress: Progress, state: dict[str, Any]
    ) -> None:
        self.old = old
        tree = Walk.of(config)
        was = old.part("manifest") if old else {"files": {}, "flaws": {}}
        known = {skill.path: skill for skill in old.skills()} if old else {}
        self.skills: list[Skill] = []
        self.terms: dict[str, Any] = {}
        flaws: dict[str, list[tuple[Any, ...]]] = {}
        jobs = []
        for path, root in tree.files.items():
            stamp = tree.stamps[path]
            if stamp == cache.UNSETTLED or stamp != was["files"].get(path):
                jobs.append((path, root, stamp, config.max_file_size))
                continue
            if path in known:
                self.skills.append(known[path])
            if path in was["flaws"]:
                flaws[path] = was["flaws"][path]
        results = progress(analyse_all(jobs), len(jobs), "Reading")
        for (path, *_), (row, terms, problems) in zip(jobs, results, strict=True):
            if row:
                self.skills.append(Skill(*row))
                self.terms[path] = terms
            if problems:
                flaws[path] = list(map(tuple, problems))
        self.skills.sort(key=lambda skill: skill.order)

        general = [*tree.problems, *_duplicate_tools(self.skills, tree)]
        self.manifest = {
            "stamps": tree.stamps,
            "files": {path: tree.stamps[path] for path in tree.files},
            "aliases": tree.aliases,
            "untrusted": tree.untrusted,
            "flaws": flaws,
            "problems": sorted([*map(tuple, general), *(it for of in flaws.values() for it in of)]),
        }
        watched = watch.choose(tree, config.roots, self.skills, list(flaws))
        self.state = state | {
            "watched": watched,
            "watches_all": watched is tree.stamps,
            "scanned": len(tree.files),
            "untrusted": sorted(set(tree.untrusted.values())),
            "read": len(jobs),
            "count": len(self.skills),
        }

    def save(self, home: str) -> Snapshot:
        """Write a new generation and switch to it. The caller holds the lock."""
        generation = os.urandom(6).hex()
        folder = os.path.join(home, generation)
        _tidy(home)
        os.mkdir(folder)
        try:
            shards = self._write_shards(folder)
            segments.assemble(folder, [entry for of in shards.values() for entry in of])
            cache.save(f"{folder}/manifest", self.manifest)
            names = [name for name in os.listdir(folder) if not name.startswith(".")]
            files = {name: store.fingerprint(f"{folder}/{name}") for name in names}
            state = self.state | {"generation": generation, "shards": shards, "files": files}
            snapshot = Snapshot(folder, state, store.open_engine(folder))
            cache.save(f"{home}/state", state)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return snapshot

    def in_memory(self) -> Snapshot:
        """For when no folder can be written."""
        index = tantivy.Index(segments.schema())
        terms = self._terms_of(self.skills)
        segments.write(index, self.skills, terms)
        index.reload()
        parts = {"manifest": self.manifest, **_lexicons([_vocabulary(terms)])}
        shards = segments.shards(self.skills)
        for number, skills in shards.items():
            parts[f"skills.{number}"] = [skill.row() for skill in skills]
            parts[f"terms.{number}"] = terms
        state = self.state | {"shards": dict.fromkeys(shards), "files": {}}
        return Snapshot(None, state, index, parts)

    def _write_shards(self, folder: str) -> dict[int, list[Any]]:
        old = self.old if self.old and self.old.folder else None
        before = old.state["shards"] if old else {}

        def write(number: int, skills: list[Skill]) -> list[Any]:
            rows = [skill.row() for skill in skills]
            if old and number in before and old.part(f"skills.{number}") == rows:
                parts = [f"{kind}.{number}" for kind in ("skills", "terms", "vocabulary")]
                _share(old, parts + segments.files_of(before[number], old.state["files"]), folder)
                return list(before[number])
            terms = self._terms_of(skills)
            entries = segments.write_into(folder, number, skills, terms)
            cache.save(f"{folder}/skills.{number}", rows)
            cache.save(f"{folder}/terms.{number}", terms)
            cache.save(f"{folder}/vocabulary.{number}", _vocabulary(terms))
            return entries

        shards = segments.shards(self.skills)
        with ThreadPoolExecutor(3) as pool:  # tantivy indexes one shard while Python feeds the next
            entries = dict(zip(shards, pool.map(write, shards, shards.values()), strict=True))
        if old and entries == before:
            _share(old, _LEXICONS, folder)
        else:
            vocabularies = [cache.load(f"{folder}/vocabulary.{number}") for number in entries]
            for kind, data in _lexicons(vocabularies).items():
                cache.save(f"{folder}/{kind}", data)
        return entries

    def _terms_of(self, skills: list[Skill]) -> dict[str, Any]:
        """Newly read terms, and for the other skills those that the old generation kept."""
        terms = {it.path: self.terms[it.path] for it in skills if it.path in self.terms}
        wanted = {skill.path for skill in skills} - terms.keys()
        if self.old and wanted:
            for number, before in segments.shards(self.old.skills()).items():
                if paths := wanted.intersection(skill.path for skill in before):
                    kept = self.old.part(f"terms.{number}")
                    terms |= {path: kept[path] for path in paths}
        return terms


def _vocabulary(terms: dict[str, Any]) -> dict[str, set[bytes]]:
    own = [Terms(*row) for row in terms.values()]
    words = set(b" ".join(it.words for it in own).split())
    names = {it.name_keys[0].removeprefix("joined:").encode() for it in own}
    return {"words": words, "names": names - {b""}}


def _lexicons(vocabularies: list[dict[str, set[bytes]]]) -> dict[str, bytes]:
    """In the form that `Lexicon` reads."""
    merged = {kind: set[bytes]().union(*(it[kind] for it in vocabularies)) for kind in _LEXICONS}
    return {kind: b"\n".join([b"", *sorted(words), b""]) for kind, words in merged.items()}


def _share(old: Snapshot, names: list[str], folder: str) -> None:
    for name in names:
        try:
            os.link(f"{old.folder}/{name}", f"{folder}/{name}")
        except OSError:
            shutil.copyfile(f"{old.folder}/{name}", f"{folder}/{name}")


def _duplicate_tools(skills: list[Skill], tree: Walk) -> Iterator[Problem]:
    holders: dict[str, list[Skill]] = defaultdict(list)
    for skill in skills:
        if skill.tool_name:
            holders[skill.tool_name].append(skill)
    for name, (first, *others) in holders.items():
        for other in others:
            if other.digest != first.digest:
                cause = f"The tool_name {name!r} is also that of {first.path}."
                foreign = tree.files[first.path].foreign or tree.files[other.path].foreign
                remedy = "Give one of them another."
                yield Problem(other.path, 1, "duplicate-tool-name", cause, remedy, foreign=foreign)


def _tidy(home: str) -> None:
    """Remove what killed runs left, and every generation but the one that readers may be using."""
    keep = None
    with suppress(cache.DamagedError):
        keep = cache.load(f"{home}/state")["generation"]
    for entry in os.scandir(home):
        if entry.is_dir() and entry.name != keep and not entry.name.startswith("."):
            shutil.rmtree(entry.path, ignore_errors=True)
        elif entry.name.startswith("state."):
            os.remove(entry.path)


def _remove_unused(indexes: str) -> None:
    for entry in os.scandir(indexes):
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(entry.path)
