"""`sks install`: makes the installed skills match the lock file."""

import os
from contextlib import suppress

from sks.agent_settings.disable_overrides import DisableOverrides
from sks.base import hashing
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import join_truncated
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.install.file_modes import ExecutableBits
from sks.install.installer import Installer, InstallOptions
from sks.install.locked_overrides import sync_disable_overrides
from sks.install.orphans import Orphan, find_orphans
from sks.install.outcome import InstallOutcome, InstallSummary, record_errors, sort_by_name
from sks.install.refetch import refetch_skills
from sks.install.state import linked_skills, receipts, trashed_skill
from sks.install.state.agent_symlinks import find_stale_symlinks, update_symlinks
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.lockfile import LockEntry
from sks.install.state.store import InstalledSkill, Store
from sks.install.state.trashed_skill import SkillToTrash
from sks.library import Library


def install_from_lock(
    library: Library, options: InstallOptions, local: bool = True
) -> InstallSummary:
    """Install the skills in the project's lock file or, unless `local`, in the user's.

    Skills that are no longer listed go to the trash. Up-to-date skills need no network.
    """
    store = Store.for_scope(library.project, local)
    outcomes, to_fetch = execute(options.consent, _plan_offline, library, store, options.force)
    outcomes += refetch_skills(Installer(library, store, options), to_fetch, pinned=True).outcomes
    symlinks = {}
    if not local:
        symlinks = execute(options.consent, linked_skills.recreate_symlinks, library.notify)
    settings = execute(options.consent, sync_disable_overrides, library, store)
    return InstallSummary(sort_by_name(outcomes), symlinks=symlinks, settings=settings)


def _plan_offline(
    plan: Plan, library: Library, store: Store, force: bool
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
            outcomes.append(_repair_metadata(plan, library, installed))
        elif not force and _has_edits_to_keep(installed, present):
            outcomes.append(outcome := _repair_metadata(plan, library, installed))
            if not outcome.error:
                outcome.status, outcome.kept_edits = "kept", present.edited
            if missing := sorted(entry.files.keys() - present.hashes.keys()):
                library.notify(
                    Message(
                        "{name} lacks {files}. If you didn't delete that, as when git ignores it, "
                        "run `sks update {name} --force`.",
                        name=name,
                        files=join_truncated(missing),
                    )
                )
        else:
            to_fetch[name] = entry
            if present.edited and entry.main_file_name in present.hashes:
                with suppress(SksError), plan.all_or_nothing():  # installing it reports that
                    update_symlinks(plan, installed, entry.agents, library.notify)
    return outcomes, to_fetch


def _has_edits_to_keep(installed: InstalledSkill, present: InstalledFiles) -> bool:
    """Return whether a skill of the user's is the locked version, plus their edits.

    The receipt may be of an older version, if git has since brought the files and the lock file.
    """
    if installed.store.project or installed.entry.main_file_name not in present.hashes:
        return False
    receipt, expected = present.receipt, installed.entry.expected_hashes
    if receipt is None or receipt.source_hash in (None, installed.entry.hash):
        return bool(present.edited)
    differing = hashing.diff_hashes(present.hashes, expected)
    has_old_files = any(present.hashes.get(name) == receipt.files.get(name) for name in differing)
    return bool(present.edited) and not has_old_files and present.is_tracked_by_git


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
        trashed_skill.trash_skills(plan, overrides, [SkillToTrash(orphan.name, paths)])
        # Also if git removed the folder, and only symlinks were left.
        receipts.delete(plan, orphan.folder)
    return outcome


def _repair_metadata(plan: Plan, library: Library, installed: InstalledSkill) -> InstallOutcome:
    """Update the receipt, modes and symlinks of a skill whose files stay as they are."""
    folder, entry = installed.folder, installed.entry
    outcome = InstallOutcome(installed.name, path=folder, commit=entry.commit)
    with record_errors(outcome), plan.all_or_nothing():
        modes = ExecutableBits.for_entry(folder, entry)
        outcome.differences = modes.as_differences()
        if outcome.differences or find_stale_symlinks(installed):
            outcome.status = "updated"
        modes.apply(plan)
        outcome.links = update_symlinks(plan, installed, entry.agents, library.notify)
        receipts.save(
            plan, folder, entry.expected_hashes, entry.executable, entry.agents, entry.hash
        )
    return outcome
