"""Decides what must be written for a skill, and gets consent for its risks."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from sks import agents
from sks.base.display import one_line
from sks.base.errors import SksError
from sks.base.paths import real_place
from sks.base.prose import some_of
from sks.library import Library
from sks.operations.install import vet
from sks.operations.install.outcome import Outcome, recording_failure
from sks.operations.install.placement import Placement
from sks.skills.source.contents import Contents
from sks.skills.source.offer import Offer
from sks.storage import receipts
from sks.storage.links import points_to
from sks.storage.lockfile import Lock, Seen
from sks.storage.plan import Consent, Plan
from sks.storage.shelf import Installed, Shelf


class Options(NamedTuple):
    """How every operation that installs skills is to go about it."""

    consent: Consent
    force: bool = False
    """Whether local edits are replaced. They are then kept in the trash."""
    only_version: str | None = None
    """The `version` of an earlier outcome, which the user has read. Any other is refused."""


class Pending(NamedTuple):
    """A skill that has passed every check, and is to be written."""

    placement: Placement
    outcome: Outcome
    with_files: bool
    agents: list[str]


@dataclass
class Installer:
    """Installs skills on one shelf."""

    library: Library
    shelf: Shelf
    options: Options

    def offers(self, start: str) -> list[Offer]:
        """Return the skills that a file or folder offers."""
        return self.contents(start).offers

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
        self._mention_left_behind(placement.offer, outcome)
        with_files = placement.needs_files(exactly)
        if with_files or outcome.differences:
            outcome.status = "updated" if os.path.lexists(placement.target) else "installed"
        if with_files:
            placement.local_edits(self.options.force)
            self._approve_risks(placement.offer, outcome)
        if not placement.offer.is_folder:
            agent_names = []  # they load nothing but a SKILL.md
        placement.entry.agents = sorted({*placement.entry.agents, *agent_names})
        return Pending(placement, outcome, with_files, agent_names)

    def write(self, plan: Plan, batch: list[Pending], seen: list[Seen]) -> None:
        """Plan the skills' files and links, and their entries in the lock, which is saved once."""
        lock = self.shelf.lock(plan)
        for pending in batch:
            if not pending.outcome.error:
                with recording_failure(pending.outcome), plan.all_or_nothing():
                    self._write_one(plan, pending, lock)
        self.shelf.save(plan, lock.having_seen(seen))

    def _write_one(self, plan: Plan, pending: Pending, lock: Lock) -> None:
        placement, entry = pending.placement, pending.placement.entry
        if lock.skills.get(placement.name) != placement.old:
            raise SksError(f"Another sks changed {placement.name} meanwhile. Try again.", "busy")
        if pending.with_files:
            placement.put(plan, self.options.force)
        else:
            placement.modes.apply(plan)
        is_whole = pending.with_files or entry.is_whole(placement.target)
        installed = Installed(self.shelf, placement.name, entry)
        pending.outcome.links = update_links(plan, installed, pending.agents)
        files = entry.expected if is_whole else None
        receipts.keep(plan, placement.target, files, placement.modes.now, entry.agents)
        lock.skills[placement.name] = entry

    def _approve_risks(self, offer: Offer, outcome: Outcome) -> None:
        outcome.risks = vet.risks(offer)
        if outcome.risks:
            self.options.consent.ask(outcome.question)

    def _mention_left_behind(self, offer: Offer, outcome: Outcome) -> None:
        outcome.left_behind = vet.left_behind(offer)
        if not outcome.left_behind:
            return
        named = some_of(outcome.left_behind, 10)
        message = (
            f"{offer.name}: left behind as git-ignored, .env, or a dead or circular link: {named}"
        )
        self.library.notify(one_line(message))


def update_links(plan: Plan, installed: Installed, agent_names: list[str]) -> list[str]:
    """Remove a skill's stale links, and make and return those that these agents lack."""
    missing = installed.shelf.missing_links(agent_names, installed.folder)
    for link in stale_links(installed):
        plan.delete(link)
    for link in missing:
        installed.shelf.link(plan, link, installed.folder)
    return missing


def stale_links(installed: Installed) -> list[str]:
    """Return the links that were made for agents which the skill's entry no longer names."""

    def places(agent_names: list[str]) -> dict[str, str]:
        known = map(agents.named, agent_names)
        links = (installed.shelf.link_place(agent, installed.folder) for agent in known)
        return {real_place(link): link for link in links if link}

    receipt = receipts.of(installed.folder)
    wanted = places(installed.entry.agents)
    return [
        link
        for place, link in places((receipt and receipt.agents) or []).items()
        if place not in wanted and points_to(link, installed.folder)
    ]
