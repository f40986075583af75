"""How commands ask the user for confirmation, and how a dry run is requested."""

import json
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import hide_progress
from sks.base.message import Message

if TYPE_CHECKING:
    from sks.base.iterables import Progress


class Question(NamedTuple):
    """Something that the user must confirm."""

    text: str
    details: Sequence[str] = ()
    """Lines to show with the question. For a plan, the default is its steps."""
    warnings: Sequence[str] = ()
    """Lines to show even with `--yes`."""
    needs_person: bool = False
    """Whether only an interactive answer counts, and not `--yes` or a dry run."""

    @property
    def key(self) -> str:
        """A hash that a web page sends back to confirm exactly this question."""
        return sha256(json.dumps(self).encode()).hexdigest()


def approve_only(keys: Collection[str]) -> Callable[[Question], None]:
    """Return an `approve` callback that refuses every question except those with these keys."""

    def approve(question: Question) -> None:
        if question.key not in keys:
            message = Message("This needs your confirmation: {text}", text=question.text)
            raise SksError(message, "confirmation_required")

    return approve


class Consent(NamedTuple):
    """How a front end asks its user. Every confirmation goes through `ask`."""

    approve: Callable[[Question], None] = approve_only(())
    """Returns if the user agrees, and otherwise raises. The default refuses everything."""
    dry_run: bool = False
    show: Callable[[str], object] = lambda line: None
    command: Sequence[str] = ()
    """The command line, if repeating it after a kill must not run it a second time."""
    progress: "Progress" = hide_progress

    def ask(self, question: Question) -> None:
        """Raise unless the user agrees. A dry run assumes a yes, except for `needs_person`."""
        for line in question.warnings:
            self.show(line)
        if not self.dry_run:
            self.approve(question)
        elif question.needs_person:
            raise SksError(Message("A dry run asks no questions."), "confirmation_required")

    def agrees_to(self, question: Question) -> bool:
        """Like `ask`, for a question that the user can decline without cancelling the command."""
        try:
            self.ask(question)
        except SksError:
            return False
        return True
