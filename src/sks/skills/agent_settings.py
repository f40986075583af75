"""Reads agents' own settings files, and remembers which ones an answer depends on."""

import os
import tomllib
from typing import Any

from sks.base import cache, textfile
from sks.base.errors import SksError
from sks.formats import jsonc

_MAX_BYTES = 16 << 20


class AgentSettings:
    def __init__(self) -> None:
        self.stamps: dict[str, int] = {}
        """The stamp of each file or folder that was asked for, missing ones too."""

    def watch(self, path: str) -> None:
        try:
            self.stamps[path] = cache.settled_stamp(os.stat(path))
        except OSError:
            self.stamps[path] = cache.MISSING

    def values(self, path: str) -> dict[str, Any]:
        """Return what a JSON or TOML file says. A file that its agent can't read says nothing."""
        self.watch(path)
        try:
            text = textfile.read(path, _MAX_BYTES)
            return tomllib.loads(text) if path.endswith(".toml") else jsonc.loads(text)
        except (SksError, ValueError, RecursionError):
            return {}


def table_at(values: Any, *keys: str) -> dict[str, Any]:
    """Return the map at these keys, or an empty one if something else is there."""
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}


def list_at(values: Any, *keys: str) -> list[Any]:
    """Return the list at these keys. A single value counts as a list of one."""
    found = table_at(values, *keys[:-1]).get(keys[-1], [])
    return found if isinstance(found, list) else [found]
