"""Calls the operations that change a library, for tests in which no command line is the point."""

import json

from sks import Library
from sks.operations.author.remove import remove_named
from sks.operations.author.restore import restore as restore_named
from sks.operations.connect import adopt as adopting
from sks.operations.install.add import Selection
from sks.operations.install.add import add as add_source
from sks.operations.install.installer import Options
from sks.operations.install.update import update as update_skills
from support import commit, skill


def agree(*_):
    pass


UNASKED = Options(approve=agree)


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
    return remove_named(Library(), str(reference), agree)


def restore(reference, force=False):
    return restore_named(reference, print, force)


def adopt(*names, agent=None, undo=False, keep=()):
    request = adopting.Request(names, agent, keep, undo)
    return adopting.adopt(Library(), request, show=agree, confirm=agree)


def lock_of(own):
    return json.loads((own.parent / "skillscripts.lock").read_text())


def change(repo):
    """Commit a second version of `alpha` to the repository of the `repo` fixture."""
    skill("alpha", "Second version", root=repo / "skills", folder="other-folder", body="Two\n")
    return commit(repo)
