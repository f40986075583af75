"""Updates an index to match the files, one process at a time."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import tantivy
from filelock import FileLock

from sks.base import app_paths, cache
from sks.base.errors import SksError
from sks.base.iterables import run_with_progress
from sks.base.message import Message
from sks.config.settings import Config
from sks.search.index import segments
from sks.search.index.analyse import PackedTerms, Terms
from sks.search.index.opening import (
    index_folder_name,
    index_key,
    open_index,
    open_sibling_index,
    open_tantivy,
    size_and_mtime,
)
from sks.search.index.scan import Scan
from sks.search.index.segments import SegmentEntry
from sks.search.index.snapshot import IndexState, Snapshot
from sks.search.index.spool import TermsSpool

if TYPE_CHECKING:
    from sks.base.iterables import Progress
from sks.skills.skill import Skill

EXPIRY_SECONDS = 30 * 86400
_EXPIRING_KINDS = ("indexes", "views", "summaries", "checks", "roots", "configs", "folders")
_LOCK_SECONDS = 120
_MAX_SKILLS_AT_ONCE = 20_000

_LEXICONS = ["words", "names"]
_SHARD_PARTS = ["skills", "findable", "terms", "vocabulary"]

_Vocabulary = dict[str, set[bytes]]
"""The words that some skills contribute to each lexicon."""


class RefreshResult(NamedTuple):
    snapshot: Snapshot
    was_updated_here: bool
    """False if another process updated it while this one waited for the lock."""


def refresh(
    config: Config,
    progress: Progress,
    previous: Snapshot | None,
    is_good_enough: Callable[[Snapshot], bool],
    *,
    rebuild: bool = False,
    must_save: bool = False,
) -> RefreshResult:
    """Return the current snapshot if it `is_good_enough`, or else build a new one.

    If the index can't be saved, it stays in memory, or with `must_save` an error is raised.
    """
    key = index_key(config)

    def update(index_folder: str | None) -> RefreshResult:
        old = None if rebuild else open_index(key, previous)
        with suppress(cache.CacheMissError):
            if old and is_good_enough(old):
                return RefreshResult(old, was_updated_here=False)
            if old and index_folder and _confirm_unchanged(old, index_folder):
                return RefreshResult(old, was_updated_here=True)
            earlier = [] if rebuild else list(filter(None, [old, open_sibling_index(key)]))
            return RefreshResult(_build_snapshot(config, earlier, progress, index_folder), True)
        return RefreshResult(_build_snapshot(config, [], progress, index_folder), True)

    cause: str = Message("no cache folder is writable")
    index_folder = cache.ensure_writable_folder("indexes", index_folder_name(key))
    if index_folder:
        try:
            with FileLock(os.path.join(index_folder, "lock"), timeout=_LOCK_SECONDS):
                refreshed = update(index_folder)
            _remove_expired_cache_entries(os.path.dirname(os.path.dirname(index_folder)))
            return refreshed
        except OSError as error:
            cause = str(error)
    if must_save:
        message = Message(
            "Can't write the index in {index_folder}: {cause}.",
            index_folder=index_folder or app_paths.cache_dir(),
            cause=cause,
        )
        raise SksError(message, "write_failed")
    return update(None)


def _confirm_unchanged(old: Snapshot, index_folder: str) -> bool:
    """If no file has changed, record the time of this check and return True."""
    change_marker, now = cache.read_change_marker(), time.time()
    if os.path.dirname(old.folder or "") != index_folder or not old.is_unchanged(thorough=True):
        return False
    old.state.change_marker, old.state.checked_at, old.state.files_read = change_marker, now, 0
    old.state.save(index_folder)
    return True


def _build_snapshot(
    config: Config, earlier: list[Snapshot], progress: Progress, index_folder: str | None
) -> Snapshot:
    with closing(TermsSpool(index_folder)) as new_terms:
        scan = Scan(config, earlier, progress, new_terms)
        step = (
            partial(_write_generation, scan, index_folder)
            if index_folder
            else partial(_build_in_memory, scan)
        )
        return run_with_progress(progress, "Indexing", step)


def _remove_expired_cache_entries(cache_folder: str) -> None:
    """Delete the cache entries that have not been written for `EXPIRY_SECONDS`."""
    folders = [os.path.join(cache_folder, kind) for kind in _EXPIRING_KINDS]
    for folder in filter(os.path.isdir, folders):
        for entry in os.scandir(folder):
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > EXPIRY_SECONDS:
                    remove = shutil.rmtree if entry.is_dir() else os.remove
                    remove(entry.path)


def _write_generation(scan: Scan, index_folder: str) -> Snapshot:
    """Write a new generation and make it current. The caller must hold the index's lock."""
    state = scan.state
    state.generation = os.urandom(6).hex()
    folder = os.path.join(index_folder, state.generation)
    _remove_old_generations(index_folder)
    os.mkdir(folder)
    try:
        for name, part in scan.parts.items():
            cache.save(f"{folder}/{name}", part)
        state.shards = _write_shards(scan, folder)
        segments.combine_segments(
            folder, [entry for shard in state.shards.values() for entry in shard]
        )
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
        state.fingerprints = {name: size_and_mtime(f"{folder}/{name}") for name in names}
        with segments.convert_write_errors():
            snapshot = Snapshot(folder, state, open_tantivy(folder))
        state.save(index_folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return snapshot


def _build_in_memory(scan: Scan) -> Snapshot:
    engine = tantivy.Index(segments.build_schema())
    terms = scan.get_terms(scan.skills)
    segments.add_segment(engine, scan.skills, terms, scan.searchable)
    engine.reload()
    parts: dict[str, Any] = scan.parts | _merge_lexicons([_build_vocabulary(terms)])
    for number, skills in segments.split_into_shards(scan.skills).items():
        parts[f"skills.{number}"] = [skill.to_row() for skill in skills]
        parts[f"terms.{number}"] = terms
        scan.state.shards[number] = []
    return Snapshot(None, scan.state, engine, parts)


def _write_shards(scan: Scan, folder: str) -> dict[int, list[SegmentEntry]]:
    on_disk = [old for old in scan.earlier if old.folder]
    shards = segments.split_into_shards(scan.skills)
    write_one = partial(_write_shard, scan, on_disk, folder)
    with ThreadPoolExecutor(3) as pool:
        # tantivy indexes one shard while Python feeds the next, unless that takes much memory.
        run = pool.map if len(scan.skills) <= _MAX_SKILLS_AT_ONCE else map
        entries = dict(zip(shards, run(write_one, shards, shards.values()), strict=True))
    if same := [old for old in on_disk if old.state.shards == entries]:
        _link_or_copy(same[0], _LEXICONS, folder)
    else:
        vocabularies = [cache.load(f"{folder}/vocabulary.{number}") for number in entries]
        for kind, lexicon in _merge_lexicons(vocabularies).items():
            cache.save(f"{folder}/{kind}", lexicon)
    return entries


def _write_shard(
    scan: Scan, earlier: list[Snapshot], folder: str, number: int, skills: list[Skill]
) -> list[SegmentEntry]:
    """Hard-link the shard from an earlier index that has the same skills, or else write it."""
    rows = [skill.to_row() for skill in skills]
    findable = [scan.searchable.get(skill.path) for skill in skills]
    for old in earlier:
        is_same = number in old.state.shards and old.load_part(f"findable.{number}") == findable
        if is_same and old.load_part(f"skills.{number}") == rows:
            entries = old.state.shards[number]
            _link_or_copy(old, [f"{kind}.{number}" for kind in _SHARD_PARTS], folder)
            _link_or_copy(
                old, segments.filter_segment_files(entries, list(old.state.fingerprints)), folder
            )
            return entries
    terms = scan.get_terms(skills)
    entries = segments.write_shard(folder, number, skills, terms, scan.searchable)
    cache.save(f"{folder}/skills.{number}", rows)
    cache.save(f"{folder}/findable.{number}", findable)
    cache.save(f"{folder}/terms.{number}", terms)
    cache.save(f"{folder}/vocabulary.{number}", _build_vocabulary(terms))
    return entries


def _build_vocabulary(rows: dict[str, PackedTerms]) -> _Vocabulary:
    words, names = set(), set()
    for terms in map(Terms.unpack, rows.values()):
        words.update(terms.words.split())
        if terms.joined_name:
            names.add(terms.joined_name.encode())
    return {"words": words, "names": names}


def _merge_lexicons(vocabularies: list[_Vocabulary]) -> dict[str, bytes]:
    """Merge vocabularies into the format that `spelling.Lexicon` reads."""
    lexicons = {}
    for kind in _LEXICONS:
        words = set[bytes]().union(*(vocabulary[kind] for vocabulary in vocabularies))
        lexicons[kind] = b"\n".join([b"", *sorted(words), b""])
    return lexicons


def _link_or_copy(old: Snapshot, names: list[str], folder: str) -> None:
    for name in names:
        try:
            os.link(f"{old.folder}/{name}", f"{folder}/{name}")
        except FileNotFoundError as error:  # another project's index has replaced that generation
            raise cache.CacheMissError(name) from error
        except OSError:
            shutil.copyfile(f"{old.folder}/{name}", f"{folder}/{name}")


def _remove_old_generations(index_folder: str) -> None:
    """Keep only the current generation, and delete the leftovers of killed runs."""
    current = None
    with suppress(cache.CacheMissError):
        current = IndexState.load(index_folder).generation
    for entry in os.scandir(index_folder):
        if entry.is_dir() and entry.name != current and not entry.name.startswith("."):
            shutil.rmtree(entry.path, ignore_errors=True)
        elif entry.name.startswith("state."):
            os.remove(entry.path)
