"""Brings an index up to date with the files, one process at a time."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import tantivy
from filelock import FileLock

from sks.base import cache, places
from sks.base.errors import SksError
from sks.search.index import segments
from sks.search.index.analyse import Terms, TermsRow
from sks.search.index.opening import (
    fingerprint,
    folder_name,
    index_key,
    open_engine,
    open_newest,
    open_relative,
)
from sks.search.index.scan import Scan
from sks.search.index.segments import SegmentEntry
from sks.search.index.snapshot import IndexState, Snapshot
from sks.skills.config import Config

if TYPE_CHECKING:
    from sks.base.iterables import Progress
from sks.skills.skill import Skill

UNUSED_SECONDS = 30 * 86400
_EXPIRING_KINDS = ("indexes", "views", "summaries", "roots", "configs", "folders")
_LOCK_SECONDS = 120

_LEXICONS = ["words", "names"]
_SHARD_PARTS = ["skills", "findable", "terms", "vocabulary"]

_Vocabulary = dict[str, set[bytes]]
"""What some skills add to each of the lexicons."""


class Refreshed(NamedTuple):
    snapshot: Snapshot
    did_the_work: bool
    """False if another process did it while this one waited for the lock."""


def refresh(
    config: Config,
    progress: Progress,
    previous: Snapshot | None,
    is_good_enough: Callable[[Snapshot], bool],
    *,
    rebuild: bool = False,
    must_save: bool = False,
) -> Refreshed:
    """Return a snapshot that is good enough, or else a new one.

    If the index can't be saved, it is kept in memory, unless `must_save` makes that a failure.
    """
    key = index_key(config)

    def update(index_folder: str | None) -> Refreshed:
        old = None if rebuild else open_newest(key, previous)
        with suppress(cache.DamagedError):
            if old and is_good_enough(old):
                return Refreshed(old, did_the_work=False)
            if old and index_folder and _is_confirmed(old, index_folder):
                return Refreshed(old, did_the_work=True)
            earlier = [] if rebuild else list(filter(None, [old, open_relative(key)]))
            return Refreshed(_built(Scan(config, earlier, progress), index_folder), True)
        return Refreshed(_built(Scan(config, [], progress), index_folder), did_the_work=True)

    cause = "no cache folder can be written"
    index_folder = cache.writable("indexes", folder_name(key))
    if index_folder:
        try:
            with FileLock(os.path.join(index_folder, "lock"), timeout=_LOCK_SECONDS):
                refreshed = update(index_folder)
            _remove_unused(os.path.dirname(os.path.dirname(index_folder)))
            return refreshed
        except OSError as error:
            cause = str(error)
    if must_save:
        message = f"Can't write the index in {index_folder or places.cache_dir()}: {cause}."
        raise SksError(message, "write_failed")
    return update(None)


def _is_confirmed(old: Snapshot, index_folder: str) -> bool:
    """Tell whether no file has changed and, if so, record that they were looked at."""
    own_writes, now = cache.last_write(), time.time()
    if os.path.dirname(old.folder or "") != index_folder or not old.is_unchanged(thorough=True):
        return False
    old.state.own_writes, old.state.checked_at, old.state.files_read = own_writes, now, 0
    old.state.save(index_folder)
    return True


def _built(scan: Scan, index_folder: str | None) -> Snapshot:
    return _write_generation(scan, index_folder) if index_folder else _in_memory(scan)


def _remove_unused(cache_folder: str) -> None:
    """Delete the indexes and cached answers that nothing has written to for `UNUSED_SECONDS`."""
    folders = [os.path.join(cache_folder, kind) for kind in _EXPIRING_KINDS]
    for folder in filter(os.path.isdir, folders):
        for entry in os.scandir(folder):
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > UNUSED_SECONDS:
                    remove = shutil.rmtree if entry.is_dir() else os.remove
                    remove(entry.path)


def _write_generation(scan: Scan, index_folder: str) -> Snapshot:
    """Write a new generation, and make it the current one. It needs the index's lock."""
    state = scan.state
    state.generation = os.urandom(6).hex()
    folder = os.path.join(index_folder, state.generation)
    _tidy(index_folder)
    os.mkdir(folder)
    try:
        with ThreadPoolExecutor(1) as pool:  # compressing goes on while tantivy writes
            parts = pool.submit(scan.parts)
            state.shards = _write_shards(scan, folder)
        segments.assemble(folder, [entry for shard in state.shards.values() for entry in shard])
        for name, part in parts.result().items():
            cache.save(f"{folder}/{name}", part)
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
        state.fingerprints = {name: fingerprint(f"{folder}/{name}") for name in names}
        with segments.failures_as_os_errors():
            snapshot = Snapshot(folder, state, open_engine(folder))
        state.save(index_folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return snapshot


def _in_memory(scan: Scan) -> Snapshot:
    """Return an index that has no files, for when no folder can be written."""
    engine = tantivy.Index(segments.schema())
    terms = scan.terms_of(scan.skills)
    segments.write(engine, scan.skills, terms, scan.findable)
    engine.reload()
    parts: dict[str, Any] = scan.parts() | _lexicons([_vocabulary(terms)])
    for number, skills in segments.shards(scan.skills).items():
        parts[f"skills.{number}"] = [skill.row() for skill in skills]
        parts[f"terms.{number}"] = terms
        scan.state.shards[number] = []
    return Snapshot(None, scan.state, engine, parts)


def _write_shards(scan: Scan, folder: str) -> dict[int, list[SegmentEntry]]:
    on_disk = [old for old in scan.earlier if old.folder]
    shards = segments.shards(scan.skills)
    write_one = partial(_write_shard, scan, on_disk, folder)
    with ThreadPoolExecutor(3) as pool:  # tantivy indexes one shard while Python feeds the next
        entries = dict(zip(shards, pool.map(write_one, shards, shards.values()), strict=True))
    if same := [old for old in on_disk if old.state.shards == entries]:
        _share(same[0], _LEXICONS, folder)
    else:
        vocabularies = [cache.load(f"{folder}/vocabulary.{number}") for number in entries]
        for kind, lexicon in _lexicons(vocabularies).items():
            cache.save(f"{folder}/{kind}", lexicon)
    return entries


def _write_shard(
    scan: Scan, earlier: list[Snapshot], folder: str, number: int, skills: list[Skill]
) -> list[SegmentEntry]:
    """Link the shard's files from an earlier index that has just these skills, or write them."""
    rows = [skill.row() for skill in skills]
    findable = [scan.findable.get(skill.path) for skill in skills]
    for old in earlier:
        is_same = number in old.state.shards and old.part(f"findable.{number}") == findable
        if is_same and old.part(f"skills.{number}") == rows:
            entries = old.state.shards[number]
            _share(old, [f"{kind}.{number}" for kind in _SHARD_PARTS], folder)
            _share(old, segments.files_of(entries, list(old.state.fingerprints)), folder)
            return entries
    terms = scan.terms_of(skills)
    entries = segments.write_into(folder, number, skills, terms, scan.findable)
    cache.save(f"{folder}/skills.{number}", rows)
    cache.save(f"{folder}/findable.{number}", findable)
    cache.save(f"{folder}/terms.{number}", terms)
    cache.save(f"{folder}/vocabulary.{number}", _vocabulary(terms))
    return entries


def _vocabulary(rows: dict[str, TermsRow]) -> _Vocabulary:
    all_terms = [Terms(*row) for row in rows.values()]
    words = set(b" ".join(terms.words for terms in all_terms).split())
    names = {terms.joined_name.encode() for terms in all_terms if terms.joined_name}
    return {"words": words, "names": names}


def _lexicons(vocabularies: list[_Vocabulary]) -> dict[str, bytes]:
    """Merge vocabularies into the form that `spelling.Lexicon` reads."""
    lexicons = {}
    for kind in _LEXICONS:
        words = set[bytes]().union(*(vocabulary[kind] for vocabulary in vocabularies))
        lexicons[kind] = b"\n".join([b"", *sorted(words), b""])
    return lexicons


def _share(old: Snapshot, names: list[str], folder: str) -> None:
    for name in names:
        try:
            os.link(f"{old.folder}/{name}", f"{folder}/{name}")
        except FileNotFoundError as error:  # another project's index has moved on
            raise cache.DamagedError(name) from error
        except OSError:
            shutil.copyfile(f"{old.folder}/{name}", f"{folder}/{name}")


def _tidy(index_folder: str) -> None:
    """Remove what killed runs left, and every generation but the one that readers may be using."""
    current = None
    with suppress(cache.DamagedError):
        current = IndexState.load(index_folder).generation
    for entry in os.scandir(index_folder):
        if entry.is_dir() and entry.name != current and not entry.name.startswith("."):
            shutil.rmtree(entry.path, ignore_errors=True)
        elif entry.name.startswith("state."):
            os.remove(entry.path)
