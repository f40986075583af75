"""Remembers what `sks` left in each installed skill's folder.

A lock that was pulled from a teammate no longer tells that, and without a receipt an untouched
skill would look edited.
"""

import marshal
import os
from contextlib import suppress
from hashlib import sha256
from zlib import crc32

from sks.base import cache, files, places, records, textfile
from sks.base.errors import SksError
from sks.base.records import Versioned
from sks.storage import lockfile
from sks.storage.lockfile import Hashes

_FOLDER = "receipts"
_MAX_CACHED_BYTES = 64 << 20


class Receipt(Versioned):
    folder: str = ""
    files: Hashes = {}
    executable: list[str] | None = None
    """The files that the source had as executable, or None if that was not recorded."""
    agents: list[str] | None = None
    """The agents that the lock had it linked into."""


def of(folder: str) -> Hashes | None:
    """Return the hashes of what was left in the folder. A damaged receipt counts as none."""
    if receipt := _stored(folder):
        return receipt.files
    cached_name = f"{crc32(ascii(folder).encode()):08x}"
    for home in _cache_folders():
        cached = _read_cached(os.path.join(home, cached_name))
        if cached and cached.folder == folder:
            return cached.files
    return None


def executable_in(folder: str) -> list[str] | None:
    """Return the files that the source had as executable when the folder was last written."""
    receipt = _stored(folder)
    return receipt.executable if receipt else None


def is_as_left(folder: str) -> bool:
    """Tell whether the folder holds just what its receipt says."""
    hashes = of(folder)
    return hashes is not None and hashes == lockfile.hashes_in(folder)


def keep(folder: str, hashes: Hashes | None) -> None:
    """Set the folder's receipt, or with None delete it. The caller holds the lock."""
    if hashes is None:
        files.discard(_path(folder))
    elif hashes != of(folder):
        earlier = _stored(folder) or Receipt(folder=folder)
        _save(earlier.model_copy(update={"files": hashes}))


def keep_executable(folder: str, names: list[str] | None) -> None:
    """Note in the folder's receipt, if it has one, which files the source has as executable."""
    receipt = _stored(folder)
    if receipt and names is not None and receipt.executable != names:
        _save(receipt.model_copy(update={"executable": names}))


def agents_of(folder: str) -> list[str]:
    """Return the agents that the lock named when the folder was last linked."""
    receipt = _stored(folder)
    return (receipt.agents if receipt else None) or []


def keep_agents(folder: str, names: list[str]) -> None:
    """Note in the folder's receipt, if it has one, which agents it is linked into."""
    receipt = _stored(folder)
    if receipt and (receipt.agents or []) != names:
        _save(receipt.model_copy(update={"agents": names}))


def take_over_from_cache() -> None:
    """Move the receipts that 2.0.0 kept in the cache to the data folder, under the lock."""
    for home in filter(os.path.isdir, _cache_folders()):
        with suppress(OSError):
            for name in os.listdir(home):
                with suppress(OSError, SksError):
                    _take_over(os.path.join(home, name))
            os.rmdir(home)


def _take_over(cached_path: str) -> None:
    if receipt := _read_cached(cached_path):
        path = _path(receipt.folder)
        if not os.path.exists(path) or os.path.getmtime(path) < os.path.getmtime(cached_path):
            _save(receipt)
    os.remove(cached_path)


def _stored(folder: str) -> Receipt | None:
    with suppress(SksError):
        receipt = records.load(_path(folder), Receipt)
        if receipt.folder == folder:
            return receipt
    return None


def _save(receipt: Receipt) -> None:
    files.private_folder(_FOLDER)
    records.save(_path(receipt.folder), receipt)


def _path(folder: str) -> str:
    name = sha256(os.fsencode(folder)).hexdigest()[:32]
    return os.path.join(places.data_dir(), _FOLDER, f"{name}.json")


def _cache_folders() -> list[str]:
    usual = os.path.join(places.cache_dir(), _FOLDER)
    return list(dict.fromkeys([usual, *cache.readable(_FOLDER)]))


def _read_cached(path: str) -> Receipt | None:
    """Read 2.0.0's format: a CRC-32, and then the marshalled folder and hashes."""
    with suppress(SksError, EOFError, ValueError, TypeError):
        data = textfile.read_bytes(path, _MAX_CACHED_BYTES)
        checksum, body = data[:4], data[4:]
        if int.from_bytes(checksum) == crc32(body):
            folder, hashes = marshal.loads(body)
            return Receipt(folder=folder, files=hashes)
    return None
