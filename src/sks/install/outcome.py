"""The results of `add`, `install` and `update`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from sks.base.errors import SksError, as_sks_error
from sks.base.hashing import Difference
from sks.base.text import pluralize
from sks.changes.consent import Question
from sks.skills.problem import Problem

Status = Literal["unchanged", "installed", "updated", "removed", "kept", "needs_consent", "failed"]
_FILE_ERRORS = ("file", "unreadable", "write_failed", "skill_exists")


@dataclass
class InstallOutcome:
    """What happened to one skill."""

    name: str
    status: Status = "unchanged"
    path: str = ""
    commit: str | None = None
    differences: dict[str, Difference] = field(default_factory=dict)
    """The files that differ from the previously installed version."""
    risks: list[Problem] = field(default_factory=list)
    texts_to_review: dict[str, str] = field(default_factory=dict)
    """If it has risks, the text of its main file and of the files with risks, by relative path."""
    is_review_cut: bool = False
    error: SksError | None = None
    left_behind: list[str] = field(default_factory=list)
    """The files that are not copied: git-ignored, `.env`, and broken or circular symlinks."""
    links: list[str] = field(default_factory=list)
    """The new symlinks in agents' folders."""
    diff: list[str] | None = None
    """A unified diff, if one was requested."""
    edited: list[str] = field(default_factory=list)
    """The files with local edits, which go to the trash if the skill is replaced."""
    kept_edits: list[str] = field(default_factory=list)
    """The files with local edits that stay, or are merged."""
    conflicts: list[str] = field(default_factory=list)
    """Lines that show why the edits could not be merged."""
    version: str = ""
    """The content hash of the skill in the source."""

    @property
    def question(self) -> Question:
        """The question to ask before installing a skill with risk findings."""
        text = f"Install {self.name} despite {pluralize(len(self.risks), 'risk finding')}?"
        return Question(text, warnings=[str(risk) for risk in self.risks])

    def fail(self, error: SksError) -> None:
        self.error = error
        self.status = "needs_consent" if error.code == "confirmation_required" else "failed"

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
            "kept_edits": self.kept_edits,
            "conflicts": self.conflicts,
        }


class NewSkill(NamedTuple):
    """A skill that was added to a source since the last check."""

    name: str
    source: str
    add: str
    """The command that installs it."""


class InstallSummary(NamedTuple):
    """The outcomes of all the skills in one command."""

    outcomes: list[InstallOutcome]
    new_skills: list[NewSkill] | None = None
    """None if the command does not look for them."""
    symlinks: dict[str, str | None] | None = None
    """From `install`: the other symlinks that changed, each with its target or None if removed."""
    settings: list[str] | None = None
    """From `install`: the agents' settings files that changed."""

    @property
    def successes(self) -> Counter[Status]:
        """The number of successful skills, by status."""
        return Counter(outcome.status for outcome in self.outcomes if not outcome.error)

    @property
    def failures(self) -> Counter[str]:
        """The number of failed skills, by error category."""
        return Counter(
            _categorize_error(outcome.error)
            for outcome in self.outcomes
            if outcome.error and outcome.status != "needs_consent"
        )

    @property
    def awaiting_consent(self) -> list[InstallOutcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "needs_consent"]

    def record(self) -> dict[str, object]:
        record: dict[str, object] = {"skills": self.outcomes, "errors": self.failures}
        if self.new_skills is not None:
            record["new"] = self.new_skills
        if self.symlinks is not None:
            record |= {"symlinks": self.symlinks, "settings": self.settings}
        return record


class _CanFail(Protocol):
    def fail(self, error: SksError) -> None: ...


@contextmanager
def record_errors(*outcomes: _CanFail) -> Iterator[None]:
    """Record an error in these outcomes instead of raising it, so that other skills continue."""
    try:
        yield
    except (SksError, OSError) as error:
        for outcome in outcomes:
            outcome.fail(as_sks_error(error))


def sort_by_name(outcomes: list[InstallOutcome]) -> list[InstallOutcome]:
    return sorted(outcomes, key=lambda outcome: outcome.name)


def _categorize_error(error: SksError) -> str:
    """Return `network`, `git`, `file` or `skill`."""
    if error.code in ("network", "git"):
        return error.code
    return "file" if error.code in _FILE_ERRORS else "skill"
