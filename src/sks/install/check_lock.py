"""`sks install --check`: compares installed skills with the lock file, offline."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sks.base import hashing
from sks.base.errors import SksError
from sks.base.paths import relative_posix_path
from sks.install.file_modes import ExecutableBits
from sks.install.orphans import find_orphans
from sks.install.state.agent_symlinks import find_stale_symlinks
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.store import InstalledSkill, Store, find_file_in_the_way
from sks.library import Library

State = Literal["ok", "missing", "edited", "outdated", "orphaned"]


class SkillState(NamedTuple):
    """One skill's state, compared with the lock file."""

    name: str
    state: State
    path: str
    files: Sequence[str] = ()
    """The files that differ, or the symlinks that are missing or stale."""


class LockComparison(NamedTuple):
    skills: list[SkillState]

    @property
    def mismatched(self) -> list[SkillState]:
        return [skill for skill in self.skills if skill.state != "ok"]

    def record(self) -> dict[str, object]:
        return {"ok": not self.mismatched, "skills": self.skills}


def compare_with_lock(library: Library, local: bool = True) -> LockComparison:
    """Compare the project's skills or, unless `local`, the user's with the lock file."""
    store = Store.for_scope(library.project, local)
    lock = store.require_lock()
    skills = [
        _compare_with_lock_entry(InstalledSkill(store, name, entry))
        for name, entry in lock.skills.items()
    ]
    for orphan in find_orphans(store, lock, library.project):
        skills.append(SkillState(orphan.name, "orphaned", orphan.folder, orphan.edited))
    return LockComparison(sorted(skills, key=lambda skill: skill.name))


def _compare_with_lock_entry(installed: InstalledSkill) -> SkillState:
    name = installed.name
    folder = installed.folder
    if not os.path.isdir(folder):
        return SkillState(name, "missing", folder)
    expected = installed.entry.expected_hashes
    present = InstalledFiles(folder, expected)
    if present.edited:
        return SkillState(name, "edited", folder, present.edited)
    if outdated := hashing.diff_hashes(present.hashes, expected):
        return SkillState(name, "outdated", folder, list(outdated))
    if with_old_mode := ExecutableBits.for_entry(folder, installed.entry).find_pending_changes():
        return SkillState(name, "outdated", folder, list(with_old_mode))
    if links := _find_missing_symlinks(installed):
        return SkillState(name, "missing", folder, links)
    if links := find_stale_symlinks(installed):
        return SkillState(name, "outdated", folder, links)
    return SkillState(name, "ok", folder)


def _find_missing_symlinks(installed: InstalledSkill) -> list[str]:
    """Return the missing symlinks, or the error that prevents creating them."""
    store = installed.store
    try:
        links = store.find_missing_symlinks(installed.entry.agents, installed.folder)
    except SksError as error:
        return [str(error)]
    links = [link for link in links if not find_file_in_the_way(link)]  # `install` skips those
    return [relative_posix_path(link, store.project) if store.project else link for link in links]
