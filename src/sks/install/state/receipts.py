"""Receipts: what sks last installed in each skill's folder on this machine.

After pulling a teammate's lock file, the lock no longer says that. Without a receipt, an untouched
skill would then look edited.
"""

import os
from hashlib import sha256

from sks.base import app_paths, stored_files
from sks.base.errors import SksError
from sks.base.hashing import FileHashes
from sks.base.stored_files import StoredFile
from sks.changes.plan import Plan


class Receipt(StoredFile):
    folder: str = ""
    files: FileHashes = {}
    source_hash: str | None = None
    """The lock entry's `hash` at the time."""
    executable: list[str] | None = None
    """The files that are executable in the source, or None if not recorded."""
    agents: list[str] | None = None
    """The agents that it was linked into."""
    copied_symlinks: dict[str, FileHashes] | None = None
    """For each symlink in `files` that could not be created, the files of the copy in its place."""
    symlinks: dict[str, str] | None = None
    """In the receipt of the user's whole store: the symlinks of `LockFile.linked`, with targets."""


def load(folder: str, plan: Plan | None = None) -> Receipt | None:
    """Load a folder's receipt. A damaged one counts as missing, and a newer format raises."""
    try:
        receipt = (plan.load if plan else stored_files.load)(_get_receipt_path(folder), Receipt)
    except SksError as error:
        if error.code == "newer_format":
            raise
        return None
    return receipt if receipt.folder == folder else None


def save(
    plan: Plan,
    folder: str,
    files: FileHashes | None,
    executable: list[str] | None = None,
    agents: list[str] | None = None,
    source_hash: str | None = None,
    copied_symlinks: dict[str, FileHashes] | None = None,
) -> None:
    """Update a folder's receipt. None leaves a field unchanged. A new receipt needs `files`."""
    old = load(folder, plan)
    if old is None and files is None:
        return
    given = {
        "files": files,
        "executable": executable,
        "agents": agents,
        "source_hash": source_hash,
        "copied_symlinks": copied_symlinks,
    }
    changes = {key: value for key, value in given.items() if value is not None}
    new = (old or Receipt(folder=folder)).model_copy(update=changes)
    new.agents, new.copied_symlinks = new.agents or None, new.copied_symlinks or None
    if new != old:
        plan.write(_get_receipt_path(folder), stored_files.encode(new))


def save_symlinks(plan: Plan, folder: str, symlinks: dict[str, str]) -> None:
    if symlinks:
        plan.write(
            _get_receipt_path(folder),
            stored_files.encode(Receipt(folder=folder, symlinks=symlinks)),
        )
    else:
        delete(plan, folder)


def delete(plan: Plan, folder: str) -> None:
    if load(folder, plan):
        plan.delete(_get_receipt_path(folder))
        plan.delete(get_merge_base_path(folder))


def get_merge_base_path(folder: str) -> str:
    return _get_receipt_path(folder).removesuffix(".json") + ".zip"


def _get_receipt_path(folder: str) -> str:
    name = sha256(os.fsencode(folder)).hexdigest()[:32]
    return os.path.join(app_paths.data_dir(), "receipts", f"{name}.json")
