"""Reads a config file through a cache, so that a search need not import a YAML parser."""

from __future__ import annotations

import os

from sks.base import cache, places
from sks.base.errors import SksError, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read(path: str, is_global: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the values that the file sets, and the warnings about it."""
    key = cache.key_for(is_global, path, places.home())
    name = cache.name_for(key)
    for cached in cache.readable("configs", name):
        try:
            cached_key, data, values, warnings = cache.load(cached)
        except cache.DamagedError:
            continue
        if cached_key == key and _has_bytes(path, data):
            return values, warnings

    from sks.base import textfile
    from sks.skills.config import schema

    try:
        data = textfile.read_bytes(path)
    except SksError as error:
        raise UsageError(str(error), "invalid_config") from error
    values, warnings = schema.parse(textfile.decode(data), path, trusted=is_global)
    cache.save_if_possible("configs", name, (key, data, values, warnings))
    return values, warnings


def _has_bytes(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
