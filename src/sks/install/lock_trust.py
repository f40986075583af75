"""Decides from which folders on this machine a project's lock may copy skills."""

import os
import re
from contextlib import suppress
from urllib.parse import unquote

from sks.base import git, paths, places
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.text import composed
from sks.install import fetch, npx_lock, sources
from sks.install.skill_files import files_to_copy
from sks.install.sources import Source
from sks.skills import bundle, trust
from sks.skills.source.choosing import Candidate
from sks.skills.trust import Grant
from sks.storage.plan import Plan
from sks.storage.store import Store

_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def untrusted_sources(project: str) -> list[str]:
    """Return the outside folders that the project's locks name, and may not use yet."""
    locked = set()
    for entry in Store(project).lock().skills.values():
        try:
            folder = _outside_folder(sources.parse(entry.source, project), project)
        except SksError:
            continue  # `install` reports a source that makes no sense
        if folder:
            locked.add(folder)
    for source in npx_lock.project_sources(project):
        with suppress(SksError):
            locked.update(filter(None, [_outside_folder(source, project)]))
    return sorted(locked.difference(trust.granted(project).sources))


def note_source(plan: Plan, store: Store, source: Source) -> None:
    """Trust the source from which the user adds to a project."""
    if store.project is None:
        return
    folder = source.location if source.is_local else _outside_folder(source, store.project)
    if folder:
        trust.extend(plan, store.project, Grant(sources=[folder]))


def require_for_source(store: Store, source: Source, commits: list[str | None]) -> None:
    """Raise unless the lock may copy from this source. `commits` are those that it records."""
    if store.project is None:
        return
    folder = _outside_folder(source, store.project)
    if folder is None or folder in trust.granted(store.project).sources:
        return
    if not _is_shared_repository(source, folder, commits):
        message = f"The lock names {folder}, which is outside the project. See `sks trust`."
        raise SksError(message, "untrusted_path")


def narrowed(store: Store, source: Source, candidate: Candidate) -> Candidate:
    """Return the candidate less the user's private files, if only a lock names its folder.

    A clone can put a `SKILL.md` into any of its own folders, and then name that as a source.
    """
    if not (store.project and source.is_local):
        return candidate
    if source.location in trust.granted(store.project).sources:
        return candidate
    _require_links_tracked(store.project, candidate)
    tracked = bundle.tracked_beside(candidate.path) if candidate.is_folder else None
    if tracked is None:
        return candidate
    files = set(files_to_copy(candidate)) - candidate.linked
    untracked = {path for path in files if paths.relative(path, candidate.unit) not in tracked}
    return candidate._replace(ignored=candidate.ignored | untracked)


def _require_links_tracked(project: str, candidate: Candidate) -> None:
    """Raise unless all that the skill's links bring came with the clone."""
    is_link_itself = os.path.realpath(candidate.unit) != candidate.unit
    followed = list(files_to_copy(candidate)) if is_link_itself else candidate.linked
    if not followed:
        return
    tracked = git.tracked(places.git_root(project) or project)
    for target in map(os.path.realpath, followed):
        if not is_inside(target, project) or composed(target) not in tracked:
            message = f"{candidate.name} links to {target}, which is not tracked in the project."
            raise SksError(f"{message} `sks add --local` copies it.", "untrusted_path")


def _outside_folder(source: Source, project: str) -> str | None:
    """Return the real folder of a source that is on this machine, but not in the project."""
    if source.is_local:
        folder = source.location
    elif source.location.lower().startswith("file://"):
        # git decodes the whole address, and takes what follows the host as the path.
        address = unquote(source.location[len("file://") :])
        if "\0" in address:
            raise SksError(f"{source.public} is not a path.", "invalid_source")
        _host, _, path = address.partition("/")
        folder = "/" + path
    else:
        return None
    real = os.path.realpath(folder)
    # In place of a missing `x`, git tries `x.git`; and a `.git` file may point anywhere.
    is_projects_own = source.is_local and (
        is_inside(real, project) or trust.came_with(project, real)
    )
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
        with fetch.fetched(source, commit) as checkout:
            return checkout.commit == commit
    except SksError:
        return False
