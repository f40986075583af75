"""`sks trust`: grants, lists and revokes a project's access to outside paths."""

from typing import NamedTuple

from sks.base.text import pluralize
from sks.changes.consent import Question
from sks.changes.plan import Plan
from sks.config import trust
from sks.config.trust import Grant
from sks.install import lock_trust
from sks.library import Library


class TrustResult(NamedTuple):
    project: str
    trusted: list[str]
    """The newly allowed paths."""


class RevokeResult(NamedTuple):
    project: str
    revoked: list[str]


class TrustedProject(NamedTuple):
    project: str
    paths: list[str]


def grant_trust(plan: Plan, library: Library) -> TrustResult:
    """Allow the project to use all the outside paths that it refers to."""
    paths, sources = (
        library.list_untrusted_paths(),
        lock_trust.find_untrusted_sources(library.project),
    )
    wanted = Grant(paths=paths, sources=sources)
    if wanted.all_paths():
        effects = [f"  {path} would be scanned, and its skills served to agents" for path in paths]
        effects += [f"  {path} would have its skills copied into the project" for path in sources]
        number = pluralize(len(wanted.all_paths()), "path")
        plan.require_consent(
            Question(
                f"Allow {library.project} to use {number} outside the project?", warnings=effects
            )
        )
        lock_trust.add_grant(plan, library.project, wanted)
    return TrustResult(library.project, wanted.all_paths())


def revoke_trust(plan: Plan, library: Library) -> RevokeResult:
    """Remove and return all of the project's trusted paths."""
    stored = plan.load(trust.trust_file_path(), trust.TrustFile)
    old = trust.merge_grants(
        [stored.projects.pop(key, Grant()) for key in trust.list_project_keys(library.project)]
    )
    plan.save(trust.trust_file_path(), stored)
    return RevokeResult(library.project, old.all_paths())


def list_trusted_projects() -> list[TrustedProject]:
    grants = trust.load_grants()
    return [TrustedProject(project, grants[project].all_paths()) for project in sorted(grants)]
