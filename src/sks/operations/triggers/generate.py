"""Has a model write triggers for the skills that have none."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from sks.library import Library
from sks.operations.triggers import models, selection
from sks.operations.triggers.batches import Batches
from sks.operations.triggers.store import Store, projects_if_readable
from sks.skills.skill import Skill


class Options(NamedTuple):
    local: bool = False
    """Whether to write for the project's own skills only, and into the project's file."""
    force: bool = False
    """Whether to write for skills that have triggers too."""
    agent: str | None = None
    model: str | None = None
    api_base: str | None = None


class Left(NamedTuple):
    """A skill that got no new triggers."""

    name: str
    reason: str


class Generated(NamedTuple):
    """What a run did or, before it and in a dry run, would do."""

    names: list[str]
    destination: str | None
    """Where the skills are sent, if there are any."""
    file: str
    skipped: list[Left]
    """The skills that were asked for, but are not sent."""
    failed: Sequence[Left] = ()
    trash_id: str | None = None

    def record(self) -> dict[str, object]:
        return {
            "generated": self.names,
            "destination": self.destination,
            "file": self.file,
            "skipped": [skill._asdict() for skill in self.skipped],
            "failed": [skill._asdict() for skill in self.failed],
            "trashed": [self.trash_id] if self.trash_id else [],
        }


def generate(
    library: Library,
    references: Sequence[str],
    options: Options,
    *,
    confirm: Callable[[Generated], None],
    progress: Callable[[int, int], object],
    dry_run: bool = False,
) -> Generated:
    """Write triggers for the named skills, or for all that are enabled and have none.

    `confirm` gets the plan before anything is sent, and raises to refuse it. `progress` gets the
    number of skills that are done and the number of all, each time that some have been saved.
    """
    store = Store(library, options.local)
    store.require_writable()
    skills = selection.chosen(library, references, options.local)
    projects = projects_if_readable(library)
    reasons = {skill: _reason_to_skip(skill, store, projects, options) for skill in skills}
    wanted = selection.copies([skill for skill in skills if not reasons[skill]])
    skipped = [
        Left(skill.name, reason)
        for skill, reason in reasons.items()
        if reason and (references or (options.force and not skill.disabled))
    ]
    plan = Generated([copies[0].name for copies in wanted], None, store.path, skipped)
    if not wanted:
        _note_uses(store, skills, dry_run)
        return plan
    model = models.choose(library.config(), options.agent, options.model, options.api_base)
    with closing(model):
        plan = plan._replace(destination=model.destination)
        if dry_run:
            return plan
        confirm(plan)
        _note_uses(store, skills, dry_run)
        batches = Batches(model, store, lambda done: progress(done, len(wanted)))
        batches.send_all(wanted)
    return plan._replace(
        names=sorted(skill.name for skill in batches.written),
        failed=[Left(skill.name, reason) for skill, reason in batches.failed.items()],
        trash_id=store.trash_id,
    )


def _reason_to_skip(
    skill: Skill, store: Store, projects: Store | None, options: Options
) -> str | None:
    if skill.disabled:
        return "It is disabled."
    if not options.local and projects and projects.current(skill):
        return "It has triggers in the project's file. --local --force rewrites them."
    if options.force:
        return None
    if store.current(skill):
        return "It has triggers. --force rewrites them."
    if skill.header_triggers:
        return "It has triggers in its header. --force stores more beside them."
    return None


def _note_uses(store: Store, skills: list[Skill], dry_run: bool) -> None:
    """Record the skills that are passed over because they share the triggers of a copy."""
    with store.editing(dry_run):
        for skill in skills:
            store.note_use(skill)
