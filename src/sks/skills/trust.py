"""`trust.json`: what the user has let each project reach outside itself."""

import os
from typing import TYPE_CHECKING

from sks.base import places, records
from sks.base.paths import is_inside
from sks.base.records import Record, Versioned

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


def granted(project: str) -> Grant:
    return projects().get(project, Grant())


def extend(plan: "Plan", project: str, more: Grant) -> None:
    """Add to what the project may use."""
    if more.everything():
        stored = plan.load(path(), TrustFile)
        grant = stored.projects.setdefault(project, Grant())
        grant.paths = sorted({*grant.paths, *more.paths})
        grant.sources = sorted({*grant.sources, *more.sources})
        plan.save(path(), stored)
