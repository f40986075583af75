"""Finds what a project names outside itself, and records the user's consent to it."""

import os
import re
from urllib.parse import unquote

from sks import files, places, trust
from sks.errors import SksError
from sks.library import Library
from sks.manage.shelf import Shelf
from sks.remote import git
from sks.remote import source as sources
from sks.remote.source import Source
from sks.skill import within
from sks.trust import Grant

_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def pending(library: Library) -> Grant:
    """Return what the project names outside itself, and may not use yet."""
    project = library.project
    locked = set()
    for entry in Shelf(project).lock().skills.values():
        try:
            locked.add(_outside_folder(sources.parse(entry.source, project), project))
        except SksError:
            continue  # `install` reports a source that makes no sense
    new_sources = locked.difference(trust.granted(project).sources)
    return Grant(paths=library.untrusted_paths(), sources=sorted(filter(None, new_sources)))


def give(project: str, grant: Grant) -> None:
    with files.writing():
        trust.extend(project, grant)


def note_link(shelf: Shelf, targets: list[str]) -> None:
    """Trust what the user links into a project. The caller holds the lock."""
    if project := shelf.project:
        outside = [target for target in targets if not within(target, project)]
        trust.extend(project, Grant(paths=outside))


def note_source(shelf: Shelf, source: Source) -> None:
    """Trust the source from which the user adds to a project."""
    if shelf.project and (folder := _outside_folder(source, shelf.project)):
        give(shelf.project, Grant(sources=[folder]))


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
        folder = "/" + unquote(source.location[len("file://") :]).partition("/")[2]
    else:
        return None
    real = os.path.realpath(folder)
    # In place of a missing `x`, git tries `x.git`; and a `.git` file may point anywhere.
    is_projects_own = source.is_local and within(real, project)
    return None if is_projects_own else real


def _is_shared_repository(source: Source, folder: str, commits: list[str | None]) -> bool:
    """Tell whether whoever wrote the lock had this repository too, as on a team's file server.

    Nobody else could know its commits. One in the home folder may hold private work all the same.
    """
    if source.is_local or within(folder, os.path.realpath(places.home())):
        return False
    commit = next(filter(None, commits), "")
    if not _FULL_COMMIT.fullmatch(commit):
        return False
    try:
        with git.fetched(source, commit) as checkout:
            return checkout.commit == commit
    except SksError:
        return False
