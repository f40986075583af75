"""Suggests scan paths when the configured ones contain no skill."""

import os
from collections.abc import Iterator
from itertools import islice

from sks.base.errors import SksError
from sks.base.message import Message, join
from sks.base.platforms import is_symlink
from sks.config.settings import Config
from sks.skills.scan import ignore, read
from sks.skills.skill import is_markdown, is_skill_md

_MAX_FILES = 20_000
_MAX_FOLDERS_SHOWN = 10


def no_skills_error(config: Config) -> SksError:
    """Return the error for a strict run that found no skill."""
    message = Message("No skill was found, so nothing was checked.")
    folders = _find_folders_with_skills(config)
    if folders:
        hint = Message("These folders seem to have skills, so consider adding them to scan_paths:")
        message = join([message, hint])
    return SksError(message, "no_skills", folders[:_MAX_FOLDERS_SHOWN])


def _find_folders_with_skills(config: Config) -> list[str]:
    if config.project is None:
        return []
    folders = set()
    for path in islice(_walk_files(config.project), _MAX_FILES):
        folder = os.path.dirname(path)
        if is_skill_md(path):
            folders.add(folder if folder == config.project else os.path.dirname(folder))
        elif not is_markdown(path) and read.read_skill_file(path, config.max_file_size).header:
            folders.add(folder)
    return sorted(os.path.relpath(folder, config.project) for folder in folders)


def _walk_files(top: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        if folder != top and ignore.is_dependency_folder(folder, names + subfolders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not ignore.is_skipped_name(name))
        for name in names:
            path = os.path.join(folder, name)
            if os.path.isfile(path) and not is_symlink(path):
                yield path
