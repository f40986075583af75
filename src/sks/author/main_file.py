"""Changes skills' main files and, for those that were installed, notes that in their lock."""

from collections.abc import Callable

from sks.base.errors import SksError
from sks.library import Library
from sks.skills.skill import MAX_FILE_SIZE, Skill
from sks.storage import lockfile, receipts
from sks.storage.lockfile import HeaderChanges, Lock, LockEntry
from sks.storage.plan import Plan
from sks.storage.store import Store, installed_skill


def read_main_file(plan: Plan, skill: Skill) -> bytes:
    data = plan.read(skill.path, MAX_FILE_SIZE)
    if data is None:
        raise SksError(f"{skill.path} is gone.", "skill_not_found")
    return data


def save_main_files(
    plan: Plan,
    library: Library,
    contents: dict[Skill, bytes],
    note: Callable[[HeaderChanges], None],
) -> None:
    """Give each skill's file its new bytes, in a way that does not look like a local edit.

    `note` makes the same change to what the lock saves of an installed skill's header.
    """
    locks: dict[Store, Lock] = {}
    for skill, new in contents.items():
        old = read_main_file(plan, skill)
        if new == old:
            continue
        plan.write(skill.path, new)
        installed = installed_skill(library.project, skill.path)
        if installed is None:
            continue
        if installed.store not in locks:
            locks[installed.store] = installed.store.lock(plan)
        old_hash, new_hash = lockfile.hash_of(old), lockfile.hash_of(new)
        _note_in(locks[installed.store].skills[installed.name], old_hash, new_hash, note)
        receipt = receipts.of(installed.folder)
        if receipt and receipt.files.get(installed.entry.main) == old_hash:
            receipts.keep(plan, installed.folder, receipt.files | {installed.entry.main: new_hash})
    for home, lock in locks.items():
        home.save(plan, lock)


def _note_in(
    entry: LockEntry, old_hash: str, new_hash: str, note: Callable[[HeaderChanges], None]
) -> None:
    source_hash = entry.files.get(entry.main)
    changes = entry.changes or HeaderChanges()
    note(changes)
    # A file that was also edited by hand must go on looking edited.
    if old_hash in (source_hash, changes.hash):
        changes.hash = new_hash
    entry.changes = None if new_hash == source_hash else changes
