"""Gives, lists and takes back the user's consent to what a project names outside itself."""

from typing import NamedTuple

from sks.base.prose import count
from sks.library import Library
from sks.operations.install import lock_trust
from sks.skills import trust
from sks.skills.trust import Grant
from sks.storage.plan import Plan, Question


class Trusted(NamedTuple):
    project: str
    trusted: list[str]
    """What the project may use now, and could not before."""


class Revoked(NamedTuple):
    project: str
    revoked: list[str]


class TrustedProject(NamedTuple):
    project: str
    paths: list[str]


def give_trust(plan: Plan, library: Library) -> Trusted:
    """Let the project use all that it names outside itself."""
    paths, sources = library.untrusted_paths(), lock_trust.untrusted_sources(library.project)
    wanted = Grant(paths=paths, sources=sources)
    if wanted.everything():
        effects = [f"  {path} would be scanned, and its skills served to agents" for path in paths]
        effects += [f"  {path} would have its skills copied into the project" for path in sources]
        number = count(len(wanted.everything()), "path")
        plan.ask(Question(f"Let {library.project} use {number} outside itself?", warnings=effects))
        trust.extend(plan, library.project, wanted)
    return Trusted(library.project, wanted.everything())


def revoke_trust(plan: Plan, library: Library) -> Revoked:
    """Forget all that the project may use, and return it."""
    stored = plan.load(trust.path(), trust.TrustFile)
    old = stored.projects.pop(library.project, Grant())
    plan.save(trust.path(), stored)
    return Revoked(library.project, old.everything())


def trusted_projects() -> list[TrustedProject]:
    """Return what each project may use, in the order of the projects' paths."""
    grants = trust.projects()
    return [TrustedProject(project, grants[project].everything()) for project in sorted(grants)]
