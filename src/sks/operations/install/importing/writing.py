"""Writes what taking skills over needs. No file is replaced, and a second run finishes a first."""

import os
from typing import NamedTuple

from sks.base import files
from sks.base.errors import SksError
from sks.operations.install.importing.origin import Origin, Wanted
from sks.operations.install.importing.result import Imported, recording_failure
from sks.storage import lockfile, receipts, swap, writing
from sks.storage.shelf import Shelf


class Planned(NamedTuple):
    """A skill that is ready to be entered in the lock."""

    wanted: Wanted
    origin: Origin
    result: Imported


def write(shelf: Shelf, batch: list[Planned]) -> None:
    """Enter the skills in the shelf's lock, which is read and written once."""
    with recording_failure(*(planned.result for planned in batch)), writing.exclusively():
        lock = shelf.lock()
        before = len(lock.skills)
        for planned in batch:
            with recording_failure(planned.result):
                name = planned.wanted.name
                if name in lock.skills:
                    raise SksError(f"Another sks installed {name} meanwhile.", "busy")
                _prepare(shelf, planned)
                lock.skills[name] = planned.origin.entry
        if len(lock.skills) > before:
            shelf.save(lock)


def _prepare(shelf: Shelf, planned: Planned) -> None:
    """Give a skill its missing files, its links and its receipt."""
    folder = planned.wanted.folder
    for path in (folder, *planned.result.linked):
        if os.path.islink(path) or lockfile.hashes_in(path) != planned.wanted.hashes:
            raise SksError(f"{path} changed meanwhile. Try again.", "busy")
    for copy in planned.result.linked:
        _replace_with_link(shelf, copy, folder)
    for way, data in planned.origin.missing.items():
        files.write(os.path.join(folder, way), data)
    # A receipt lets an update replace the files unasked, so it must never cover an edit.
    is_edited = bool(planned.origin.edits)
    receipts.keep(folder, planned.origin.entry.files if is_edited else lockfile.hashes_in(folder))
    receipts.keep_executable(folder, planned.origin.entry.executable)


def _replace_with_link(shelf: Shelf, copy: str, folder: str) -> None:
    """Put a link to the folder in the place of its identical copy."""
    swap.recover(os.path.dirname(copy))
    staged = files.sibling(copy)
    shelf.link(staged, folder)
    swap.replace(staged, copy)
