"""`trust.json`: what the user has let each project reach outside itself."""

import os
from typing import TYPE_CHECKING

from sks.base import places, records
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.records import Record, Versioned
from sks.base.text import composed

if TYPE_CHECKING:
    from sks.storage.plan import Plan


class Grant(Record):
    """What one project may use. Every path is real, so a changed link needs consent again."""

    paths: list[str] = []
    """Files and folders that it may scan, with all that is in them."""
    sources: list[str] = []
    """Folders and repositories from which its lock file may copy skills."""

    def covers(self, real_path: str) -> bool:
        return any(is_inside(real_path, path) for path in self.paths)

    def everything(self) -> list[str]:
        return sorted({*self.paths, *self.sources})


class TrustFile(Versioned):
    projects: dict[str, Grant] = {}


def path() -> str:
    return os.path.join(places.data_dir(), "trust.json")


def projects() -> dict[str, Grant]:
    return records.load(path(), TrustFile).projects


def keys_of(project: str) -> list[str]:
    """Return the paths under which the project's trust may stand. Worktrees share the first."""
    return list(dict.fromkeys([places.in_main_worktree(project), project]))


def granted(project: str) -> Grant:
    stored = projects()
    return joined([stored[key] for key in keys_of(project) if key in stored])


def joined(grants: list[Grant]) -> Grant:
    return Grant(
        paths=[path for grant in grants for path in grant.paths],
        sources=[source for grant in grants for source in grant.sources],
    )


def came_with(project: str, real_path: str) -> bool:
    """Tell whether one repository tracks both, so that the path needs no trust."""
    return composed(real_path) in tracked_with(project)


def tracked_with(project: str) -> set[str]:
    """Return what the repository around a project tracks, if it tracks the project too."""
    top = places.git_root(project)
    if top is None or top == project:
        return set()
    from sks.base import git

    try:
        tracked = git.tracked(top)
    except SksError:
        return set()
    if composed(project) not in tracked:
        return set()
    return {path for path in tracked if is_inside(path, top)}


def extend(plan: "Plan", project: str, more: Grant) -> None:
    """Add to what the project may use."""
    if more.everything():
        stored = plan.load(path(), TrustFile)
        grant = stored.projects.setdefault(keys_of(project)[0], Grant())
        grant.paths = sorted({*grant.paths, *more.paths})
        grant.sources = sorted({*grant.sources, *more.sources})
        plan.save(path(), stored)
