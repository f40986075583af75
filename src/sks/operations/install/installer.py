"""Decides what must be written for a skill, and gets consent for its risks."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sks.base.display import one_line
from sks.base.errors import SksError
from sks.library import Library
from sks.operations.install import batch, vet
from sks.operations.install.batch import Pending
from sks.operations.install.outcome import Outcome
from sks.operations.install.placement import Placement
from sks.skills.problem import Problem
from sks.skills.source.contents import Contents
from sks.skills.source.offer import Offer
from sks.storage.shelf import Shelf

_MOST_FILES_NAMED = 10


class Options(NamedTuple):
    """How every operation that installs skills is to go about it."""

    approve: Callable[[str, list[Problem]], None]
    """Gets a skill's name and its risk findings, and raises to refuse it. A dry run never asks."""
    dry_run: bool = False
    force: bool = False
    """Whether local edits are replaced. They are then kept in the trash."""
    only_version: str | None = None
    """The `version` of an earlier outcome, which the user has read. Any other is refused."""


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

    def plan(
        self, placement: Placement, outcome: Outcome, agents: list[str], exactly: bool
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
        links = []
        if placement.offer.is_folder:  # agents load nothing but a SKILL.md
            placement.entry.agents = sorted({*placement.entry.agents, *agents})
            links = self.shelf.agent_links(agents, placement.target)
            outcome.links = links
        return Pending(placement, outcome, with_files, links)

    def write(self, planned: list[Pending]) -> None:
        """Write what was planned, unless this is a dry run."""
        if planned and not self.options.dry_run:
            batch.write(self.shelf, planned, self.options.force)

    def _approve_risks(self, offer: Offer, outcome: Outcome) -> None:
        outcome.risks = vet.risks(offer)
        if self.options.dry_run:
            for risk in outcome.risks:
                self.library.notify(str(risk))
        elif outcome.risks:
            self.options.approve(outcome.name, outcome.risks)

    def _mention_left_behind(self, offer: Offer, outcome: Outcome) -> None:
        outcome.left_behind = vet.left_behind(offer)
        if not outcome.left_behind:
            return
        named = ", ".join(outcome.left_behind[:_MOST_FILES_NAMED])
        if len(outcome.left_behind) > _MOST_FILES_NAMED:
            named += f" and {len(outcome.left_behind) - _MOST_FILES_NAMED:,} more"
        message = (
            f"{offer.name}: left behind as git-ignored, .env, or a dead or circular link: {named}"
        )
        self.library.notify(one_line(message))
