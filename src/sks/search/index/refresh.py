"""Brings an index up to date with the files, one process at a time."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from filelock import FileLock

from sks.base import cache, places
from sks.base.errors import SksError
from sks.base.progress import Progress
from sks.search.index import generation, store
from sks.search.index.snapshot import Snapshot
from sks.search.index.survey import Survey
from sks.skills.config import Config

UNUSED_SECONDS = 30 * 86400
_LOCK_SECONDS = 120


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
    key = store.index_key(config)

    def update(index_folder: str | None) -> Refreshed:
        old = None if rebuild else store.open_newest(key, previous)
        with suppress(cache.DamagedError):
            if old and is_good_enough(old):
                return Refreshed(old, did_the_work=False)
            return Refreshed(_updated(config, progress, old, index_folder), did_the_work=True)
        return Refreshed(_updated(config, progress, None, index_folder), did_the_work=True)

    cause = "no cache folder can be written"
    index_folder = cache.writable("indexes", cache.name_for(key))
    if index_folder:
        try:
            with FileLock(os.path.join(index_folder, "lock"), timeout=_LOCK_SECONDS):
                refreshed = update(index_folder)
            _remove_unused(os.path.dirname(index_folder))
            return refreshed
        except OSError as error:
            cause = str(error)
    if must_save:
        message = f"Can't write the index in {index_folder or places.cache_dir()}: {cause}."
        raise SksError(message, "write_failed")
    return update(None)


def _updated(
    config: Config, progress: Progress, old: Snapshot | None, index_folder: str | None
) -> Snapshot:
    if index_folder is None:
        return generation.in_memory(Survey(config, old, progress))
    if old and old.folder and os.path.dirname(old.folder) == index_folder:
        own_writes, now = cache.last_write(), time.time()
        if old.is_unchanged(thorough=True):
            old.state.own_writes, old.state.checked_at, old.state.files_read = own_writes, now, 0
            old.state.save(index_folder)
            return old
    return generation.write(Survey(config, old, progress), index_folder)


def _remove_unused(indexes: str) -> None:
    for entry in os.scandir(indexes):
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(entry.path)
