"""Holds the terms of newly read skills until their shard is written."""

import os
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from threading import Lock

from sks.search.index.analyse import PackedTerms

_MAX_BYTES_IN_MEMORY = 16 << 20  # about 8,000 skills


class TermsSpool:
    """Past a size, it moves from memory to a temporary file in `folder`, if there is one."""

    def __init__(self, folder: str | None) -> None:
        self._file = SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY if folder else 0, dir=folder)  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = Lock()

    def add(self, path: str, terms: PackedTerms) -> None:
        offset = self._file.seek(0, os.SEEK_END)
        self._places[path] = offset, self._file.write(terms)

    def read(self, paths: Iterable[str]) -> dict[str, PackedTerms]:
        """Return the terms of those paths that were added. Several threads may call this."""
        found = {}
        with self._lock:
            for path in filter(self._places.__contains__, paths):
                offset, size = self._places[path]
                self._file.seek(offset)
                found[path] = self._file.read(size)
        return found

    def close(self) -> None:
        self._file.close()
