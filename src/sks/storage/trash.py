"""Where removed skills wait. Nothing here is ever deleted, except by restoring it."""

import os
from collections.abc import Callable
from datetime import UTC, datetime

from sks.base import files, leftovers, places, records
from sks.base.display import one_line
from sks.base.errors import SksError
from sks.base.records import AbsolutePath, Versioned
from sks.storage import lockfile, receipts
from sks.storage.adoptions import Adoption
from sks.storage.shelf import Shelf

_ITEMS = places.PRIVATE_PREFIX + "items"  # a name that no scan enters


class Trashed(Versioned):
    name: str = ""
    removed: str = ""
    paths: list[AbsolutePath] = []
    """Where the items were: the skill first, then links to it."""
    lock_entry: lockfile.LockEntry | None = None
    lock_project: AbsolutePath | None = None
    receipt: dict[str, str] | None = None
    adoptions: list[Adoption] | None = None

    def note_installed(self, shelf: Shelf, entry: lockfile.LockEntry) -> None:
        """Record what `sks` knows of the installed skill, so that it comes back with the files."""
        self.lock_project = shelf.project
        self.lock_entry = entry
        self.receipt = receipts.of(self.paths[0])


def put(
    name: str,
    paths: list[str],
    *,
    locked: tuple[Shelf, lockfile.LockEntry] | None = None,
    copy: bool = False,
) -> str:
    """Move the paths, or copy them, to a new place in the trash. The caller holds the lock.

    A copy is kept only if the caller goes on to change the original.
    """
    record = Trashed(name=name, paths=[os.path.abspath(path) for path in paths])
    if locked:
        record.note_installed(*locked)
    folder = new_place(record)
    fill(folder, record, files.copy if copy else files.move)
    return folder


def new_place(record: Trashed) -> str:
    """Date the record, and name a folder for it."""
    now = datetime.now(UTC)
    record.removed = now.isoformat(timespec="seconds")
    return os.path.join(_home(), now.strftime("%Y%m%d-%H%M%S-%f"))


def fill(folder: str, record: Trashed, transfer: Callable[[str, str], None] = files.move) -> None:
    """Bring into the folder those of the record's items that are not there yet."""
    main, *links = record.paths
    if not is_filled(folder, record):
        leftovers.note_copy(main, _item(folder, 0, main), holder=folder)
        files.private_folder("trash", os.path.basename(folder))
        records.save(os.path.join(folder, "entry.json"), record)
        transfer(main, _item(folder, 0, main))
    for number, link in enumerate(links, 1):
        item = _item(folder, number, link)
        if os.path.islink(link) and not os.path.lexists(item):
            transfer(link, item)


def is_filled(folder: str, record: Trashed) -> bool:
    """Whether the folder holds the skill itself."""
    return any(os.path.lexists(_item(folder, 0, main)) for main in record.paths[:1])


def empty(folder: str, record: Trashed) -> None:
    """Move the items back, and delete the folder. A link whose place is taken is given up."""
    main, *links = record.paths
    if is_filled(folder, record):
        files.move(_item(folder, 0, main), main)
    for number, link in enumerate(links, 1):
        item = _item(folder, number, link)
        if os.path.lexists(item) and not os.path.lexists(link):
            files.move(item, link)
    files.discard(folder)


def contents(notify: Callable[[str], object] | None = None) -> dict[str, Trashed]:
    """By folder, the newest first. A damaged entry is reported, and does not hide the others."""
    found = {}
    for name in sorted(os.listdir(_home()), reverse=True) if os.path.isdir(_home()) else []:
        folder = os.path.join(_home(), name)
        items = os.path.join(folder, _ITEMS)
        try:
            record = records.load(os.path.join(folder, "entry.json"), Trashed)
            if is_filled(folder, record):
                found[folder] = record
            elif os.path.isdir(items) and os.listdir(items):
                raise SksError(
                    f"The trash entry {name} does not say where its files were.", "damaged_file"
                )
        except SksError as error:
            if notify:
                notify(one_line(f"{error} Its files are in {items}."))
    return found


def _home() -> str:
    return os.path.join(places.data_dir(), "trash")


def _item(folder: str, number: int, path: str) -> str:
    return os.path.join(folder, _ITEMS, f"{number}-{os.path.basename(path)}")
