"""Finds and opens the index for a set of scan roots.

An index is a folder of immutable *generations*, plus a `state` file that names the current one.
"""

from __future__ import annotations

import os

import tantivy

from sks.base import cache
from sks.base.platforms import NoSymlinksError, create_symlink
from sks.search.index.snapshot import IndexState, Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.config.settings import Config

FORMAT_VERSION = 15
"""Increase this when the file layout or the text analysis changes."""

_DAY = 86400


def index_key(config: Config) -> list[object]:
    """Return the index's cache key. Projects with equal keys share an index."""
    roots = [(root.path, root.scope, root.owner) for root in config.roots]
    ignored = [config.list_from(layer, "ignore_patterns") for layer in ("global", "local")]
    # Projects without skills, a lock file or overrides of their own share one index.
    has_own_roots = any(root.scope == "project" for root in config.roots)
    is_own = has_own_roots or config.has_lock_file or config.has_project_overrides
    project = (
        (config.project, config.explicit_paths, config.project_only, config.has_lock_file)
        if is_own
        else None
    )
    limits = (ignored, config.max_file_size, config.has_project_only_limits)
    user_roots = [root for root in roots if root[1] == "user"]
    return [cache.make_key(FORMAT_VERSION, user_roots), roots, limits, project]


def index_folder_name(key: list[object]) -> str:
    """Indexes with the same user-level roots get the same prefix."""
    return f"{cache.hash_key_to_file_name(key[0])}-{cache.hash_key_to_file_name(key)}"


def open_sibling_index(key: list[object]) -> Snapshot | None:
    """Open the newest index of another project with the same user-level roots."""
    prefix = cache.hash_key_to_file_name(key[0])
    checked = {}
    for parent in filter(os.path.isdir, cache.read_paths("indexes")):
        for name in os.listdir(parent):
            if name.startswith(prefix) and name != index_folder_name(key):
                try:
                    checked[f"{parent}/{name}"] = os.stat(f"{parent}/{name}/state").st_mtime_ns
                except OSError:
                    continue
    for folder in sorted(checked, key=checked.__getitem__, reverse=True):
        try:
            sibling_key = IndexState.load(folder).key
        except cache.CacheMissError:
            continue
        if sibling_key[0] == key[0] and (snapshot := open_index(sibling_key)):
            return snapshot
    return None


def size_and_mtime(path: str) -> tuple[int, int]:
    """Unlike a stamp, these don't change when a new generation hard-links the file."""
    info = os.stat(path)
    return info.st_size, info.st_mtime_ns


def open_index(key: list[object], previous: Snapshot | None = None) -> Snapshot | None:
    """Open the current generation, or return None if it is missing or damaged.

    `previous` is reused if it is still current.
    """
    states = _load_stored_states(key)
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
        return Snapshot(folder, state, open_tantivy(folder))
    except (OSError, ValueError, NoSymlinksError):
        return None


def open_tantivy(folder: str) -> tantivy.Index:
    """tantivy creates a lock file even to read, so a read-only index is opened via symlinks."""
    try:
        return tantivy.Index.open(folder)
    except ValueError:
        scratch = cache.ensure_temp_cache_folder()
        if scratch is None:
            raise
    return _open_via_symlinks(folder, os.path.join(scratch, os.urandom(8).hex()))


def _open_via_symlinks(folder: str, mirror: str) -> tantivy.Index:
    os.mkdir(mirror)
    try:
        for name in os.listdir(folder):
            if not name.startswith("."):
                create_symlink(f"{mirror}/{name}", f"{folder}/{name}", is_folder=False)
        engine = tantivy.Index.open(mirror)
        engine.config_reader("manual")
        return engine
    finally:
        for name in os.listdir(mirror):
            os.remove(f"{mirror}/{name}")
        os.rmdir(mirror)


def _load_stored_states(key: list[object]) -> dict[str, IndexState]:
    """Map each cache folder that has this index to its state."""
    states = {}
    for index_folder in cache.read_paths("indexes", index_folder_name(key)):
        try:
            state = IndexState.load(index_folder)
        except cache.CacheMissError:
            continue
        if state.key == key:
            states[index_folder] = state
    return states


def _is_intact(folder: str, state: IndexState) -> bool:
    recorded = state.fingerprints.items()
    return all(size_and_mtime(f"{folder}/{name}") == written for name, written in recorded)


def _mark_used(index_folder: str) -> None:
    try:
        os.utime(index_folder)
    except OSError:
        pass
