"""`sks install`: makes the installed skills match the lock file."""

import os

from sks.agent_settings.disable_overrides import DisableOverrides
from sks.base.message import Message
from sks.base.text import join_truncated
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.install.file_modes import ExecutableBits
from sks.install.installer import Installer, InstallOptions
from sks.install.orphans import Orphan, find_orphans
from sks.install.outcome import InstallOutcome, InstallSummary, record_errors, sort_by_name
from sks.install.refetch import refetch_skills
from sks.install.state import receipts, trashed_skill
from sks.install.state.agent_symlinks import find_stale_symlinks, update_symlinks
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.lockfile import LockEntry
from sks.install.state.store import InstalledSkill, Store
from sks.library import Library


def install_from_lock(
    library: Library, options: InstallOptions, local: bool = True
) -> InstallSummary:
    """Install the skills in the project's lock file or, unless `local`, in the user's.

    Skills that are no longer listed go to the trash. Up-to-date skills need no network.
    """
    store = Store.for_scope(library.project, local)
    outcomes, to_fetch = execute(options.consent, _plan_offline, library, store)
    outcomes += refetch_skills(Installer(library, store, options), to_fetch, pinned=True).outcomes
    return InstallSummary(sort_by_name(outcomes))


def _plan_offline(
    plan: Plan, library: Library, store: Store
) -> tuple[list[InstallOutcome], dict[str, LockEntry]]:
    """Plan what needs no source. Return the outcomes, and the entries left to fetch."""
    lock = store.require_lock()
    orphans = find_orphans(store, lock, library.project)
    overrides = DisableOverrides(library)
    outcomes = [_remove_orphan(plan, library, overrides, orphan) for orphan in orphans]
    to_fetch = {}
    for name, entry in lock.skills.items():
        installed = InstalledSkill(store, name, entry)
        present = InstalledFiles(installed.folder, entry.expected_hashes)
        if os.path.isdir(installed.folder) and present.hashes == entry.expected_hashes:
            outcomes.append(_repair_metadata(plan, installed))
        else:
            to_fetch[name] = entry
    return outcomes, to_fetch


def _remove_orphan(
    plan: Plan, library: Library, overrides: DisableOverrides, orphan: Orphan
) -> InstallOutcome:
    """Trash an orphan, unless it has local edits.

    Its receipt is dropped, so if the user restores the skill, later installs leave it alone.
    """
    if orphan.edited:
        library.notify(
            Message(
                "{name} is no longer in the lock file, but is kept because it has local edits: "
                "{edited}. To remove it, run `sks rm`.",
                name=orphan.name,
                edited=join_truncated(orphan.edited),
            )
        )
        return InstallOutcome(orphan.name, "kept", orphan.folder)
    outcome = InstallOutcome(orphan.name, "removed", orphan.folder)
    with record_errors(outcome), plan.all_or_nothing():
        paths = [path for path in (orphan.folder, *orphan.links) if os.path.lexists(path)]
        trashed_skill.trash_skill(plan, overrides, orphan.name, paths)
        # Also if git removed the folder, and only symlinks were left.
        receipts.delete(plan, orphan.folder)
    return outcome


def _repair_metadata(plan: Plan, installed: InstalledSkill) -> InstallOutcome:
    """Update the receipt, modes and symlinks of a skill whose files are correct."""
    folder, entry = installed.folder, installed.entry
    outcome = InstallOutcome(installed.name, path=folder, commit=entry.commit)
    with record_errors(outcome), plan.all_or_nothing():
        modes = ExecutableBits.for_entry(folder, entry)
        outcome.differences = modes.as_differences()
        if outcome.differences or find_stale_symlinks(installed):
            outcome.status = "updated"
        modes.apply(plan)
        update_symlinks(plan, installed, entry.agents)
        receipts.save(
            plan, folder, entry.expected_hashes, entry.executable, entry.agents, entry.hash
        )
    return outcome
