"""Compares a shelf with its lock, which is what `sks install --check` does."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sks.base.errors import SksError
from sks.base.paths import relative
from sks.library import Library
from sks.operations.install import orphans
from sks.operations.install.installer import stale_links
from sks.operations.install.modes import Modes
from sks.storage import lockfile, receipts
from sks.storage.shelf import Installed, Shelf

State = Literal["ok", "missing", "edited", "outdated", "orphaned"]


class Standing(NamedTuple):
    """How one skill stands against the lock."""

    name: str
    state: State
    path: str
    files: Sequence[str] = ()
    """The files that differ, or the links that are missing or stale."""


class Drift(NamedTuple):
    """How all the skills of a shelf stand against its lock."""

    skills: list[Standing]

    @property
    def out_of_step(self) -> list[Standing]:
        return [skill for skill in self.skills if skill.state != "ok"]

    def record(self) -> dict[str, object]:
        return {"ok": not self.out_of_step, "skills": self.skills}


def drift(library: Library, local: bool = True) -> Drift:
    """Compare the project's skills or, unless `local`, the user's with their lock.

    Nothing is written, and no source is asked.
    """
    shelf = Shelf.of(library.project, local)
    lock = shelf.existing_lock()
    skills = [_standing(Installed(shelf, name, entry)) for name, entry in lock.skills.items()]
    for orphan in orphans.find(shelf, lock, library.project):
        skills.append(Standing(orphan.name, "orphaned", orphan.folder, orphan.edited))
    return Drift(sorted(skills, key=lambda skill: skill.name))


def _standing(installed: Installed) -> Standing:
    name = installed.name
    folder = installed.folder
    if not os.path.isdir(folder):
        return Standing(name, "missing", folder)
    now = lockfile.hashes_in(folder)
    expected = installed.entry.expected
    if now != expected:
        receipt = receipts.of(folder)
        as_left = receipt.files if receipt else None
        if now == as_left:
            return Standing(name, "outdated", folder, list(lockfile.differences(now, expected)))
        edited = lockfile.differences(as_left or expected, now)
        return Standing(name, "edited", folder, list(edited))
    if with_old_mode := Modes.of(folder, installed.entry).pending():
        return Standing(name, "outdated", folder, list(with_old_mode))
    if links := _missing_links(installed):
        return Standing(name, "missing", folder, links)
    if links := stale_links(installed):
        return Standing(name, "outdated", folder, links)
    return Standing(name, "ok", folder)


def _missing_links(installed: Installed) -> list[str]:
    """Return the links that the lock asks for and that are not there, or what is in their way."""
    shelf = installed.shelf
    try:
        links = shelf.missing_links(installed.entry.agents, installed.folder)
    except SksError as error:
        return [str(error)]
    return [relative(link, shelf.project) if shelf.project else link for link in links]
