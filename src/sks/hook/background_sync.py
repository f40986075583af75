"""Syncs the index in a separate process, which outlives the hook that started it."""

import os
import subprocess
import sys
from contextlib import suppress

from sks.base import cache, programs
from sks.library import Library

WAIT_SECONDS = 2.0


def start_and_wait_briefly(folder: str) -> None:
    """Sync the library that agents see from a folder, without using the network."""
    process = programs.start_detached(
        [sys.executable, "-P", "-m", __name__, folder],  # -P: import nothing from the project
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
    )
    with suppress(subprocess.TimeoutExpired):
        process.wait(WAIT_SECONDS)


def _sync_unless_running(folder: str) -> None:
    from filelock import FileLock, Timeout

    from sks.search.index.opening import index_folder_name, index_key

    library = Library(folder, for_agent=True)
    name = index_folder_name(index_key(library.config()))
    index_folder = cache.ensure_writable_folder("indexes", name)
    if index_folder is None:
        return
    with suppress(Timeout), FileLock(os.path.join(index_folder, "background.lock"), timeout=0):
        library.sync()


if __name__ == "__main__":
    _sync_unless_running(sys.argv[1])
