"""Brings a skill back from the trash, with all that `sks` knew of it."""

import os
import unicodedata
from collections.abc import Callable, Sequence

from sks.base.errors import SksError
from sks.base.prose import did_you_mean
from sks.storage import adoptions, jobs, receipts, shelf, steps, trash, writing
from sks.storage.lockfile import LockEntry
from sks.storage.shelf import Shelf
from sks.storage.trash import Trashed


def restore(
    reference: str,
    notify: Callable[[str], object],
    force: bool = False,
    dry_run: bool = False,
    command: Sequence[str] = (),
) -> Trashed:
    """Put back the newest entry with this name, former path or id."""
    with writing.exclusively(dry_run):
        entries = trash.contents(notify)
        folder = _find(reference, entries)
        record = entries[folder]
        main, *links = record.paths
        if os.path.lexists(main) and not force:
            raise SksError(
                f"{main} exists again. --force puts that in the trash instead.", "skill_exists"
            )
        plan = _steps(folder, record)
        for link in links:
            if os.path.lexists(link) and not shelf.points_to(link, main):
                notify(f"{link} is taken, so that link does not come back.")
        if not dry_run:
            jobs.run(plan, command)
    return record


def _steps(folder: str, record: Trashed) -> list[steps.Step]:
    """The steps that put the entry in place. What stands there goes, with its own records."""
    main = record.paths[0]
    name = os.path.basename(main)
    home = Shelf(record.lock_project) if record.lock_entry else shelf.holding(main)
    entry: LockEntry | None = None
    if home:
        entry = home.lock().skills.get(name) if record.lock_entry else home.entry(name)
    if record.adoptions:
        adoptions.journal()  # refuses a damaged one before anything moves
    plan: list[steps.Step] = []
    displaced = Trashed(name=record.name, paths=[main])
    if os.path.lexists(main):
        if home and entry:
            displaced.note_installed(home, entry)
        # An adoption holds for every version of one installed skill.
        if not (entry and record.lock_entry):
            displaced.adoptions = adoptions.at(main) or None
        plan.append(steps.Trash(folder=trash.new_place(displaced), record=displaced))
    plan.append(steps.Untrash(folder=folder, record=record))
    if home and (record.lock_entry or displaced.lock_entry):
        plan.append(
            steps.SetEntry(project=home.project, name=name, old=entry, new=record.lock_entry)
        )
    if record.receipt != receipts.of(main):
        plan.append(steps.SetReceipt(folder=main, hashes=record.receipt))
    plan.append(steps.SetAdoptions(add=record.adoptions or [], drop=displaced.adoptions or []))
    return plan


def _find(reference: str, entries: dict[str, Trashed]) -> str:
    """The folder of the newest entry among those that match most exactly."""
    path = os.path.abspath(os.path.expanduser(reference))
    paths = (path, path.removesuffix(os.sep + "SKILL.md"))
    for spell in (str, _composed, _caseless):
        for folder, record in entries.items():
            if spell(reference) in (spell(record.name), os.path.basename(folder)):
                return folder
        for folder, record in entries.items():
            if spell(record.paths[0]) in map(spell, paths):
                return folder
    near = did_you_mean(reference, (record.name for record in entries.values()))
    raise SksError(
        f"The trash has no {reference!r}.{near} `sks restore` lists it.", "skill_not_found"
    )


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _caseless(text: str) -> str:
    return _composed(unicodedata.normalize("NFD", text).casefold())
