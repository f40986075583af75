"""Has a model write triggers for the skills that have none."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.text import count
from sks.library import Library
from sks.skills.skill import Skill
from sks.storage.plan import Consent, Plan, Question, carry_out, catch_up
from sks.triggers import models
from sks.triggers.models import INSTRUCTIONS, Excerpt, Model, as_data, triggers_in
from sks.triggers.stored import TriggerStore, chosen_skills, grouped_copies, projects_if_readable

_BATCH_SIZE = 10
_MAX_FAILURES_IN_A_ROW = 3
_MAY_BE_DUE_TO_ONE_SKILL = ("model_error", "malformed_reply")
_NOTHING_USABLE = "The model's reply had no usable triggers."

Copies = list[Skill]
"""Skills with one name and one description. The first is sent for all of them."""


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
    store = TriggerStore(library, options.local)
    store.require_writable()
    skills = chosen_skills(library, references, options.local)
    projects = projects_if_readable(library)
    reasons = {skill: _reason_to_skip(skill, store, projects, options) for skill in skills}
    wanted = grouped_copies([skill for skill in skills if not reasons[skill]])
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
    skill: Skill, store: TriggerStore, projects: TriggerStore | None, options: Options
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


def _note_uses(plan: Plan, store: TriggerStore, skills: list[Skill]) -> None:
    """Record the skills that are passed over because they share the triggers of a copy."""
    with store.editing(plan):
        for skill in skills:
            store.note_use(skill)


# Sends skills to a model in batches, and saves what each reply holds.


class Batches:
    """One run over the skills. `progress` gets the number that are done after each saved batch."""

    def __init__(
        self, model: Model, store: TriggerStore, progress: Callable[[int], object]
    ) -> None:
        self.written: list[Skill] = []
        self.failed: dict[Skill, str] = {}
        """Why each of the other skills got no triggers."""
        self.trash_id: str | None = None
        self._model = model
        self._store = store
        self._progress = progress
        self._failures_in_a_row = 0

    def send_all(self, skills: list[Copies]) -> None:
        """Send every skill, and then each that got nothing once more, alone."""
        for start in range(0, len(skills), _BATCH_SIZE):
            self._send(skills[start : start + _BATCH_SIZE])
        for copies in skills:
            if copies[0] in self.failed:
                self._send([copies])

    def _send(self, batch: list[Copies]) -> None:
        excerpts, by_id = [], {}
        for copies in batch:
            try:
                excerpt = Excerpt.of(copies[0])
            except SksError as error:
                self.failed[copies[0]] = str(error)
                continue
            excerpts.append(excerpt)
            by_id[excerpt.id] = copies
        if not excerpts:
            return
        found, cause = self._ask(excerpts)
        self.failed |= {copies[0]: cause for key, copies in by_id.items() if key not in found}
        if found:
            self._save([(by_id[key], triggers) for key, triggers in found.items()])

    def _ask(self, excerpts: list[Excerpt]) -> tuple[dict[str, list[str]], str]:
        """Return the triggers by id, and the reason to give for the skills that have none."""
        try:
            reply = self._model.answer(INSTRUCTIONS, as_data(excerpts))
        except SksError as error:
            self._note_failure(error)
            return {}, str(error)
        found = triggers_in(reply, [excerpt.id for excerpt in excerpts])
        if found or self.written:  # the model has shown that it can do the job
            self._failures_in_a_row = 0
        else:
            self._note_failure(SksError(_NOTHING_USABLE, "malformed_reply"))
        return found, _NOTHING_USABLE

    def _note_failure(self, error: SksError) -> None:
        """Stop the run if the model is plainly unusable."""
        self._failures_in_a_row += 1
        keeps_failing = self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW
        if keeps_failing or error.code not in _MAY_BE_DUE_TO_ONE_SKILL:
            saved = count(len(self.written), "skill")
            outcome = f"Stopped with triggers saved for {saved}. Run it again for the others."
            raise SksError(str(error), error.code, [outcome])

    def _save(self, answers: list[tuple[Copies, list[str]]]) -> None:
        def put_all(plan: Plan) -> None:
            with self._store.editing(plan, has_copy=self.trash_id is not None):
                for copies, triggers in answers:
                    for skill in copies:
                        self._store.put(skill, triggers)

        carry_out(Consent(), put_all)
        self.trash_id = self.trash_id or self._store.trash_id
        for (sent, *_), _triggers in answers:
            self.written.append(sent)
            self.failed.pop(sent, None)
        self._progress(len(self.written))
