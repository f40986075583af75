"""Where removed skills wait. Nothing here is ever deleted, except by restoring it."""

import os
from contextlib import suppress
from datetime import UTC, datetime

from sks import files, places
from sks.errors import SksError
from sks.manage import lockfile, records
from sks.manage.records import Versioned
from sks.manage.shelf import Shelf
from sks.wording import did_you_mean

_ITEMS = places.PRIVATE_PREFIX + "items"  # a name that no scan enters


class Trashed(Versioned):
    name: str = ""
    removed: str = ""
    paths: list[str] = []
    """Where the items were: the skill first, then links to it."""
    lock_entry: lockfile.Entry | None = None
    lock_project: str | None = None


def put(
    name: str,
    paths: list[str],
    *,
    locked: tuple[Shelf, lockfile.Entry] | None = None,
    copy: bool = False,
) -> str:
    """Move the paths, or copy them, to a new place in the trash. The caller holds the lock."""
    now = datetime.now(UTC)
    folder = files.private_folder("trash", now.strftime("%Y%m%d-%H%M%S-%f"))
    record = Trashed(name=name, removed=now.isoformat(timespec="seconds"), paths=paths)
    if locked:
        record.lock_project, record.lock_entry = locked[0].project, locked[1]
    records.save(os.path.join(folder, "entry.json"), record)
    for number, path in enumerate(paths):
        item = _item(folder, number, path)
        if copy:
            files.copy(path, item)
        else:
            files.move(path, item)
    return folder


def contents() -> dict[str, Trashed]:
    """By folder, the newest first. One damaged entry does not hide the others."""
    home = os.path.join(places.data_dir(), "trash")
    found = {}
    for name in sorted(os.listdir(home), reverse=True) if os.path.isdir(home) else []:
        with suppress(SksError):
            record = records.load(os.path.join(home, name, "entry.json"), Trashed)
            if record.paths and os.path.lexists(
                _item(os.path.join(home, name), 0, record.paths[0])
            ):
                found[os.path.join(home, name)] = record
    return found


def restore(reference: str, force: bool = False, dry_run: bool = False) -> Trashed:
    """Put back the newest entry with this name, former path or id."""
    with files.writing(dry_run):
        folder, record = _find(reference)
        main, *links = record.paths
        if os.path.lexists(main) and not force:
            raise SksError(
                f"{main} exists again. --force puts that in the trash instead.", "skill_exists"
            )
        shelf = Shelf(record.lock_project)
        lock = shelf.lock() if record.lock_entry else None
        if dry_run:
            return record
        if os.path.lexists(main):
            entry = lock.skills.get(os.path.basename(main)) if lock else None
            put(record.name, [main], locked=(shelf, entry) if entry else None)
        for number, path in enumerate(links, 1):
            if os.path.lexists(item := _item(folder, number, path)) and not os.path.lexists(path):
                files.move(item, path)
        if lock and record.lock_entry:
            lock.skills[os.path.basename(main)] = record.lock_entry
            shelf.save(lock)
        files.move(_item(folder, 0, main), main)
        files.discard(folder)
    return record


def _find(reference: str) -> tuple[str, Trashed]:
    entries = contents()
    path = os.path.abspath(os.path.expanduser(reference))
    for folder, record in entries.items():
        names = (record.name.casefold(), os.path.basename(folder))
        if reference.casefold() in names or record.paths[0] in (
            path,
            path.removesuffix(os.sep + "SKILL.md"),
        ):
            return folder, record
    near = did_you_mean(reference, (record.name for record in entries.values()))
    raise SksError(
        f"The trash has no {reference!r}.{near} `sks restore` lists it.", "skill_not_found"
    )


def _item(folder: str, number: int, path: str) -> str:
    return os.path.join(folder, _ITEMS, f"{number}-{os.path.basename(path)}")
