"""Keeps the skills and files that `sks` removed or replaced. Only restoring takes one out."""

import os
from collections.abc import Callable
from datetime import UTC, datetime

from sks.base import places, records
from sks.base.errors import SksError
from sks.base.records import AbsolutePath, Versioned
from sks.base.text import one_line
from sks.skills.additions import Addition
from sks.storage import adoptions, agent_settings, lockfile, receipts
from sks.storage.adoptions import Adoption
from sks.storage.agent_settings import DisableSwitches, Edits
from sks.storage.plan import Plan
from sks.storage.store import Installed

_ITEMS = places.PRIVATE_PREFIX + "items"  # a name that no scan enters


class Trashed(Versioned):
    """What is needed to bring one skill or file back."""

    name: str = ""
    kind: str | None = None
    """`server` for a copy of the list that is kept for one, or `conversation` or `attachment`."""
    removed: str = ""
    paths: list[AbsolutePath] = []
    """Where the items were: the skill first, then links to it."""
    lock_entry: lockfile.LockEntry | None = None
    lock_seen: list[lockfile.Seen] | None = None
    lock_project: AbsolutePath | None = None
    receipt: lockfile.Hashes | None = None
    receipt_executable: list[str] | None = None
    receipt_source_hash: str | None = None
    adoptions: list[Adoption] | None = None
    switches: list[Addition] | None = None
    """The switches by which `disable` hid the skill in agents."""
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
        self.lock_project = installed.store.project
        self.lock_entry = installed.entry
        if receipt := receipts.of(self.path):
            self.receipt = receipt.files
            self.receipt_executable = receipt.executable
            self.receipt_source_hash = receipt.source_hash


def put_skill(
    plan: Plan,
    switches: DisableSwitches,
    name: str,
    paths: list[str],
    installed: Installed | None = None,
) -> None:
    """Trash a skill and the links to it, and move all that `sks` knows of it into the trash too."""
    trashed = Trashed(name=name, paths=paths)
    trashed.adoptions = adoptions.at(trashed.path) or None
    trashed.switches = switches.of(name, paths) or None
    if installed:
        trashed.note_installed(installed)
        trashed.lock_seen = installed.store.lock().seen_with(installed.entry) or None
    put(plan, trashed)
    if installed:
        installed.store.set_entry(plan, installed.name, None)
    receipts.drop(plan, trashed.path)
    adoptions.change(plan, drop=trashed.adoptions or ())
    if trashed.switches:
        agent_settings.change(plan, Edits(drop=trashed.switches))


def put(plan: Plan, trashed: Trashed) -> None:
    """Move the paths to a new place in the trash."""
    fill(plan, _new_place(plan, trashed), trashed)


def keep_copy(plan: Plan, trashed: Trashed) -> str:
    """Copy what a later step will replace to the trash, and return the id of that entry."""
    folder = _new_place(plan, trashed)
    plan.write(_entry_path(folder), records.encoded(trashed))
    plan.keep_copy(trashed.path, kept_at(folder, trashed))
    return os.path.basename(folder)


def fill(plan: Plan, folder: str, trashed: Trashed) -> None:
    """Move into the folder those of the items that are not there yet."""
    plan.write(_entry_path(folder), records.encoded(trashed))
    for number, path in enumerate(trashed.paths):
        if plan.exists(path) and not plan.exists(_item(folder, number, path)):
            plan.move(path, _item(folder, number, path))


def is_filled(folder: str, trashed: Trashed) -> bool:
    """Tell whether the folder holds the skill itself."""
    return bool(trashed.paths) and os.path.lexists(_item(folder, 0, trashed.path))


def kept_at(folder: str, trashed: Trashed) -> str:
    """Return where in the folder the skill itself is."""
    return _item(folder, 0, trashed.path)


def take_out(plan: Plan, folder: str, trashed: Trashed) -> None:
    """Move the items back, and delete the entry. A link whose place is taken is given up."""
    for number, path in enumerate(trashed.paths):
        item = _item(folder, number, path)
        if plan.exists(item) and (number == 0 or not plan.exists(path)):
            plan.move(item, path)
    delete(plan, folder, trashed)


def delete(plan: Plan, folder: str, trashed: Trashed) -> None:
    """Delete what is left of an entry that has been restored."""
    for number, path in enumerate(trashed.paths):
        plan.delete(_item(folder, number, path))
    plan.delete(_entry_path(folder))
    plan.remove_if_empty(os.path.join(folder, _ITEMS))
    plan.remove_if_empty(folder)


def contents(notify: Callable[[str], object]) -> dict[str, Trashed]:
    """Return what is in the trash, by folder, the newest first.

    A damaged entry is reported, and does not hide the others.
    """
    if not os.path.isdir(_home()):
        return {}
    found = {}
    for name in sorted(os.listdir(_home()), reverse=True):
        folder = os.path.join(_home(), name)
        items = os.path.join(folder, _ITEMS)
        try:
            trashed = records.load(_entry_path(folder), Trashed)
            if is_filled(folder, trashed):
                found[folder] = trashed
            elif os.path.isdir(items) and os.listdir(items):
                message = f"The trash entry {name} does not say where its files were."
                raise SksError(message, "damaged_file")
        except SksError as error:
            notify(one_line(f"{error} Its files are in {items}."))
    return found


def _new_place(plan: Plan, trashed: Trashed) -> str:
    """Date the entry, and name a folder for it."""
    while True:
        now = datetime.now(UTC)
        trashed.removed = now.isoformat(timespec="seconds")
        folder = os.path.join(_home(), now.strftime("%Y%m%d-%H%M%S-%f"))
        if not plan.exists(folder):
            return folder


def _entry_path(folder: str) -> str:
    return os.path.join(folder, "entry.json")


def _home() -> str:
    return os.path.join(places.data_dir(), "trash")


def _item(folder: str, number: int, path: str) -> str:
    """Return where the trash keeps one of an entry's paths. The skill itself has the number 0."""
    return os.path.join(folder, _ITEMS, f"{number}-{os.path.basename(path)}")
