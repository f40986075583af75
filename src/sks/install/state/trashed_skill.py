"""Trashes a skill together with sks's records of it, so that `restore` can bring back both."""

from sks.agent_settings import editor
from sks.agent_settings.disable_overrides import DisableOverrides
from sks.agent_settings.editor import SettingsEdits
from sks.agents.added_settings import Addition
from sks.base.hashing import FileHashes
from sks.base.stored_files import AbsolutePath
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry, move_to_trash
from sks.install.state import adoptions, lockfile, receipts
from sks.install.state.adoptions import Adoption
from sks.install.state.store import InstalledSkill


class TrashedSkill(TrashEntry):
    """A trash entry with everything that sks had recorded about the skill."""

    lock_entry: lockfile.LockEntry | None = None
    lock_seen: list[lockfile.SeenSkills] | None = None
    lock_project: AbsolutePath | None = None
    receipt: FileHashes | None = None
    receipt_executable: list[str] | None = None
    receipt_source_hash: str | None = None
    adoptions: list[Adoption] | None = None
    switches: list[Addition] | None = None
    """The overrides by which `sks disable` hid the skill in agents."""

    def record_install(self, installed: InstalledSkill) -> None:
        self.lock_project = installed.store.project
        self.lock_entry = installed.entry
        if receipt := receipts.load(self.path):
            self.receipt = receipt.files
            self.receipt_executable = receipt.executable
            self.receipt_source_hash = receipt.source_hash


def trash_skill(
    plan: Plan,
    overrides: DisableOverrides,
    name: str,
    paths: list[str],
    installed: InstalledSkill | None = None,
) -> None:
    """Trash a skill and its symlinks, with its lock entry, receipt and overrides."""
    trashed = TrashedSkill(name=name, paths=paths)
    trashed.adoptions = adoptions.find_by_target(trashed.path) or None
    trashed.switches = overrides.for_paths(name, paths) or None
    if installed:
        trashed.record_install(installed)
        trashed.lock_seen = installed.store.load_lock().get_seen_skills(installed.entry) or None
    move_to_trash(plan, trashed)
    if installed:
        installed.store.set_entry(plan, installed.name, None)
    receipts.delete(plan, trashed.path)
    adoptions.update(plan, drop=trashed.adoptions or ())
    if trashed.switches:
        editor.apply_edits(plan, SettingsEdits(drop=trashed.switches))
