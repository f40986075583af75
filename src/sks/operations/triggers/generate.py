"""Has a model write triggers for the skills that have none."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from sks.base.prose import count
from sks.library import Library
from sks.operations.triggers import models, selection
from sks.operations.triggers.batches import Batches
from sks.operations.triggers.store import Store, projects_if_readable
from sks.skills.skill import Skill
from sks.storage.plan import Consent, Plan, Question, carry_out, catch_up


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

    generated: list[str]
    """The names of the skills."""
    destination: str | None
    """Where the skills are sent, if there are any."""
    file: str
    skipped: list[Left]
    """The skills that were asked for, but are not sent."""
    failed: Sequence[Left] = ()
    trashed: Sequence[str] = ()

    def describe(self) -> str:
        skills = count(len(self.generated), "skill")
        return f"the name, description and start of the body of {skills} to {self.destination}"


def generate(
    library: Library, references: Sequence[str], options: Options, consent: Consent
) -> Generated:
    """Write triggers for the named skills, or for all that are enabled and have none.

    Each batch is saved as it arrives, so a run that stops keeps what has been paid for.
    """
    catch_up(consent)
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
    result = Generated([copies[0].name for copies in wanted], None, store.path, skipped)
    if not wanted:
        carry_out(consent, _note_uses, store, skills)
        return result
    model = models.choose(library.config(), options.agent, options.model, options.api_base)
    with closing(model):
        result = result._replace(destination=model.destination)
        if consent.dry_run:
            return result
        consent.ask(Question(f"Send {result.describe()}?"))
        consent.show(f"Sending {result.describe()}.")
        carry_out(consent, _note_uses, store, skills)
        batches = Batches(
            model, store, lambda done: consent.show(f"Saved {done:,} of {len(wanted):,}.")
        )
        batches.send_all(wanted)
    return result._replace(
        generated=sorted(skill.name for skill in batches.written),
        failed=[Left(skill.name, reason) for skill, reason in batches.failed.items()],
        trashed=[batches.trash_id] if batches.trash_id else [],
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


def _note_uses(plan: Plan, store: Store, skills: list[Skill]) -> None:
    """Record the skills that are passed over because they share the triggers of a copy."""
    with store.editing(plan):
        for skill in skills:
            store.note_use(skill)
