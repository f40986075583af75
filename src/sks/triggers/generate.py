"""`sks triggers generate`: has a model write triggers for the skills that have none."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute, recover_if_needed
from sks.changes.plan import Plan
from sks.library import Library
from sks.skills.skill import Skill
from sks.triggers import llm_backends
from sks.triggers.file_editor import TriggerStore, group_copies, load_project_store, select_skills
from sks.triggers.llm_backends import TriggerModel
from sks.triggers.prompt import INSTRUCTIONS, SkillExcerpt, format_excerpts, parse_reply

_BATCH_SIZE = 10
_MAX_FAILURES_IN_A_ROW = 3
_PER_SKILL_ERRORS = ("model_error", "malformed_reply")
_NOTHING_USABLE = Message("The model's reply had no usable triggers.")

Copies = list[Skill]
"""Skills with the same name and description. Only the first is sent."""


class GenerateOptions(NamedTuple):
    local: bool = False
    """Whether to cover only the project's skills, and write to the project's file."""
    force: bool = False
    """Whether to include skills that already have triggers."""
    agent: str | None = None
    model: str | None = None
    api_base: str | None = None


class SkippedSkill(NamedTuple):
    name: str
    reason: str


class GenerateResult(NamedTuple):
    generated: list[str]
    """The names of the skills."""
    destination: str | None
    """The model that the skills are sent to, if there are any."""
    file: str
    skipped: list[SkippedSkill]
    """The requested skills that are not sent."""
    failed: Sequence[SkippedSkill] = ()
    trashed: Sequence[str] = ()

    def describe(self) -> str:
        skills = pluralize(len(self.generated), "skill")
        return f"the name, description and start of the body of {skills} to {self.destination}"


def generate_triggers(
    library: Library, references: Sequence[str], options: GenerateOptions, consent: Consent
) -> GenerateResult:
    """Generate triggers for the named skills, or for all enabled ones that have none.

    Each batch is saved as it arrives, so an interrupted run keeps what was paid for.
    """
    recover_if_needed(consent)
    store = TriggerStore(library, options.local)
    store.require_writable()
    skills = select_skills(library, references, options.local)
    project_store = load_project_store(library)
    reasons = {
        skill: _explain_why_skipped(skill, store, project_store, options) for skill in skills
    }
    wanted = group_copies([skill for skill in skills if not reasons[skill]])
    skipped = [
        SkippedSkill(skill.name, reason)
        for skill, reason in reasons.items()
        if reason and (references or (options.force and not skill.disabled))
    ]
    result = GenerateResult([copies[0].name for copies in wanted], None, store.path, skipped)
    if not wanted:
        execute(consent, _record_shared_triggers, store, skills)
        return result
    model = llm_backends.choose_model(
        library.config(), options.agent, options.model, options.api_base
    )
    with closing(model):
        result = result._replace(destination=model.destination)
        if consent.dry_run:
            return result
        consent.ask(Question(f"Send {result.describe()}?"))
        consent.show(f"Sending {result.describe()}.")
        execute(consent, _record_shared_triggers, store, skills)
        batches = BatchRunner(
            model, store, lambda done: consent.show(f"Saved {done:,} of {len(wanted):,}.")
        )
        batches.send_all(wanted)
    return result._replace(
        generated=sorted(skill.name for skill in batches.written),
        failed=[SkippedSkill(skill.name, reason) for skill, reason in batches.failed.items()],
        trashed=[batches.trash_id] if batches.trash_id else [],
    )


def _explain_why_skipped(
    skill: Skill, store: TriggerStore, project_store: TriggerStore | None, options: GenerateOptions
) -> str | None:
    if skill.disabled:
        return "It is disabled."
    if not options.local and project_store and project_store.get_generated(skill):
        return "It has triggers in the project's file. To replace them, pass --local --force."
    if options.force:
        return None
    if store.get_generated(skill):
        return "It already has triggers. To replace them, pass --force."
    if skill.header_triggers:
        return "It has triggers in its header. To generate more, pass --force."
    return None


def _record_shared_triggers(plan: Plan, store: TriggerStore, skills: list[Skill]) -> None:
    """Record the skills that were skipped because they share a copy's triggers."""
    with store.edit(plan):
        for skill in skills:
            store.record_use(skill)


class BatchRunner:
    """Sends skills in batches, and saves each reply. `progress` gets the running total."""

    def __init__(
        self, model: TriggerModel, store: TriggerStore, progress: Callable[[int], object]
    ) -> None:
        self.written: list[Skill] = []
        self.failed: dict[Skill, str] = {}
        """The reason why each other skill got no triggers."""
        self.trash_id: str | None = None
        self._model = model
        self._store = store
        self._progress = progress
        self._failures_in_a_row = 0

    def send_all(self, skills: list[Copies]) -> None:
        """Send every skill, and then retry each failed one alone."""
        for start in range(0, len(skills), _BATCH_SIZE):
            self._process_batch(skills[start : start + _BATCH_SIZE])
        for copies in skills:
            if copies[0] in self.failed:
                self._process_batch([copies])

    def _process_batch(self, batch: list[Copies]) -> None:
        excerpts, by_id = [], {}
        for copies in batch:
            try:
                excerpt = SkillExcerpt.from_skill(copies[0])
            except SksError as error:
                self.failed[copies[0]] = str(error)
                continue
            excerpts.append(excerpt)
            by_id[excerpt.id] = copies
        if not excerpts:
            return
        found, cause = self._request_triggers_or_failure_reason(excerpts)
        self.failed |= {copies[0]: cause for key, copies in by_id.items() if key not in found}
        if found:
            self._save_triggers([(by_id[key], triggers) for key, triggers in found.items()])

    def _request_triggers_or_failure_reason(
        self, excerpts: list[SkillExcerpt]
    ) -> tuple[dict[str, list[str]], str]:
        """Return the triggers by id, and the reason to report for the skills without any."""
        try:
            reply = self._model.answer(INSTRUCTIONS, format_excerpts(excerpts))
        except SksError as error:
            self._record_failure(error)
            return {}, str(error)
        found = parse_reply(reply, [excerpt.id for excerpt in excerpts])
        if found or self.written:  # the model works, so this batch was at fault
            self._failures_in_a_row = 0
        else:
            self._record_failure(SksError(_NOTHING_USABLE, "malformed_reply"))
        return found, _NOTHING_USABLE

    def _record_failure(self, error: SksError) -> None:
        """Abort the run if the model is clearly unusable."""
        self._failures_in_a_row += 1
        keeps_failing = self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW
        if keeps_failing or error.code not in _PER_SKILL_ERRORS:
            saved = pluralize(len(self.written), "skill")
            outcome = f"Stopped with triggers saved for {saved}. Run it again for the others."
            raise SksError(error.message, error.code, [outcome])

    def _save_triggers(self, answers: list[tuple[Copies, list[str]]]) -> None:
        def put_all(plan: Plan) -> None:
            with self._store.edit(plan, has_backup=self.trash_id is not None):
                for copies, triggers in answers:
                    for skill in copies:
                        self._store.replace_generated(skill, triggers)

        execute(Consent(), put_all)
        self.trash_id = self.trash_id or self._store.trash_id
        for (sent, *_), _triggers in answers:
            self.written.append(sent)
            self.failed.pop(sent, None)
        self._progress(len(self.written))
