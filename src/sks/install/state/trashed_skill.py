"""Trashes a skill together with sks's records of it, so that `restore` can bring back both."""

import os
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import NamedTuple

from sks.agent_settings import editor
from sks.agent_settings.disable_overrides import DisableOverrides
from sks.agent_settings.editor import SettingsEdits
from sks.agents.added_settings import Addition
from sks.base import stored_files, textfile
from sks.base.errors import SksError
from sks.base.hashing import FileHashes
from sks.base.stored_files import AbsolutePath, Base64Data
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry, move_to_trash
from sks.install.state import adoptions, linked_skills, lockfile, receipts
from sks.install.state.adoptions import Adoption
from sks.install.state.store import InstalledSkill, Store


class TrashedSkill(TrashEntry):
    """A trash entry with everything that sks had recorded about the skill."""

    lock_entry: lockfile.LockEntry | None = None
    lock_seen: list[lockfile.SeenSkills] | None = None
    lock_project: AbsolutePath | None = None
    receipt: FileHashes | None = None
    receipt_executable: list[str] | None = None
    receipt_source_hash: str | None = None
    receipt_copied_symlinks: dict[str, FileHashes] | None = None
    merge_base: Base64Data | None = None
    adoptions: list[Adoption] | None = None
    switches: list[Addition] | None = None
    """The overrides by which `sks disable` hid the skill in agents."""

    lock_linked: dict[str, lockfile.LinkedSkill] | None = None
    batch: str | None = None
    """An id shared by the skills that one command removed, so that one can restore them."""

    def record_install(self, installed: InstalledSkill) -> None:
        self.lock_project = installed.store.project
        self.lock_entry = installed.entry
        if receipt := receipts.load(self.path):
            self.receipt = receipt.files
            self.receipt_executable = receipt.executable
            self.receipt_source_hash = receipt.source_hash
            self.receipt_copied_symlinks = receipt.copied_symlinks
            with suppress(SksError):
                path = receipts.get_merge_base_path(self.path)
                self.merge_base = textfile.read_bytes(path, stored_files.MAX_BYTES)


class SkillToTrash(NamedTuple):
    name: str
    paths: list[str]
    """The skill, followed by the symlinks to it."""
    installed: InstalledSkill | None = None


def trash_skills(
    plan: Plan, overrides: DisableOverrides, skills: list[SkillToTrash], batch: str | None = None
) -> None:
    """Trash skills and their symlinks, with their lock entries, receipts and overrides."""
    linked = linked_skills.RecordIndex(
        linked_skills.load_for_skills(os.path.basename(skill.paths[0]) for skill in skills)
    )
    switches = overrides.for_removal([(skill.name, skill.paths) for skill in skills])
    load_lock = cache(Store.load_lock)
    entries: list[TrashedSkill] = []
    removed_from: dict[Store, dict[str, lockfile.LockEntry | None]] = {}
    for name, paths, installed in skills:
        trashed = TrashedSkill(name=name, paths=paths, batch=batch)
        trashed.adoptions = adoptions.find_by_target(trashed.path) or None
        trashed.switches = switches.get(trashed.path) or None
        trashed.lock_linked = linked.select_skill(paths) or None
        if installed:
            trashed.record_install(installed)
            trashed.lock_seen = load_lock(installed.store).get_seen_skills(installed.entry) or None
            removed_from.setdefault(installed.store, {})[installed.name] = None
        move_to_trash(plan, trashed)
        entries.append(trashed)
    for store, removed in removed_from.items():
        store.set_entries(plan, removed)
    for trashed in entries:
        receipts.delete(plan, trashed.path)
    linked_skills.update(plan, drop=[trashed.lock_linked or {} for trashed in entries])
    adoptions.update(plan, drop=[move for trashed in entries for move in trashed.adoptions or ()])
    if switches:
        editor.apply_edits(plan, SettingsEdits(drop=[*chain(*switches.values())]))
