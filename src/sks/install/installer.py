"""Checks each skill, gets consent for its risks, and plans its files, symlinks and lock entry."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sks.base import textfile
from sks.base.errors import SksError, as_sks_error
from sks.base.message import Message, sanitize
from sks.base.text import join_truncated, to_single_line
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.install import dead_links, lock_trust, merge, merge_base, portability, skill_files
from sks.install.outcome import InstallOutcome, record_errors
from sks.install.placement import Placement
from sks.install.source.contents import SourceContents
from sks.install.source.parsing import Source
from sks.install.source.selecting import Candidate
from sks.install.state import receipts
from sks.install.state.agent_symlinks import update_symlinks
from sks.install.state.lockfile import LockFile, SeenSkills
from sks.install.state.store import InstalledSkill, Store
from sks.library import Library
from sks.risks import on_load_commands


class InstallOptions(NamedTuple):
    consent: Consent
    force: bool = False
    """Whether to replace local edits, which then go to the trash."""
    only_version: str | None = None
    """The `version` that the user reviewed. Any other version is refused."""
    only_new: bool = False
    """Whether to refuse updates, because the user has not seen their diff."""
    merge: Literal["never", "ask", "always"] = "never"
    """Whether to merge local edits with the source's changes."""


class PendingInstall(NamedTuple):
    """A skill that has passed every check, and is ready to be written."""

    placement: Placement
    outcome: InstallOutcome
    with_files: bool
    agents: list[str]


@dataclass
class Installer:
    """Installs skills in one store."""

    library: Library
    store: Store
    options: InstallOptions

    def find_candidates(self, start: str) -> list[Candidate]:
        return self.read_contents(start).candidates

    def read_contents(self, start: str) -> SourceContents:
        return SourceContents(start, start, self.library.config().max_file_size)

    def check(
        self, placement: Placement, outcome: InstallOutcome, agent_names: list[str], exactly: bool
    ) -> PendingInstall:
        """Check a skill, fill in its outcome, and return what to write.

        With `exactly`, the folder is reset to the source even if the source has not changed.
        """
        outcome.path = placement.target
        outcome.commit = placement.entry.commit
        outcome.version = placement.entry.hash
        if self.options.only_version not in (None, outcome.version):
            message = Message(
                "{name} has changed at its source since you reviewed it. Check for updates again.",
                name=outcome.name,
            )
            raise SksError(message, "hash_mismatch")
        outcome.differences = placement.modes.as_differences() | placement.differences
        self._report_skipped_files(placement.candidate, outcome)
        with_files = placement.needs_files(exactly)
        if with_files or outcome.differences:
            outcome.status = "updated" if os.path.lexists(placement.target) else "installed"
        if with_files:
            present = placement.installed_files()
            outcome.edited = placement.require_replaceable(present, force=True)
        if self.options.only_new and outcome.status == "updated":
            message = Message(
                "{name} is already installed. The Updates page shows what has changed.",
                name=outcome.name,
            )
            raise SksError(message, "already_exists")
        if with_files:
            if outcome.edited and self._should_merge(outcome):
                self._merge_edits(placement, outcome)
            elif outcome.edited:
                placement.require_replaceable(present, self.options.force)
            self._warn_about_shell_access_and_disabling(placement)
            self._warn_about_other_platforms(placement)
            self._ask_consent_for_risks(placement.candidate, outcome)
        if not placement.candidate.is_folder:
            agent_names = []  # agents load only SKILL.md folders
        placement.entry.agents = sorted({*placement.entry.agents, *agent_names})
        return PendingInstall(placement, outcome, with_files, agent_names)

    def report_dead_links(self, batch: list[PendingInstall], candidates: list[Candidate]) -> None:
        written = [one.placement for one in batch if one.with_files and not one.outcome.error]
        dead_links.report_dead_links(self.library, written, candidates)

    def install_batch(
        self, batch: list[PendingInstall], seen: list[SeenSkills], to_trust: Source | None = None
    ) -> None:
        """Write the skills as one job. If it fails, bisect, so that only the faulty skill fails."""
        try:
            execute(self.options.consent, self._plan_batch, batch, seen, to_trust)
        except OSError as error:
            middle = len(batch) // 2
            if middle:
                self.install_batch(batch[:middle], seen, to_trust)
                self.install_batch(batch[middle:], seen, to_trust)
            elif batch:
                batch[0].outcome.fail(as_sks_error(error))
            else:
                raise

    def _plan_batch(
        self,
        plan: Plan,
        batch: list[PendingInstall],
        seen: list[SeenSkills],
        to_trust: Source | None,
    ) -> None:
        lock = self.store.load_lock(plan)
        for pending in batch:
            if not pending.outcome.error:
                with record_errors(pending.outcome), plan.all_or_nothing():
                    self._plan_skill(plan, pending, lock)
        self.store.save_lock_first(plan, lock.with_seen_skills(seen))
        if to_trust and not all(pending.outcome.error for pending in batch):
            lock_trust.trust_source(plan, self.store, to_trust)

    def _plan_skill(self, plan: Plan, pending: PendingInstall, lock: LockFile) -> None:
        placement, entry = pending.placement, pending.placement.entry
        if lock.skills.get(placement.name) != placement.old:
            raise SksError(
                Message("Another sks process changed {name}. Try again.", name=placement.name),
                "busy",
            )
        if pending.with_files:
            placement.plan_files(plan, self.options.force)
            merge_base.save(plan, placement)
        else:
            placement.modes.apply(plan)
        is_whole = pending.with_files or placement.installed_files().hashes == entry.expected_hashes
        installed = InstalledSkill(self.store, placement.name, entry)
        pending.outcome.links = update_symlinks(
            plan, installed, pending.agents, self.library.notify
        )
        files = entry.expected_hashes if is_whole else None
        source_hash = entry.hash if is_whole else None
        copies = placement.copied_symlinks if pending.with_files else None
        receipts.save(
            plan, placement.target, files, placement.modes.now, entry.agents, source_hash, copies
        )
        lock.skills[placement.name] = entry

    def _should_merge(self, outcome: InstallOutcome) -> bool:
        if self.options.merge != "ask" or self.options.force:
            return self.options.merge == "always"
        edited = join_truncated(outcome.edited)
        text = f"{outcome.name} has local edits: {edited}. Merge them with the update?"
        return self.options.consent.agrees_to(Question(text, needs_person=True))

    def _merge_edits(self, placement: Placement, outcome: InstallOutcome) -> None:
        merged = merge.merge_edits(placement, merge_base.load(self.library, placement))
        if merged.conflicts:
            outcome.conflicts = merged.conflicts
            message = Message(
                "Your edits conflict with the update, so {name} is unchanged. Undo those edits "
                "and merge again, or pass --force, which keeps your version in the trash.",
                name=outcome.name,
            )
            raise SksError(message, "merge_conflict")
        placement.kept_edits = merged.kept
        outcome.kept_edits, outcome.edited = outcome.edited, []

    def _ask_consent_for_risks(self, candidate: Candidate, outcome: InstallOutcome) -> None:
        outcome.risks = skill_files.find_risks(candidate)
        if outcome.risks:
            outcome.texts_to_review, outcome.is_review_cut = skill_files.read_for_review(
                candidate, outcome.risks
            )
            self.options.consent.ask(outcome.question)

    def _warn_about_shell_access_and_disabling(self, placement: Placement) -> None:
        name, candidate, changes = placement.name, placement.candidate, placement.entry.changes
        if on_load_commands.allows_any_command(
            textfile.decode(placement.main_data), candidate.path
        ):
            self.library.notify(
                Message(
                    "{name}: its allowed-tools let it run any command without asking.", name=name
                )
            )
        if candidate.disabled and changes and changes.disabled is False:
            self.library.notify(
                Message(
                    "{name} stays enabled, as you set it, although its source disables it.",
                    name=name,
                )
            )

    def _warn_about_other_platforms(self, placement: Placement) -> None:
        if names := portability.list_unportable_names(
            f"{placement.name}/{name}" for name in placement.entry.files
        ):
            message = Message(
                "{name} may not install on macOS or Windows, where these names are reserved or "
                "are one name: {files}",
                name=placement.name,
                files=join_truncated(names, 10),
            )
            self.library.notify(sanitize(message, to_single_line))

    def _report_skipped_files(self, candidate: Candidate, outcome: InstallOutcome) -> None:
        outcome.left_behind = skill_files.list_skipped_files(candidate)
        if not outcome.left_behind:
            return
        message = Message(
            "{name}: skipped git-ignored files, .env files and broken or circular symlinks: "
            "{files}",
            name=candidate.name,
            files=join_truncated(outcome.left_behind, 10),
        )
        self.library.notify(sanitize(message, to_single_line))
