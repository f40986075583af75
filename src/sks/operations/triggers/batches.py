"""Sends skills to a model in batches, and saves what each reply holds."""

from collections.abc import Callable

from sks.base.errors import SksError
from sks.base.prose import count
from sks.operations.triggers import prompt
from sks.operations.triggers.models import Model
from sks.operations.triggers.prompt import Excerpt
from sks.operations.triggers.store import Store
from sks.skills.skill import Skill
from sks.storage.plan import Consent, Plan, carry_out

_BATCH_SIZE = 10
_MAX_FAILURES_IN_A_ROW = 3
_MAY_BE_DUE_TO_ONE_SKILL = ("model_error", "malformed_reply")
_NOTHING_USABLE = "The model's reply had no usable triggers."

Copies = list[Skill]
"""Skills with one name and one description. The first is sent for all of them."""


class Batches:
    """One run over the skills. `progress` gets the number that are done after each saved batch."""

    def __init__(self, model: Model, store: Store, progress: Callable[[int], object]) -> None:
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
            reply = self._model.answer(prompt.INSTRUCTIONS, prompt.as_data(excerpts))
        except SksError as error:
            self._note_failure(error)
            return {}, str(error)
        found = prompt.triggers_in(reply, [excerpt.id for excerpt in excerpts])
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
