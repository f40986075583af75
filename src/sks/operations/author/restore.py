"""Lists the trash, and brings a skill back from it with all that `sks` knew of the skill."""

import os
from collections.abc import Callable
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.names import composed, folded
from sks.base.prose import did_you_mean
from sks.operations.author.annotate import originals
from sks.storage import adoptions, jobs, receipts, shelf, steps, trash, writing
from sks.storage.links import points_to
from sks.storage.shelf import Installed, Shelf
from sks.storage.trash import Trashed
from sks.storage.writing import Resumed


class Restorable(NamedTuple):
    """A skill in the trash."""

    name: str
    removed: str
    """The time of its removal, in ISO 8601."""
    path: str
    id: str

    def record(self) -> dict[str, object]:
        return self._asdict()


class Restored(NamedTuple):
    name: str
    path: str
    links: list[str]

    def record(self) -> dict[str, object]:
        return {"name": self.name, "paths": [self.path, *self.links]}


def list_trash(notify: Callable[[str], object]) -> list[Restorable]:
    """Return what can be restored, the newest first. `notify` is told of what is damaged."""
    return [
        Restorable(record.name, record.removed, record.path, id=os.path.basename(folder))
        for folder, record in trash.contents(notify).items()
    ]


def restore(
    reference: str, notify: Callable[[str], object], force: bool = False, dry_run: bool = False
) -> Restored | Resumed:
    """Put back the newest skill in the trash with this name, former path or id."""
    command = ["restore", reference]
    if resumed := writing.resume(command, dry_run):
        return resumed
    with writing.exclusively(dry_run):
        contents = trash.contents(notify)
        if scripts := originals.chosen(reference, contents, notify):
            return _without_headers(reference, scripts, dry_run)
        folder = _find(reference, contents)
        record = contents[folder]
        if originals.can_go_back(record):
            return _without_headers(record.name, {folder: record}, dry_run)
        if os.path.lexists(record.path) and not force:
            message = f"{record.path} exists again. --force puts that in the trash instead."
            raise SksError(message, "skill_exists")
        plan = _steps(folder, record)
        for link in record.links:
            if os.path.lexists(link) and not points_to(link, record.path):
                notify(f"{link} is taken, so that link does not come back.")
        if not dry_run:
            jobs.run(plan, command)
    return Restored(record.name, record.path, record.links)


def _without_headers(name: str, scripts: dict[str, Trashed], dry_run: bool) -> Restored:
    """Undo `annotate`. The result of several scripts has the folder that holds them."""
    if not dry_run:
        originals.put_back(scripts)
    return Restored(name, os.path.commonpath([record.path for record in scripts.values()]), [])


def _steps(folder: str, record: Trashed) -> list[steps.Step]:
    """Return the steps that put the skill in place. What stands there goes, with its records."""
    name = os.path.basename(record.path)
    home = Shelf(record.lock_project) if record.lock_entry else shelf.holding(record.path)
    current = _installed_now(home, record) if home else None
    if record.adoptions:
        adoptions.journal()  # refuses a damaged one before anything moves
    plan: list[steps.Step] = []
    displaced = Trashed(name=record.name, paths=[record.path])
    if os.path.lexists(record.path):
        if current:
            displaced.note_installed(current)
        # An adoption holds for every version of one installed skill.
        if not (current and record.lock_entry):
            displaced.adoptions = adoptions.at(record.path) or None
        plan.append(steps.Trash(folder=trash.new_place(displaced), record=displaced))
    plan.append(steps.Untrash(folder=folder, record=record))
    if home and (record.lock_entry or displaced.lock_entry):
        old = current.entry if current else None
        plan.append(
            steps.SetEntry(
                project=home.project,
                name=name,
                old=old,
                new=record.lock_entry,
                seen=record.lock_seen,
            )
        )
    if record.receipt or receipts.of(record.path) is not None:
        receipt = steps.SetReceipt(
            folder=record.path,
            hashes=record.receipt,
            executable=record.receipt_executable,
            agents=record.lock_entry.agents if record.lock_entry else [],
        )
        plan.append(receipt)
    plan.append(steps.SetAdoptions(add=record.adoptions or [], drop=displaced.adoptions or []))
    return plan


def _installed_now(home: Shelf, record: Trashed) -> Installed | None:
    """Return what the lock now has in the trashed skill's place.

    If the skill brings an entry of its own, the lock must be written, so any damage is refused.
    """
    name = os.path.basename(record.path)
    entry = home.lock().skills.get(name) if record.lock_entry else home.entry(name)
    return Installed(home, name, entry) if entry else None


def _find(reference: str, contents: dict[str, Trashed]) -> str:
    """Return the folder of the newest skill among those that match most exactly."""
    path = os.path.abspath(os.path.expanduser(reference))
    paths = (path, path.removesuffix(os.sep + "SKILL.md"))
    for spell in (str, composed, folded):
        for folder, record in contents.items():
            if spell(reference) in (spell(record.name), os.path.basename(folder)):
                return folder
        for folder, record in contents.items():
            if spell(record.path) in map(spell, paths):
                return folder
    near = did_you_mean(reference, (record.name for record in contents.values()))
    message = f"The trash has no {reference!r}.{near} `sks restore` lists it."
    raise SksError(message, "skill_not_found")
