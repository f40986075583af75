"""Decides from which folders on this machine a project's lock may copy skills."""

import os
import re
from urllib.parse import unquote

from sks.base import places
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.operations.install import git, sources
from sks.operations.install.sources import Source
from sks.skills import trust
from sks.skills.trust import Grant
from sks.storage import writing
from sks.storage.shelf import Shelf

_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def untrusted_sources(project: str) -> list[str]:
    """Return the outside folders that the project's lock names, and may not use yet."""
    locked = set()
    for entry in Shelf(project).lock().skills.values():
        try:
            folder = _outside_folder(sources.parse(entry.source, project), project)
        except SksError:
            continue  # `install` reports a source that makes no sense
        if folder:
            locked.add(folder)
    return sorted(locked.difference(trust.granted(project).sources))


def note_source(shelf: Shelf, source: Source) -> None:
    """Trust the source from which the user adds to a project."""
    if shelf.project is None:
        return
    if folder := _outside_folder(source, shelf.project):
        with writing.exclusively():
            trust.extend(shelf.project, Grant(sources=[folder]))


def require_for_source(shelf: Shelf, source: Source, commits: list[str | None]) -> None:
    """Raise unless the lock may copy from this source. `commits` are those that it records."""
    if shelf.project is None:
        return
    folder = _outside_folder(source, shelf.project)
    if folder is None or folder in trust.granted(shelf.project).sources:
        return
    if not _is_shared_repository(source, folder, commits):
        message = f"The lock names {folder}, which is outside the project. See `sks trust`."
        raise SksError(message, "untrusted_path")


def _outside_folder(source: Source, project: str) -> str | None:
    """Return the real folder of a source that is on this machine, but not in the project."""
    if source.is_local:
        folder = source.location
    elif source.location.lower().startswith("file://"):
        # git decodes the whole address, and takes what follows the host as the path.
        address = unquote(source.location[len("file://") :])
        _host, _, path = address.partition("/")
        folder = "/" + path
    else:
        return None
    real = os.path.realpath(folder)
    # In place of a missing `x`, git tries `x.git`; and a `.git` file may point anywhere.
    is_projects_own = source.is_local and is_inside(real, project)
    return None if is_projects_own else real


def _is_shared_repository(source: Source, folder: str, commits: list[str | None]) -> bool:
    """Tell whether whoever wrote the lock had this repository too, as on a team's file server.

    Nobody else could know its commits. One in the home folder may hold private work all the same.
    """
    if source.is_local or is_inside(folder, os.path.realpath(places.home())):
        return False
    commit = next(filter(None, commits), "")
    if not _FULL_COMMIT.fullmatch(commit):
        return False
    try:
        with git.fetched(source, commit) as checkout:
            return checkout.commit == commit
    except SksError:
        return False
