"""Says where a project's skills seem to be, when its scan paths hold none."""

import os
from collections.abc import Iterator
from itertools import islice

from sks.base.errors import SksError
from sks.skills.config import Config
from sks.skills.scan import ignore, read
from sks.skills.skill import is_markdown, is_skill_md

_MAX_FILES = 20_000
_MAX_FOLDERS_NAMED = 10


def nothing_found(config: Config) -> SksError:
    """Return the failure of a strict run that had no skill to look at."""
    message = "No skill was found, so nothing was checked."
    folders = _likely_folders(config)
    if folders:
        message += " Skills seem to be in these folders, which scan_paths could name:"
    return SksError(message, "no_skills", folders[:_MAX_FOLDERS_NAMED])


def _likely_folders(config: Config) -> list[str]:
    if config.project is None:
        return []
    folders = set()
    for path in islice(_files_below(config.project), _MAX_FILES):
        folder = os.path.dirname(path)
        if is_skill_md(path):
            folders.add(folder if folder == config.project else os.path.dirname(folder))
        elif not is_markdown(path) and read.read(path, config.max_file_size).header:
            folders.add(folder)
    return sorted(os.path.relpath(folder, config.project) for folder in folders)


def _files_below(top: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        if folder != top and ignore.pruned_by_content(folder, names + subfolders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not ignore.pruned_by_name(name))
        for name in names:
            path = os.path.join(folder, name)
            if os.path.isfile(path) and not os.path.islink(path):
                yield path
