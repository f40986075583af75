"""The trash: removed or replaced files, kept until they are restored."""

import os
from collections.abc import Callable, Container
from datetime import UTC, datetime
from typing import TypeVar

from sks.base import app_paths, stored_files
from sks.base.errors import SksError
from sks.base.message import Message, sanitize
from sks.base.stored_files import AbsolutePath, StoredFile
from sks.base.text import to_single_line
from sks.changes.plan import Plan

_ITEMS = app_paths.TEMP_PREFIX + "items"  # scans skip this name


class TrashEntry(StoredFile):
    """What is needed to restore one skill or file."""

    name: str = ""
    kind: str | None = None
    """`server`, `conversation`, `attachment` or `tidy`. None for a skill or any other file."""
    removed: str = ""
    paths: list[AbsolutePath] = []
    """The original paths: the main item first, then the symlinks to it."""
    replaced_by: str | None = None
    """For a file that was edited in place, the hash of the new content."""

    @property
    def path(self) -> str:
        return self.paths[0]

    @property
    def links(self) -> list[str]:
        return self.paths[1:]


Entry = TypeVar("Entry", bound=TrashEntry)


def move_to_trash(plan: Plan, trashed: TrashEntry, skip: Container[str] = ()) -> str:
    """Move the entry's paths, except `skip`, into the trash, and return its id."""
    folder = _choose_entry_folder(plan, trashed)
    move_into_entry(plan, folder, trashed, skip)
    return os.path.basename(folder)


def copy_to_trash(plan: Plan, trashed: TrashEntry) -> str:
    """Back up a file or folder that a later step replaces. Return the entry's id."""
    folder = _choose_entry_folder(plan, trashed)
    plan.write(_get_metadata_path(folder), stored_files.encode(trashed))
    plan.copy_to_trash(trashed.path, get_main_item_path(folder, trashed))
    return os.path.basename(folder)


def move_into_entry(
    plan: Plan, folder: str, trashed: TrashEntry, skip: Container[str] = ()
) -> None:
    plan.write(_get_metadata_path(folder), stored_files.encode(trashed))
    for number, path in enumerate(trashed.paths):
        item = _get_item_path(folder, number, path)
        if path not in skip and plan.exists(path) and not plan.exists(item):
            plan.move(path, item)


def has_main_item(folder: str, trashed: TrashEntry) -> bool:
    return bool(trashed.paths) and os.path.lexists(_get_item_path(folder, 0, trashed.path))


def get_main_item_path(folder: str, trashed: TrashEntry) -> str:
    return _get_item_path(folder, 0, trashed.path)


def restore_entry(plan: Plan, folder: str, trashed: TrashEntry) -> None:
    """Move the items back and delete the entry. A symlink whose path is taken is dropped."""
    for number, path in enumerate(trashed.paths):
        item = _get_item_path(folder, number, path)
        if plan.exists(item) and (number == 0 or not plan.exists(path)):
            plan.move(item, path)
    delete_entry(plan, folder, trashed)


def delete_entry(plan: Plan, folder: str, trashed: TrashEntry) -> None:
    """Delete what remains of a restored entry."""
    for number, path in enumerate(trashed.paths):
        plan.delete(_get_item_path(folder, number, path))
    plan.delete(_get_metadata_path(folder))
    plan.remove_if_empty(os.path.join(folder, _ITEMS))
    plan.remove_if_empty(folder)


def load_entry(folder: str, model: type[Entry]) -> Entry:
    return stored_files.load(_get_metadata_path(folder), model)


def list_entries(notify: Callable[[Message], object], model: type[Entry]) -> dict[str, Entry]:
    """Return the entries by folder, newest first. A damaged one is reported and skipped."""
    if not os.path.isdir(_trash_dir()):
        return {}
    found = {}
    for name in sorted(os.listdir(_trash_dir()), reverse=True):
        folder = os.path.join(_trash_dir(), name)
        items = os.path.join(folder, _ITEMS)
        try:
            trashed = load_entry(folder, model)
            # A run of `tidy` may only have moved skills, and then has no items.
            if has_main_item(folder, trashed) or (trashed.kind == "tidy" and trashed.paths):
                found[folder] = trashed
            elif os.path.isdir(items) and os.listdir(items):
                message = Message(
                    "The trash entry {name} does not record where its files came from.", name=name
                )
                raise SksError(message, "damaged_file")
        except SksError as error:
            message = Message("{error} Its files are in {items}.", error=error.message, items=items)
            notify(sanitize(message, to_single_line))
    return found


def _choose_entry_folder(plan: Plan, trashed: TrashEntry) -> str:
    """Set the entry's time, and return an unused folder for it."""
    while True:
        now = datetime.now(UTC)
        trashed.removed = now.isoformat(timespec="seconds")
        folder = os.path.join(_trash_dir(), now.strftime("%Y%m%d-%H%M%S-%f"))
        if not plan.exists(folder):
            return folder


def _get_metadata_path(folder: str) -> str:
    return os.path.join(folder, "entry.json")


def _trash_dir() -> str:
    return os.path.join(app_paths.data_dir(), "trash")


def _get_item_path(folder: str, number: int, path: str) -> str:
    """Return where one of an entry's paths is kept. The main item is number 0."""
    return os.path.join(folder, _ITEMS, f"{number}-{os.path.basename(path)}")
