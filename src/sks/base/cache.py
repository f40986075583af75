"""Files that can be rebuilt: where they go, how they are stored, and when they are out of date."""

from __future__ import annotations

import marshal
import os
import sys
import time
from zlib import crc32

from sks import __version__
from sks.base import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MISSING = 0
UNSETTLED = 1
"""The stamp of a file so new that a second write might not move its clock. It matches nothing."""

_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class DamagedError(Exception):
    """A cached file is gone or is not what was written."""


def stamp(path: str) -> int:
    """Return a number that changes whenever the file, or the list of a folder's entries, does."""
    try:
        info = os.stat(path)
    except OSError:
        return MISSING
    return hash((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))


def settled_stamp(info: os.stat_result) -> int:
    """Return the stamp to remember, which is `UNSETTLED` within one tick of the file's clock."""
    has_fine_clock = info.st_ctime_ns % 10_000_000 != 0
    tick = _FINE_TICK_NS if has_fine_clock else _COARSE_TICK_NS
    if abs(time.time_ns() - max(info.st_mtime_ns, info.st_ctime_ns)) < tick:
        return UNSETTLED
    return hash((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))


def key_for(*parts: object) -> list[object]:
    """Return the key of a cached thing. No release reads what another one cached.

    Python's version counts too, because marshal, hashes and Unicode's data vary with it.
    """
    import tantivy

    engine = vars(tantivy)["__version__"]  # its type stubs leave this out
    return [__version__, engine, sys.version_info[:2], *parts]


def name_for(key: object) -> str:
    """Return a short file name for a key. Names can collide, so store the key and compare it."""
    return f"{crc32(ascii(key).encode()):08x}"


def load(path: str) -> Any:
    try:
        with open(path, "rb", buffering=0) as file:
            data = memoryview(file.read())
        if int.from_bytes(data[:4]) == crc32(data[4:]):
            return marshal.loads(data[4:])
    except (OSError, EOFError, ValueError):
        pass
    raise DamagedError(path)


def save(path: str, value: Any) -> None:
    """Save a value so that readers see the old one or the new. A checksum spares a flush."""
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


def save_if_possible(kind: str, name: str, value: Any) -> None:
    """Save a value in the cache's folder for its kind. A failure only costs time later."""
    folder = writable(kind)
    if folder:
        try:
            save(os.path.join(folder, name), value)
        except OSError:
            pass


def saved(kind: str, name: str) -> Iterator[Any]:
    """Yield what `save_if_possible` saved under this name, from each place that has it whole."""
    for path in readable(kind, name):
        try:
            yield load(path)
        except DamagedError:
            pass


def still_hold(variables: dict[str, str | None], stamps: dict[str, int]) -> bool:
    """Tell whether the environment variables and files behind a cached answer are unchanged."""
    if any(os.environ.get(variable) != value for variable, value in variables.items()):
        return False
    return list(map(stamp, stamps)) == list(stamps.values())


def readable(*parts: str) -> list[str]:
    """Return where a cached thing may be: in the user's cache, or in its stand-in."""
    homes = [places.cache_dir(), *filter(_is_private, _stand_ins())]
    return [os.path.join(home, *parts) for home in homes]


def writable(*parts: str) -> str | None:
    """Return a cache folder that takes writes, made if need be, or None if there is none."""
    return _writable(places.cache_dir(), parts) or scratch(*parts)


def scratch(*parts: str) -> str | None:
    """Return a private folder among the temporary files, for when the home is read-only."""
    for home in _stand_ins():
        try:
            os.mkdir(home, 0o700)
        except OSError:
            pass
        if _is_private(home) and (folder := _writable(home, parts)):
            return folder
    return None


def announce_write() -> None:
    """Tell every index that `sks` itself changed a skill, whatever its TTL or size."""
    if folder := writable():
        save(os.path.join(folder, "written"), time.time_ns())


def last_write() -> list[int]:
    """Return a value that changes with each `announce_write`."""
    return [mark for mark in map(stamp, readable("written")) if mark != MISSING]


def _writable(home: str, parts: tuple[str, ...]) -> str | None:
    folder = os.path.join(home, *parts)
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        # Sandboxes refuse writes that os.access allows, so try one.
        probe = os.path.join(folder, places.PRIVATE_PREFIX + os.urandom(4).hex())
        os.makedirs(folder, 0o700, exist_ok=True)
        os.mkdir(probe)
        os.rmdir(probe)
    except OSError:
        return None
    return folder


def _stand_ins() -> list[str]:
    if not hasattr(os, "getuid"):
        return [os.path.join(os.environ["TEMP"], ".sks-cache")] if "TEMP" in os.environ else []
    folders = dict.fromkeys([os.environ.get("TMPDIR") or "/tmp", "/tmp", "/dev/shm"])
    return [os.path.join(folder, f".sks-cache-{os.getuid()}") for folder in folders]


def _is_private(folder: str) -> bool:
    """Tell whether only this user can enter it. Another could have planted a temporary folder."""
    try:
        info = os.lstat(folder)
    except OSError:
        return False
    if not hasattr(os, "getuid"):
        return True
    return info.st_uid == os.getuid() and not info.st_mode & 0o077
