"""Gives, lists and takes back the user's consent to what a project names outside itself."""

from collections.abc import Callable
from typing import NamedTuple

from sks.base import records
from sks.library import Library
from sks.operations.install import lock_trust
from sks.skills import trust
from sks.skills.trust import Grant
from sks.storage import writing


class Trusted(NamedTuple):
    project: str
    grant: Grant
    """What the project may use now, and could not before."""

    def record(self) -> dict[str, object]:
        return {"project": self.project, "trusted": self.grant.everything()}


class Revoked(NamedTuple):
    project: str
    paths: list[str]

    def record(self) -> dict[str, object]:
        return {"project": self.project, "revoked": self.paths}


class TrustedProject(NamedTuple):
    project: str
    paths: list[str]

    def record(self) -> dict[str, object]:
        return {"project": self.project, "paths": self.paths}


def give(library: Library, consent: Callable[[Grant], None], *, dry_run: bool = False) -> Trusted:
    """Let the project use all that it names outside itself.

    `consent` is shown what would be trusted, and raises to refuse. It is not called in a dry run,
    or when nothing needs trust.
    """
    sources = lock_trust.untrusted_sources(library.project)
    wanted = Grant(paths=library.untrusted_paths(), sources=sources)
    if wanted.everything() and not dry_run:
        consent(wanted)
        with writing.exclusively():
            trust.extend(library.project, wanted)
    return Trusted(library.project, wanted)


def revoke(library: Library, *, dry_run: bool = False) -> Revoked:
    """Forget all that the project may use, and return it."""
    with writing.exclusively(dry_run):
        stored = records.load(trust.path(), trust.TrustFile)
        old = stored.projects.pop(library.project, None)
        if old is None:
            return Revoked(library.project, paths=[])
        if not dry_run:
            records.save(trust.path(), stored)
    return Revoked(library.project, old.everything())


def trusted_projects() -> list[TrustedProject]:
    """Return what each project may use, in the order of the projects' paths."""
    grants = trust.projects()
    return [TrustedProject(project, grants[project].everything()) for project in sorted(grants)]
