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
from sks.storage.shelf import Installed

_ITEMS = places.PRIVATE_PREFIX + "items"  # a name that no scan enters


class Trashed(Versioned):
    """What is needed to bring one removed skill back."""

    name: str = ""
    removed: str = ""
    paths: list[AbsolutePath] = []
    """Where the items were: the skill first, then links to it."""
    lock_entry: lockfile.LockEntry | None = None
    lock_seen: list[lockfile.Seen] | None = None
    lock_project: AbsolutePath | None = None
    receipt: lockfile.Hashes | None = None
    receipt_executable: list[str] | None = None
    adoptions: list[Adoption] | None = None
    replaced_by: str | None = None
    """For a script that `annotate` changed in place, the hash of what it wrote there."""

    @property
    def path(self) -> str:
        """Where the skill itself was."""
        return self.paths[0]

    @property
    def links(self) -> list[str]:
        """Where the links to it were."""
        return self.paths[1:]

    def note_installed(self, installed: Installed) -> None:
        """Record what `sks` knows of the installed skill, so that it comes back with the files."""
        self.lock_project = installed.shelf.project
        self.lock_entry = installed.entry
        self.receipt = receipts.of(self.path)
        self.receipt_executable = receipts.executable_in(self.path)


def put(
    name: str, paths: list[str], *, installed: Installed | None = None, copy: bool = False
) -> str:
    """Move the paths, or copy them, to a new place in the trash. The caller holds the lock.

    A copy is kept only if the caller goes on to change the original.
    """
    record = Trashed(name=name, paths=[os.path.abspath(path) for path in paths])
    if installed:
        record.note_installed(installed)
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
    if not is_filled(folder, record):
        item = _item(folder, 0, record.path)
        leftovers.note_copy(record.path, item, holder=folder)
        files.private_folder("trash", os.path.basename(folder))
        records.save(os.path.join(folder, "entry.json"), record)
        transfer(record.path, item)
    for number, link in enumerate(record.links, 1):
        item = _item(folder, number, link)
        if os.path.islink(link) and not os.path.lexists(item):
            transfer(link, item)


def is_filled(folder: str, record: Trashed) -> bool:
    """Tell whether the folder holds the skill itself."""
    return bool(record.paths) and os.path.lexists(_item(folder, 0, record.path))


def kept_at(folder: str, record: Trashed) -> str:
    """Return where in the folder the skill itself is."""
    return _item(folder, 0, record.path)


def empty(folder: str, record: Trashed) -> None:
    """Move the items back, and delete the folder. A link whose place is taken is given up."""
    if is_filled(folder, record):
        files.move(_item(folder, 0, record.path), record.path)
    for number, link in enumerate(record.links, 1):
        item = _item(folder, number, link)
        if os.path.lexists(item) and not os.path.lexists(link):
            files.move(item, link)
    files.discard(folder)


def contents(notify: Callable[[str], object]) -> dict[str, Trashed]:
    """Return what is in the trash, by folder, the newest first.

    A damaged record is reported, and does not hide the others.
    """
    if not os.path.isdir(_home()):
        return {}
    found = {}
    for name in sorted(os.listdir(_home()), reverse=True):
        folder = os.path.join(_home(), name)
        items = os.path.join(folder, _ITEMS)
        try:
            record = records.load(os.path.join(folder, "entry.json"), Trashed)
            if is_filled(folder, record):
                found[folder] = record
            elif os.path.isdir(items) and os.listdir(items):
                message = f"The trash entry {name} does not say where its files were."
                raise SksError(message, "damaged_file")
        except SksError as error:
            notify(one_line(f"{error} Its files are in {items}."))
    return found


def _home() -> str:
    return os.path.join(places.data_dir(), "trash")


def _item(folder: str, number: int, path: str) -> str:
    """Return where the trash keeps a record's path. The skill itself has the number 0."""
    return os.path.join(folder, _ITEMS, f"{number}-{os.path.basename(path)}")
