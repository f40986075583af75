"""Records when `sks` itself last showed or ran a skill, whichever client asked.

Each name has an empty file in `loads` in the data folder, whose time of modification is the record.
`sks show` writes it, so this is on the lean path.
"""

import os
from zlib import crc32

from sks.base import cache, places
from sks.base.text import folded


def record(name: str) -> None:
    loads_folder = folder()
    path = _path_for(name, loads_folder)
    try:
        # `makedirs` gives the mode only to the last folder, and the data folder is private too.
        os.makedirs(os.path.dirname(loads_folder), 0o700, exist_ok=True)
        os.makedirs(loads_folder, 0o700, exist_ok=True)
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(path)
    except OSError:
        pass  # a read-only home must not stop the skill from loading


def last_load_time(name: str, loads_folder: str) -> float:
    """Return the time of the latest load of any skill with this name, or 0."""
    path = _path_for(name, loads_folder)
    return os.path.getmtime(path) if os.path.exists(path) else 0


def _path_for(name: str, loads_folder: str) -> str:
    return os.path.join(loads_folder, f"{crc32(folded(name).encode(errors='replace')):08x}")


def folder() -> str:
    """Return the folder. It is cached, as importing platformdirs takes longer than `show` does."""
    key = cache.key_for(places.home(), *map(os.environ.get, ["XDG_DATA_HOME", "LOCALAPPDATA"]))
    cache_name = cache.name_for(key)
    for cached_key, path in cache.saved("folders", cache_name):
        if cached_key == key:
            return str(path)
    path = os.path.join(places.data_dir(), "loads")
    cache.save_if_possible("folders", cache_name, (key, path))
    return path
