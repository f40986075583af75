"""Decides from which folders on this machine a project's lock may copy skills."""

import os
import re
from contextlib import suppress
from urllib.parse import unquote

from sks.base import git, paths, places
from sks.base.errors import SksError
from sks.base.names import composed
from sks.base.paths import is_inside
from sks.operations.install import fetch, sources, vet
from sks.operations.install.importing import npx_lock
from sks.operations.install.sources import Source
from sks.skills import bundle, trust
from sks.skills.source.offer import Offer
from sks.skills.trust import Grant
from sks.storage.plan import Plan
from sks.storage.shelf import Shelf

_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def untrusted_sources(project: str) -> list[str]:
    """Return the outside folders that the project's locks name, and may not use yet."""
    locked = set()
    for entry in Shelf(project).lock().skills.values():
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


def note_source(plan: Plan, shelf: Shelf, source: Source) -> None:
    """Trust the source from which the user adds to a project."""
    if shelf.project is None:
        return
    folder = source.location if source.is_local else _outside_folder(source, shelf.project)
    if folder:
        trust.extend(plan, shelf.project, Grant(sources=[folder]))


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


def narrowed(shelf: Shelf, source: Source, offer: Offer) -> Offer:
    """Return the offer less the user's private files, if only a lock names its folder.

    A clone can put a `SKILL.md` into any of its own folders, and then name that as a source.
    """
    if not (shelf.project and source.is_local):
        return offer
    if source.location in trust.granted(shelf.project).sources:
        return offer
    _require_links_tracked(shelf.project, offer)
    tracked = bundle.tracked_beside(offer.path) if offer.is_folder else None
    if tracked is None:
        return offer
    files = set(vet.files_to_copy(offer)) - offer.linked
    untracked = {path for path in files if paths.relative(path, offer.unit) not in tracked}
    return offer._replace(ignored=offer.ignored | untracked)


def _require_links_tracked(project: str, offer: Offer) -> None:
    """Raise unless all that the skill's links bring came with the clone."""
    is_link_itself = os.path.realpath(offer.unit) != offer.unit
    followed = list(vet.files_to_copy(offer)) if is_link_itself else offer.linked
    if not followed:
        return
    tracked = git.tracked(places.git_root(project) or project)
    for target in map(os.path.realpath, followed):
        if not is_inside(target, project) or composed(target) not in tracked:
            message = f"{offer.name} links to {target}, which is not tracked in the project."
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
        with fetch.fetched(source, commit) as checkout:
            return checkout.commit == commit
    except SksError:
        return False
