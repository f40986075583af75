"""Reports what installing or updating did to each skill."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sks.base.errors import SksError, explained
from sks.base.prose import count
from sks.skills.problem import Problem
from sks.storage.lockfile import Difference
from sks.storage.plan import Question

Status = Literal["unchanged", "installed", "updated", "removed", "kept", "needs_consent", "failed"]
_FILE_ERRORS = ("file", "unreadable", "write_failed", "skill_exists")


@dataclass
class Outcome:
    """What happened to one skill."""

    name: str
    status: Status = "unchanged"
    path: str = ""
    commit: str | None = None
    differences: dict[str, Difference] = field(default_factory=dict)
    """The files that differ from the version that was installed before."""
    risks: list[Problem] = field(default_factory=list)
    error: SksError | None = None
    left_behind: list[str] = field(default_factory=list)
    """The files that are not copied: git-ignored, `.env`, or dead or circular links."""
    links: list[str] = field(default_factory=list)
    """The new links in agents' folders."""
    diff: list[str] | None = None
    """The lines of text that would change, if they were asked for."""
    version: str = ""
    """The hash of the files that the source has for it."""

    @property
    def question(self) -> Question:
        """What must be agreed to before a skill with risk findings is installed."""
        text = f"Install {self.name} despite {count(len(self.risks), 'risk finding')}?"
        return Question(text, warnings=[str(risk) for risk in self.risks])

    def record(self) -> dict[str, object]:
        asked_for = {} if self.diff is None else {"diff": self.diff}
        return asked_for | {
            "name": self.name,
            "status": self.status,
            "path": self.path,
            "commit": self.commit,
            "changes": self.differences,
            "risks": self.risks,
            "error": str(self.error) if self.error else None,
            "kind": self.error.code if self.error else None,
            "left_behind": self.left_behind,
        }


class Newcomer(NamedTuple):
    """A skill that a source has gained since it was last looked at."""

    name: str
    source: str
    add: str
    """The command that installs it."""


class Summary(NamedTuple):
    """What happened to all the skills of one command."""

    outcomes: list[Outcome]
    newcomers: list[Newcomer] | None = None
    """None unless the command looks for them."""

    @property
    def successes(self) -> Counter[Status]:
        """The number of skills that are in place, by status."""
        return Counter(outcome.status for outcome in self.outcomes if not outcome.error)

    @property
    def failures(self) -> Counter[str]:
        """The number of skills that failed, by what was at fault."""
        return Counter(
            _at_fault(outcome.error)
            for outcome in self.outcomes
            if outcome.error and outcome.status != "needs_consent"
        )

    @property
    def waiting(self) -> list[Outcome]:
        """The skills that were not written, because their risks have no consent."""
        return [outcome for outcome in self.outcomes if outcome.status == "needs_consent"]

    def record(self) -> dict[str, object]:
        record: dict[str, object] = {"skills": self.outcomes, "errors": self.failures}
        if self.newcomers is not None:
            record["new"] = self.newcomers
        return record


@contextmanager
def recording_failure(*outcomes: Outcome) -> Iterator[None]:
    """Put a failure into these outcomes instead of raising it, so that other skills go on."""
    try:
        yield
    except (SksError, OSError) as error:
        for outcome in outcomes:
            outcome.error = explained(error)
            is_waiting = outcome.error.code == "confirmation_required"
            outcome.status = "needs_consent" if is_waiting else "failed"


def by_name(outcomes: list[Outcome]) -> list[Outcome]:
    return sorted(outcomes, key=lambda outcome: outcome.name)


def _at_fault(error: SksError) -> str:
    """Return `network`, `git`, `file` or `skill`."""
    if error.code in ("network", "git"):
        return error.code
    return "file" if error.code in _FILE_ERRORS else "skill"
