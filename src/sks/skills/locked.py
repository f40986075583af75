"""Tells which of the skills in a project's lock file are not there, as in a fresh clone."""

import json
import os
from contextlib import suppress
from typing import Any

from sks.base import places, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into
from sks.formats.values import table_at
from sks.skills.config import Config
from sks.skills.scan.walk import Walk

_MAX_BYTES = 64 << 20


def count_missing(config: Config, walk: Walk) -> int:
    """Return how many locked skills have no folder, and make the walk depend on what that takes."""
    if config.project is None or not config.has_lock:
        return 0
    walk.watch_settings_file(os.path.join(config.project, places.LOCK_NAME))
    folders = _folders(config.project)
    for parent in sorted({os.path.dirname(folder) for folder in folders}.difference(walk.stamps)):
        walk.watch_settings_file(parent)
    return len([folder for folder in folders if not os.path.isdir(folder)])


def installed_files(folder: str) -> list[str]:
    """Return the files that a store's lock has for the skill in this folder."""
    store, name = os.path.split(folder)
    files = table_at(_entries(os.path.dirname(store)), name, "files")
    return [os.path.normpath(os.path.join(folder, file)) for file in files]


def _entries(project: str) -> dict[str, Any]:
    """A damaged lock has no entries. The commands that need the lock report the damage."""
    path = os.path.join(project, places.LOCK_NAME)
    with suppress(SksError, ValueError, RecursionError):
        if leads_into(path, project):
            return table_at(json.loads(textfile.read(path, _MAX_BYTES)), "skills")
    return {}


def _folders(project: str) -> list[str]:
    """Return the folders that the project's lock says should hold skills."""
    named = [_folder(project, name, entry) for name, entry in _entries(project).items()]
    return [folder for folder in named if _is_plain_way(folder, project)]


def _folder(project: str, name: str, entry: object) -> str:
    """Return a skill's folder, which is in `.skills` unless the skill was imported."""
    stands_in = entry.get("stands_in") if isinstance(entry, dict) else None
    parent = stands_in if isinstance(stands_in, str) else places.local_skills(project)
    return os.path.normpath(os.path.join(project, parent, name))


def _is_plain_way(folder: str, project: str) -> bool:
    return is_inside(folder, project) and folder.removeprefix(project).isprintable()
