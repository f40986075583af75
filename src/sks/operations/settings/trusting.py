"""Finds what a project names outside itself, and records the user's consent to it."""

from sks.base import records
from sks.library import Library
from sks.operations.install import lock_trust
from sks.skills import trust
from sks.skills.trust import Grant
from sks.storage import writing


def pending(library: Library) -> Grant:
    """Return what the project names outside itself, and may not use yet."""
    sources = lock_trust.untrusted_sources(library.project)
    return Grant(paths=library.untrusted_paths(), sources=sources)


def give(project: str, grant: Grant) -> None:
    with writing.exclusively():
        trust.extend(project, grant)


def revoke(project: str, dry_run: bool = False) -> Grant:
    """Forget all that the project may use, and return it."""
    with writing.exclusively(dry_run):
        stored = records.load(trust.path(), trust.TrustFile)
        old = stored.projects.pop(project, None)
        if old is not None and not dry_run:
            records.save(trust.path(), stored)
    return old or Grant()
