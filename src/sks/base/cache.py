"""Stores data that can be rebuilt, and detects stale entries.

A *stamp* is a hash of a file's `stat`. A cache entry is valid while its files' stamps are
unchanged.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
from zlib import crc32

from sks import __version__
from sks.base import app_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MISSING = 0
TOO_RECENT = 1
"""The stamp of a file so new that a second write could keep its mtime. It never matches."""

_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class CacheMissError(Exception):
    """A cache file is missing or corrupt."""


def file_stamp(path: str) -> int:
    """Hash a file's `stat`. A folder's stamp changes when an entry is added or removed."""
    try:
        info = os.stat(path)
    except OSError:
        return MISSING
    return hash((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))


def make_storable_stamp(info: os.stat_result) -> int:
    """Like `file_stamp`, but return `TOO_RECENT` within one clock tick of the last write."""
    has_fine_clock = info.st_ctime_ns % 10_000_000 != 0
    tick = _FINE_TICK_NS if has_fine_clock else _COARSE_TICK_NS
    if abs(time.time_ns() - max(info.st_mtime_ns, info.st_ctime_ns)) < tick:
        return TOO_RECENT
    return hash((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))


def make_key(*parts: object) -> list[object]:
    """Build a cache key that includes the versions of sks, tantivy and Python.

    Python's version matters because marshal, hashes and Unicode data vary with it.
    """
    import tantivy

    engine = vars(tantivy)["__version__"]  # its type stubs leave this out
    return [__version__, engine, sys.version_info[:2], *parts]


def hash_key_to_file_name(key: object) -> str:
    """Hash a key to a file name. Names can collide, so store the key and compare it too."""
    return f"{crc32(ascii(key).encode()):08x}"


def load(path: str) -> Any:
    try:
        with open(path, "rb", buffering=0) as file:
            data = memoryview(file.read())
        if int.from_bytes(data[:4]) == crc32(data[4:]):
            return marshal.loads(data[4:])
    except (OSError, EOFError, ValueError):
        pass
    raise CacheMissError(path)


def save(path: str, value: Any) -> None:
    """Save atomically. The checksum detects a torn write, so no fsync is needed."""
    data = marshal.dumps(value)
    staged = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(staged, "wb") as file:
            file.write(crc32(data).to_bytes(4))
            file.write(data)
        os.replace(staged, path)
    finally:
        if os.path.exists(staged):
            os.remove(staged)


def try_save(kind: str, name: str, value: Any) -> None:
    """Save a value in the cache's `kind` folder, ignoring errors."""
    folder = ensure_writable_folder(kind)
    if folder:
        try:
            save(os.path.join(folder, name), value)
        except OSError:
            pass


def load_candidates(kind: str, name: str) -> Iterator[Any]:
    """Yield what `try_save` stored under this name, from each cache folder that has it."""
    for path in read_paths(kind, name):
        try:
            yield load(path)
        except CacheMissError:
            pass


def is_unchanged(variables: dict[str, str | None], stamps: dict[str, int]) -> bool:
    """Return whether these environment variables and file stamps still have these values."""
    if any(os.environ.get(variable) != value for variable, value in variables.items()):
        return False
    return list(map(file_stamp, stamps)) == list(stamps.values())


def read_paths(*parts: str) -> list[str]:
    """Return the possible paths of an entry: in the user's cache, and in each fallback."""
    homes = [app_paths.cache_dir(), *filter(_is_private, _list_temp_cache_roots())]
    return [os.path.join(home, *parts) for home in homes]


def ensure_writable_folder(*parts: str) -> str | None:
    """Create and return a writable cache folder, or None if there is none."""
    return _create_if_writable(app_paths.cache_dir(), parts) or ensure_temp_cache_folder(*parts)


def ensure_temp_cache_folder(*parts: str) -> str | None:
    """Return a private cache folder in the temporary directory, for a read-only home."""
    for home in _list_temp_cache_roots():
        try:
            os.mkdir(home, 0o700)
        except OSError:
            pass
        if _is_private(home) and (folder := _create_if_writable(home, parts)):
            return folder
    return None


def mark_skills_changed() -> None:
    """Invalidate every index, after `sks` itself has changed a skill."""
    if folder := ensure_writable_folder():
        save(os.path.join(folder, "written"), time.time_ns())


def read_change_marker() -> list[int]:
    """Return a value that changes with each call of `mark_skills_changed`."""
    return [mark for mark in map(file_stamp, read_paths("written")) if mark != MISSING]


def _create_if_writable(home: str, parts: tuple[str, ...]) -> str | None:
    folder = os.path.join(home, *parts)
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        # Sandboxes refuse writes that os.access allows, so try one.
        probe = os.path.join(folder, app_paths.TEMP_PREFIX + os.urandom(4).hex())
        os.makedirs(folder, 0o700, exist_ok=True)
        os.mkdir(probe)
        os.rmdir(probe)
    except OSError:
        return None
    return folder


def _list_temp_cache_roots() -> list[str]:
    if not hasattr(os, "getuid"):
        return [os.path.join(os.environ["TEMP"], ".sks-cache")] if "TEMP" in os.environ else []
    folders = dict.fromkeys([os.environ.get("TMPDIR") or "/tmp", "/tmp", "/dev/shm"])
    return [os.path.join(folder, f".sks-cache-{os.getuid()}") for folder in folders]


def _is_private(folder: str) -> bool:
    """Return whether only this user has access. Anyone can create a folder in /tmp."""
    try:
        info = os.lstat(folder)
    except OSError:
        return False
    if not hasattr(os, "getuid"):
        return True
    return info.st_uid == os.getuid() and not info.st_mode & 0o077
