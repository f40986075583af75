"""Records when sks itself last showed or ran a skill, for any client.

Each name has an empty file in the data folder's `loads`, whose mtime is the record. `sks show`
writes it, so the fast path imports this.
"""

import os
from zlib import crc32

from sks.base import app_paths, cache
from sks.base.text import fold_case


def record_load(name: str) -> None:
    loads_folder = loads_dir()
    path = _get_marker_path(name, loads_folder)
    try:
        # `makedirs` gives the mode only to the last folder, and the data folder is private too.
        os.makedirs(os.path.dirname(loads_folder), 0o700, exist_ok=True)
        os.makedirs(loads_folder, 0o700, exist_ok=True)
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(path)
    except OSError:
        pass  # a read-only home must not stop the skill from loading


def read_last_load_time(name: str, loads_folder: str) -> float:
    """Return the time of the latest load of any skill with this name, or 0."""
    path = _get_marker_path(name, loads_folder)
    return os.path.getmtime(path) if os.path.exists(path) else 0


def _get_marker_path(name: str, loads_folder: str) -> str:
    return os.path.join(loads_folder, f"{crc32(fold_case(name).encode(errors='replace')):08x}")


def loads_dir() -> str:
    """The result is cached, because importing platformdirs takes longer than `sks show`."""
    key = cache.make_key(app_paths.home(), *map(os.environ.get, ["XDG_DATA_HOME", "LOCALAPPDATA"]))
    cache_name = cache.hash_key_to_file_name(key)
    for cached_key, path in cache.load_candidates("folders", cache_name):
        if cached_key == key:
            return str(path)
    path = os.path.join(app_paths.data_dir(), "loads")
    cache.try_save("folders", cache_name, (key, path))
    return path
