"""Calls the operations that change a library, for tests in which no command line is the point."""

import json

from sks import Library, agents
from sks.author.remove import remove_selection
from sks.author.restore import restore_from_trash as restore_named
from sks.author.selection import SkillSelection
from sks.base.errors import SksError
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.install.add import Selection
from sks.install.add import add_skills as add_source
from sks.install.installer import InstallOptions
from sks.install.update import update_skills as update_skills
from sks.servers.server_list import restore_server
from sks.setup import adopt as adopting
from support import commit, skill


def approve_like_yes_flag(question):
    if question.needs_person:
        raise SksError("Nobody can answer.", "confirmation_required")


AGREED = Consent(approve_like_yes_flag)
DRY_RUN = Consent(dry_run=True)
UNASKED = InstallOptions(AGREED)


def do(operation, *arguments, dry_run=False, **options):
    """Carry an operation out, with consent to whatever it asks."""
    return execute(DRY_RUN if dry_run else AGREED, operation, *arguments, **options)


def connect(way, agent, project):
    return do(way, agents.get_by_name(agent), project)


def add(source, *, agents=(), local=False, options=UNASKED, may_fail=False):
    summary = add_source(Library(), str(source), Selection(agents=agents, local=local), options)
    assert may_fail or not summary.failures, summary
    return summary


def update(*names, force=False, may_fail=False):
    summary = update_skills(Library(), names, UNASKED._replace(force=force))
    assert may_fail or not summary.failures, summary
    return summary


def statuses(summary):
    return [outcome.status for outcome in summary.outcomes]


def remove(reference):
    return do(remove_selection, Library(), SkillSelection([str(reference)])).skills[0]


def restore(reference, force=False):
    return do(restore_named, Library(notify=print), reference, force, restore_server=restore_server)


def adopt(*names, agent=None, undo=False, keep=()):
    return do(
        adopting.plan_name_only_overrides,
        Library(),
        adopting.AdoptRequest(names, agent, keep, undo),
    )


def lock_of(own):
    return json.loads((own.parent / "skillscripts.lock").read_text())


def change(repo):
    """Commit a second version of `alpha` to the repository of the `repo` fixture."""
    skill("alpha", "Second version", root=repo / "skills", folder="other-folder", body="Two\n")
    return commit(repo)
