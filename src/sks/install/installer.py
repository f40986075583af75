"""Decides what must be written for a skill, and gets consent for its risks."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from sks.base import textfile
from sks.base.errors import SksError, explained
from sks.base.text import count, one_line, some_of
from sks.check import on_load
from sks.install import lock_trust, skill_files
from sks.install.placement import Placement
from sks.install.sources import Source
from sks.library import Library
from sks.skills.problem import Problem
from sks.skills.source.choosing import Candidate
from sks.skills.source.contents import Contents
from sks.storage import receipts
from sks.storage.links import update_links
from sks.storage.lockfile import Difference, Lock, Seen
from sks.storage.plan import Consent, Plan, Question, carry_out
from sks.storage.store import Installed, Store

Status = Literal["unchanged", "installed", "updated", "removed", "kept", "needs_consent", "failed"]
_FILE_ERRORS = ("file", "unreadable", "write_failed", "skill_exists")


class Options(NamedTuple):
    """How every operation that installs skills is to go about it."""

    consent: Consent
    force: bool = False
    """Whether local edits are replaced. They are then kept in the trash."""
    only_version: str | None = None
    """The `version` of an earlier outcome, which the user has read. Any other is refused."""
    only_new: bool = False
    """Whether to refuse an update, since the user has not been shown what it changes."""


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
    edited: list[str] = field(default_factory=list)
    """The files with local edits, which go to the trash if it is replaced."""
    version: str = ""
    """The hash of the files that the source has for it."""

    @property
    def question(self) -> Question:
        """What must be agreed to before a skill with risk findings is installed."""
        text = f"Install {self.name} despite {count(len(self.risks), 'risk finding')}?"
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
        }


class Pending(NamedTuple):
    """A skill that has passed every check, and is to be written."""

    placement: Placement
    outcome: Outcome
    with_files: bool
    agents: list[str]


@dataclass
class Installer:
    """Installs skills in one store."""

    library: Library
    store: Store
    options: Options

    def candidates(self, start: str) -> list[Candidate]:
        """Return the skills that a file or folder offers."""
        return self.contents(start).candidates

    def contents(self, start: str) -> Contents:
        return Contents(start, start, self.library.config().max_file_size)

    def check(
        self, placement: Placement, outcome: Outcome, agent_names: list[str], exactly: bool
    ) -> Pending:
        """Check a skill, fill in its outcome, and return what is to be written.

        With `exactly`, its folder must match the source even if the source has nothing new.
        """
        outcome.path = placement.target
        outcome.commit = placement.entry.commit
        outcome.version = placement.entry.hash
        if self.options.only_version not in (None, outcome.version):
            message = f"{outcome.name} has changed at its source since you read it. Check again."
            raise SksError(message, "hash_mismatch")
        outcome.differences = placement.modes.as_differences() | placement.differences
        self._mention_left_behind(placement.candidate, outcome)
        with_files = placement.needs_files(exactly)
        if with_files or outcome.differences:
            outcome.status = "updated" if os.path.lexists(placement.target) else "installed"
        if with_files:
            present = placement.installed_files()
            outcome.edited = placement.require_replaceable(present, force=True)
        if self.options.only_new and outcome.status == "updated":
            message = f"{outcome.name} is installed already. Updates shows what has changed."
            raise SksError(message, "already_exists")
        if with_files:
            if outcome.edited:
                placement.require_replaceable(present, self.options.force)
            self._warn_about_header(placement)
            self._approve_risks(placement.candidate, outcome)
        if not placement.candidate.is_folder:
            agent_names = []  # they load nothing but a SKILL.md
        placement.entry.agents = sorted({*placement.entry.agents, *agent_names})
        return Pending(placement, outcome, with_files, agent_names)

    def carry_out(
        self, batch: list[Pending], seen: list[Seen], to_trust: Source | None = None
    ) -> None:
        """Write the skills as one job. If that fails, halve it, so that just the culprit fails."""
        try:
            carry_out(self.options.consent, self._write, batch, seen, to_trust)
        except OSError as error:
            middle = len(batch) // 2
            if middle:
                self.carry_out(batch[:middle], seen, to_trust)
                self.carry_out(batch[middle:], seen, to_trust)
            elif batch:
                batch[0].outcome.fail(explained(error))
            else:
                raise

    def _write(
        self, plan: Plan, batch: list[Pending], seen: list[Seen], to_trust: Source | None
    ) -> None:
        """Plan the skills' files and links, and their entries in the lock, which is saved once."""
        lock = self.store.lock(plan)
        for pending in batch:
            if not pending.outcome.error:
                with recording_failure(pending.outcome), plan.all_or_nothing():
                    self._write_one(plan, pending, lock)
        self.store.save_first(plan, lock.having_seen(seen))
        if to_trust and not all(pending.outcome.error for pending in batch):
            lock_trust.note_source(plan, self.store, to_trust)

    def _write_one(self, plan: Plan, pending: Pending, lock: Lock) -> None:
        placement, entry = pending.placement, pending.placement.entry
        if lock.skills.get(placement.name) != placement.old:
            raise SksError(f"Another sks changed {placement.name} meanwhile. Try again.", "busy")
        if pending.with_files:
            placement.put(plan, self.options.force)
        else:
            placement.modes.apply(plan)
        is_whole = pending.with_files or placement.installed_files().hashes == entry.expected
        installed = Installed(self.store, placement.name, entry)
        pending.outcome.links = update_links(plan, installed, pending.agents)
        files = entry.expected if is_whole else None
        source_hash = entry.hash if is_whole else None
        receipts.keep(plan, placement.target, files, placement.modes.now, entry.agents, source_hash)
        lock.skills[placement.name] = entry

    def _approve_risks(self, candidate: Candidate, outcome: Outcome) -> None:
        outcome.risks = skill_files.risks(candidate)
        if outcome.risks:
            self.options.consent.ask(outcome.question)

    def _warn_about_header(self, placement: Placement) -> None:
        name, candidate, changes = placement.name, placement.candidate, placement.entry.changes
        if on_load.allows_any_command(textfile.decode(placement.main_data), candidate.path):
            self.library.notify(f"{name}: its allowed-tools let it run any command without asking.")
        if candidate.disabled and changes and changes.disabled is False:
            self.library.notify(f"{name} stays enabled as you set it. Its source disables it.")

    def _mention_left_behind(self, candidate: Candidate, outcome: Outcome) -> None:
        outcome.left_behind = skill_files.left_behind(candidate)
        if not outcome.left_behind:
            return
        named = some_of(outcome.left_behind, 10)
        reason = "left behind as git-ignored, .env, or a dead or circular link"
        self.library.notify(one_line(f"{candidate.name}: {reason}: {named}"))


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


class _CanFail(Protocol):
    def fail(self, error: SksError) -> None: ...


@contextmanager
def recording_failure(*outcomes: _CanFail) -> Iterator[None]:
    """Put a failure into these outcomes instead of raising it, so that other skills go on."""
    try:
        yield
    except (SksError, OSError) as error:
        for outcome in outcomes:
            outcome.fail(explained(error))


def by_name(outcomes: list[Outcome]) -> list[Outcome]:
    return sorted(outcomes, key=lambda outcome: outcome.name)


def _at_fault(error: SksError) -> str:
    """Return `network`, `git`, `file` or `skill`."""
    if error.code in ("network", "git"):
        return error.code
    return "file" if error.code in _FILE_ERRORS else "skill"
