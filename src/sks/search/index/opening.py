"""Finds and opens the index for a set of folders.

An index is a folder of immutable *generations*, and a `state` file that names the current one.
"""

from __future__ import annotations

import os

import tantivy

from sks.base import cache
from sks.search.index.snapshot import IndexState, Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.skills.config import Config

FORMAT = 11
"""Raise it when the files' layout changes, or when the same text would be indexed differently."""

_DAY = 86400


def index_key(config: Config) -> list[object]:
    """Return what an index depends on. Projects with equal keys share one."""
    roots = [(root.path, root.scope, root.owner) for root in config.roots]
    ignored = [config.list_in(layer, "ignore_patterns") for layer in ("global", "local")]
    # Only a project that adds nothing of its own shares the index of other such projects.
    has_own_roots = any(root.scope == "project" for root in config.roots)
    is_own = has_own_roots or config.has_lock or config.has_project_switches
    project = (config.project, config.only, config.sealed, config.has_lock) if is_own else None
    limits = (ignored, config.max_file_size, config.spares_users_folders)
    users_roots = [root for root in roots if root[1] == "user"]
    return [cache.key_for(FORMAT, users_roots), roots, limits, project]


def folder_name(key: list[object]) -> str:
    """Return the name of an index's folder. Those with the same roots of the user's start alike."""
    return f"{cache.name_for(key[0])}-{cache.name_for(key)}"


def open_relative(key: list[object]) -> Snapshot | None:
    """Open the last checked of the other indexes that have the same roots of the user's."""
    family = cache.name_for(key[0])
    checked = {}
    for parent in filter(os.path.isdir, cache.readable("indexes")):
        for name in os.listdir(parent):
            if name.startswith(family) and name != folder_name(key):
                try:
                    checked[f"{parent}/{name}"] = os.stat(f"{parent}/{name}/state").st_mtime_ns
                except OSError:
                    continue
    for folder in sorted(checked, key=checked.__getitem__, reverse=True):
        try:
            its_key = IndexState.load(folder).key
        except cache.DamagedError:
            continue
        if its_key[0] == key[0] and (snapshot := open_newest(its_key)):
            return snapshot
    return None


def fingerprint(path: str) -> tuple[int, int]:
    """Return a file's size and time. Unlike a stamp, they survive when generations share it."""
    info = os.stat(path)
    return info.st_size, info.st_mtime_ns


def open_newest(key: list[object], previous: Snapshot | None = None) -> Snapshot | None:
    """Open the current generation of the index, unless it is missing or damaged.

    `previous` is what the caller has open already. It is used again if it is still the newest.
    """
    states = _stored_states(key)
    in_memory = previous if previous and not previous.folder and previous.state.key == key else None
    if not states:
        return in_memory
    index_folder = max(states, key=lambda folder: states[folder].checked_at)
    state = states[index_folder]
    if in_memory and in_memory.state.checked_at > state.checked_at:
        return in_memory
    folder = os.path.join(index_folder, state.generation)
    try:
        if not _is_intact(folder, state):
            return None
        if state.age_in_seconds > _DAY:
            _mark_used(index_folder)
        if previous and previous.folder == folder:
            previous.state = state
            return previous
        return Snapshot(folder, state, open_engine(folder))
    except (OSError, ValueError):
        return None


def open_engine(folder: str) -> tantivy.Index:
    """Open tantivy's files. It takes a lock even to read, so read-only ones need a mirror."""
    try:
        return tantivy.Index.open(folder)
    except ValueError:
        scratch = cache.scratch()
        if scratch is None:
            raise
    return _open_through_links(folder, os.path.join(scratch, os.urandom(8).hex()))


def _open_through_links(folder: str, mirror: str) -> tantivy.Index:
    os.mkdir(mirror)
    try:
        for name in os.listdir(folder):
            if not name.startswith("."):
                os.symlink(f"{folder}/{name}", f"{mirror}/{name}")
        engine = tantivy.Index.open(mirror)
        engine.config_reader("manual")
        return engine
    finally:
        for name in os.listdir(mirror):
            os.remove(f"{mirror}/{name}")
        os.rmdir(mirror)


def _stored_states(key: list[object]) -> dict[str, IndexState]:
    """Return the index's state in each cache that has it, by the index's folder there."""
    states = {}
    for index_folder in cache.readable("indexes", folder_name(key)):
        try:
            state = IndexState.load(index_folder)
        except cache.DamagedError:
            continue
        if state.key == key:
            states[index_folder] = state
    return states


def _is_intact(folder: str, state: IndexState) -> bool:
    recorded = state.fingerprints.items()
    return all(fingerprint(f"{folder}/{name}") == written for name, written in recorded)


def _mark_used(index_folder: str) -> None:
    try:
        os.utime(index_folder)
    except OSError:
        pass
