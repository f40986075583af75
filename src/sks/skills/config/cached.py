"""Caches what the settings come to, so that a search needs no parser and no table of agents."""

from __future__ import annotations

import os

from sks.base import cache, places
from sks.base.errors import SksError, UsageError
from sks.skills.skill import Root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read(path: str, is_global: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the values that the file sets, and the warnings about it."""
    key = cache.key_for(is_global, path, places.home())
    name = cache.name_for(key)
    for cached_key, data, values, warnings in cache.saved("configs", name):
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


def agent_roots(start: str | None, project: str | None) -> list[Root]:
    """Return the agents' skill folders that exist."""
    key = cache.key_for(start, project, places.home())
    name = cache.name_for(key)
    for cached_key, rows, conditions in cache.saved("roots", name):
        if cached_key == key and _still_hold(*conditions):
            return [Root(*row) for row in rows]

    from sks.skills.agent_roots import discover

    found = discover(start, project)
    variables = {variable: os.environ.get(variable) for variable in found.variables}
    rows = [(root.path, root.scope, root.owner, root.plugin) for root in found.roots]
    conditions = (variables, found.present, found.missing, found.stamps)
    cache.save_if_possible("roots", name, (key, rows, conditions))
    return found.roots


def _still_hold(
    variables: dict[str, str | None], present: list[str], missing: list[str], stamps: dict[str, int]
) -> bool:
    # os.access is several times as quick as os.path.exists, which raises for each missing path.
    return (
        all(os.access(path, os.F_OK) for path in present)
        and not any(os.access(path, os.F_OK) for path in missing)
        and cache.still_hold(variables, stamps)
    )


def _has_bytes(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
