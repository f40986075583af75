"""Decides which local folders a project's lock file may copy skills from.

A cloned lock file could otherwise name a private folder as a source.
"""

import os
import re
from contextlib import suppress
from urllib.parse import unquote

from sks.base import app_paths, git, paths
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.base.text import to_nfc
from sks.changes.plan import Plan
from sks.config import trust
from sks.config.trust import Grant, TrustFile, list_project_keys, trust_file_path
from sks.install.npx import lock_files
from sks.install.skill_files import list_files_to_copy
from sks.install.source import fetch, parsing
from sks.install.source.parsing import Source
from sks.install.source.selecting import Candidate
from sks.install.state.store import Store
from sks.skills import bundle

_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def find_untrusted_sources(project: str) -> list[str]:
    """Return the outside folders that the project's lock files name, and that are not trusted."""
    locked = set()
    for entry in Store(project).load_lock().skills.values():
        try:
            folder = _resolve_if_outside_project(
                parsing.parse_source(entry.source, project), project
            )
        except SksError:
            continue  # `install` reports an invalid source
        if folder:
            locked.add(folder)
    for source in lock_files.list_project_sources(project):
        with suppress(SksError):
            locked.update(filter(None, [_resolve_if_outside_project(source, project)]))
    return sorted(locked.difference(trust.load_grant(project).sources))


def trust_source(plan: Plan, store: Store, source: Source) -> None:
    """Trust a source that the user adds to a project."""
    if store.project is None:
        return
    folder = (
        source.location if source.is_local else _resolve_if_outside_project(source, store.project)
    )
    if folder:
        add_grant(plan, store.project, Grant(sources=[folder]))


def require_trusted_source(store: Store, source: Source, commits: list[str | None]) -> None:
    """Raise unless the lock file may copy from this source. `commits` are the locked ones."""
    if store.project is None:
        return
    folder = _resolve_if_outside_project(source, store.project)
    if folder is None or folder in trust.load_grant(store.project).sources:
        return
    if not _is_shared_repository(source, folder, commits):
        message = Message(
            "The lock file names {folder}, which is outside the project. To allow it, run "
            "`sks trust`.",
            folder=folder,
        )
        raise SksError(message, "untrusted_path")


def exclude_untracked_files(store: Store, source: Source, candidate: Candidate) -> Candidate:
    """Exclude the untracked files of a source folder that only the lock file chose.

    A cloned project can put a `SKILL.md` next to private files, and list that folder as a source.
    """
    if not (store.project and source.is_local):
        return candidate
    if source.location in trust.load_grant(store.project).sources:
        return candidate
    _require_links_tracked(store.project, candidate)
    tracked = bundle.find_git_tracked_bundle_files(candidate.path) if candidate.is_folder else None
    if tracked is None:
        return candidate
    files = set(list_files_to_copy(candidate)) - candidate.linked
    untracked = {
        path
        for path in files
        if paths.relative_posix_path(path, candidate.install_path) not in tracked
    }
    return candidate._replace(ignored=candidate.ignored | untracked)


def _require_links_tracked(project: str, candidate: Candidate) -> None:
    """Raise unless git tracks the targets of all the skill's symlinks."""
    is_link_itself = os.path.realpath(candidate.install_path) != candidate.install_path
    followed = list(list_files_to_copy(candidate)) if is_link_itself else candidate.linked
    if not followed:
        return
    tracked = git.list_tracked_paths(app_paths.git_root(project) or project)
    for target in map(os.path.realpath, followed):
        if not is_inside(target, project) or to_nfc(target) not in tracked:
            raise SksError(
                Message(
                    "{name} has a symlink to {target}, which the project does not track. To copy "
                    "it anyway, use `sks add --local`.",
                    name=candidate.name,
                    target=target,
                ),
                "untrusted_path",
            )


def _resolve_if_outside_project(source: Source, project: str) -> str | None:
    """Return the real path of a local source that is outside the project, or None."""
    if source.is_local:
        folder = source.location
    elif source.location.lower().startswith("file://"):
        # git URL-decodes the whole address, and takes what follows the host as the path.
        address = unquote(source.location[len("file://") :])
        if "\0" in address:
            raise SksError(
                Message("{location} is not a path.", location=source.safe_location),
                "invalid_source",
            )
        _host, _, path = address.partition("/")
        folder = "/" + path
    else:
        return None
    real = os.path.realpath(folder)
    # A file:// URL always counts as outside: git tries `x.git` for `x`, and follows `.git` files.
    is_projects_own = source.is_local and (
        is_inside(real, project) or trust.is_in_same_repository(project, real)
    )
    return None if is_projects_own else real


def _is_shared_repository(source: Source, folder: str, commits: list[str | None]) -> bool:
    """Return whether the lock's author also had this repository, as on a team's file server.

    Knowing a full commit hash proves that. A repository in the home folder may still be private.
    """
    if source.is_local or is_inside(folder, os.path.realpath(app_paths.home())):
        return False
    commit = next(filter(None, commits), "")
    if not _FULL_COMMIT.fullmatch(commit):
        return False
    try:
        with fetch.open_checkout(source, commit) as checkout:
            return checkout.commit == commit
    except SksError:
        return False


def add_grant(plan: Plan, project: str, more: Grant) -> None:
    if more.all_paths():
        stored = plan.load(trust_file_path(), TrustFile)
        grant = stored.projects.setdefault(list_project_keys(project)[0], Grant())
        grant.paths = sorted({*grant.paths, *more.paths})
        grant.sources = sorted({*grant.sources, *more.sources})
        plan.save(trust_file_path(), stored)
