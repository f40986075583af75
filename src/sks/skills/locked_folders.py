"""The little that a scan needs from the lock files.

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
    store, entries = app_paths.project_skills_dir(config.project), _read_entries(config.project)
    folders = _list_locked_folders(entries, store, config.project)
    return _count_missing([path for path in folders if _is_safe_path(path, config.project)], walk)


def count_not_installed_for_user(config: Config, walk: Walk) -> int:
    """Do the same for the user's lock file, which may have come from another machine."""
    path = os.path.join(app_paths.config_dir(), app_paths.LOCK_NAME)
    if config.explicit_paths or config.project_only or not walk.watch_settings_file(path):
        return 0
    folders = _list_locked_folders(
        _read_lock_file(path), app_paths.user_skills_dir(), app_paths.home()
    )
    return _count_missing([folder for folder in folders if "\0" not in folder], walk)


def _count_missing(folders: list[str], walk: Walk) -> int:
    for parent in sorted({os.path.dirname(folder) for folder in folders}.difference(walk.stamps)):
        walk.watch_settings_file(parent)
    return len([folder for folder in folders if not os.path.isdir(folder)])


def list_installed_files(folder: str) -> list[str]:
    """Return the files that the lock file lists for the skill in this folder."""
    store, name = os.path.split(folder)
    files = dict_at(_read_entries(os.path.dirname(store)), name, "files")
    return [os.path.normpath(os.path.join(folder, file)) for file in files]


def _read_entries(project: str) -> dict[str, Any]:
    path = os.path.join(project, app_paths.LOCK_NAME)
    return _read_lock_file(path) if resolves_inside(path, project) else {}


def _read_lock_file(path: str) -> dict[str, Any]:
    """A damaged lock file counts as empty. The commands that need it report the damage."""
    with suppress(SksError, ValueError, RecursionError):
        return dict_at(json.loads(textfile.read(path, _MAX_BYTES)), "skills")
    return {}


def _list_locked_folders(entries: dict[str, Any], store: str, top: str) -> list[str]:
    """A skill's folder is in `store` or, if it was imported, elsewhere below `top`."""
    folders = []
    for name in entries:
        stands_in = dict_at(entries, name).get("stands_in")
        parent = os.path.join(top, stands_in) if isinstance(stands_in, str) else store
        folders.append(os.path.normpath(os.path.join(parent, name)))
    return folders


def _is_safe_path(folder: str, project: str) -> bool:
    return is_inside(folder, project) and folder.removeprefix(project).isprintable()
