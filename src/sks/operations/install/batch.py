"""Writes the skills that have passed every check, and their entries in the lock file."""

import os
from typing import NamedTuple

from sks.base.errors import SksError
from sks.operations.install import agent_links
from sks.operations.install.outcome import Outcome, recording_failure
from sks.operations.install.placement import Placement
from sks.storage import receipts, swap, writing
from sks.storage.lockfile import Lock, LockEntry
from sks.storage.shelf import Installed, Shelf


class Pending(NamedTuple):
    """What is to be written for one skill."""

    placement: Placement
    outcome: Outcome
    with_files: bool
    links: list[str]


def write(shelf: Shelf, batch: list[Pending], force: bool) -> None:
    """Write the skills. The lock file is read once and written twice, however many there are."""
    outcomes = [pending.outcome for pending in batch]
    with recording_failure(*outcomes), writing.exclusively():
        for folder in {os.path.dirname(pending.placement.target) for pending in batch}:
            swap.recover(folder)
        lock = shelf.lock()
        # New skills are recorded first: a folder without an entry would look like the user's.
        new = _new_entries(batch, lock)
        saved = lock.skills | new
        if new:
            shelf.save(lock.model_copy(update={"skills": saved}))
        try:
            for pending in batch:
                with recording_failure(pending.outcome):
                    _write_one(pending, lock, force)
        finally:
            # An interruption may fall between a skill's files and its entry.
            for name, entry in new.items():
                if name not in lock.skills and entry.is_whole(shelf.place(name)):
                    lock.skills[name] = entry
            if lock.skills != saved:
                shelf.save(lock)


def _new_entries(batch: list[Pending], lock: Lock) -> dict[str, LockEntry]:
    """Return the entries of the skills that have neither an entry nor a folder yet."""
    placements = [pending.placement for pending in batch]
    return {
        placement.name: placement.entry
        for placement in placements
        if placement.name not in lock.skills and not os.path.lexists(placement.target)
    }


def _write_one(pending: Pending, lock: Lock, force: bool) -> None:
    """Write a skill's files and links, and put its entry into the lock, which the caller saves."""
    placement = pending.placement
    if lock.skills.get(placement.name) != placement.old:
        raise SksError(f"Another sks changed {placement.name} meanwhile. Try again.", "busy")
    if pending.with_files:
        placement.put(force)
    elif placement.entry.is_whole(placement.target):
        receipts.keep(placement.target, placement.entry.expected)
    placement.modes.apply()
    lock.skills[placement.name] = placement.entry
    installed = Installed(placement.shelf, placement.name, placement.entry)
    agent_links.bring_in_step(installed, pending.links)
