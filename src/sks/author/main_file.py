"""Edits skills' main files, and records the edit in the lock file if the skill is installed."""

from collections.abc import Callable
from functools import partial

from sks.base import hashing
from sks.base.errors import SksError
from sks.base.message import Message
from sks.changes.plan import Plan
from sks.install.state import receipts
from sks.install.state.lockfile import HeaderChanges, LockEntry, LockFile
from sks.install.state.store import Store, find_installed
from sks.library import Library
from sks.skills.skill import MAX_FILE_SIZE, Skill


def read_main_file(plan: Plan, skill: Skill) -> bytes:
    data = plan.read(skill.path, MAX_FILE_SIZE)
    if data is None:
        raise SksError(Message("{path} no longer exists.", path=skill.path), "skill_not_found")
    return data


def save_main_files(
    plan: Plan,
    library: Library,
    contents: dict[Skill, bytes],
    record_change: Callable[[Skill, HeaderChanges], None],
) -> None:
    """Write each skill's new content, in a way that doesn't count as a local edit.

    `record_change` applies the same change to the lock entry's `HeaderChanges`.
    """
    locks: dict[Store, LockFile] = {}
    for skill, new in contents.items():
        old = read_main_file(plan, skill)
        if new == old:
            continue
        plan.write(skill.path, new)
        installed = find_installed(library.project, skill.path)
        if installed is None:
            continue
        if installed.store not in locks:
            locks[installed.store] = installed.store.load_lock(plan)
        old_hash, new_hash = hashing.hash_content(old), hashing.hash_content(new)
        _update_lock_entry(
            locks[installed.store].skills[installed.name],
            old_hash,
            new_hash,
            partial(record_change, skill),
        )
        receipt = receipts.load(installed.folder)
        if receipt and receipt.files.get(installed.entry.main_file_name) == old_hash:
            receipts.save(
                plan, installed.folder, receipt.files | {installed.entry.main_file_name: new_hash}
            )
    for store, lock in locks.items():
        store.save_lock(plan, lock)


def _update_lock_entry(
    entry: LockEntry, old_hash: str, new_hash: str, record_change: Callable[[HeaderChanges], None]
) -> None:
    source_hash = entry.files.get(entry.main_file_name)
    changes = entry.changes or HeaderChanges()
    record_change(changes)
    # A file that was also edited by hand must still count as edited.
    if old_hash in (source_hash, changes.hash):
        changes.hash = new_hash
    entry.changes = None if new_hash == source_hash else changes
