"""The little that a scan needs from a project's lock file.

`install/state/lockfile.py` owns the format.
"""

import json
import os
from contextlib import suppress
from typing import Any

from sks.base import app_paths, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, resolves_inside
from sks.config.settings import Config
from sks.formats.values import dict_at
from sks.skills.scan.walk import Walk

_MAX_BYTES = 64 << 20


def count_not_installed(config: Config, walk: Walk) -> int:
    """Count the locked skills that have no folder, as in a fresh clone, and watch those paths."""
    if config.project is None or not config.has_lock_file:
        return 0
    walk.watch_settings_file(os.path.join(config.project, app_paths.LOCK_NAME))
    folders = _list_locked_folders(config.project)
    for parent in sorted({os.path.dirname(folder) for folder in folders}.difference(walk.stamps)):
        walk.watch_settings_file(parent)
    return len([folder for folder in folders if not os.path.isdir(folder)])


def list_installed_files(folder: str) -> list[str]:
    """Return the files that the lock file lists for the skill in this folder."""
    store, name = os.path.split(folder)
    files = dict_at(_read_entries(os.path.dirname(store)), name, "files")
    return [os.path.normpath(os.path.join(folder, file)) for file in files]


def _read_entries(project: str) -> dict[str, Any]:
    """A damaged lock file counts as empty. The commands that need it report the damage."""
    path = os.path.join(project, app_paths.LOCK_NAME)
    with suppress(SksError, ValueError, RecursionError):
        if resolves_inside(path, project):
            return dict_at(json.loads(textfile.read(path, _MAX_BYTES)), "skills")
    return {}


def _list_locked_folders(project: str) -> list[str]:
    named = [
        _get_entry_folder(project, name, entry) for name, entry in _read_entries(project).items()
    ]
    return [folder for folder in named if _is_safe_path(folder, project)]


def _get_entry_folder(project: str, name: str, entry: object) -> str:
    """Return a skill's folder, which is in `.skills` unless the skill was imported."""
    stands_in = entry.get("stands_in") if isinstance(entry, dict) else None
    parent = stands_in if isinstance(stands_in, str) else app_paths.project_skills_dir(project)
    return os.path.normpath(os.path.join(project, parent, name))


def _is_safe_path(folder: str, project: str) -> bool:
    return is_inside(folder, project) and folder.removeprefix(project).isprintable()
