"""Keeps scripts in the trash as they were before they got a header, and puts them back."""

import os
from collections.abc import Callable

from sks.base import files, textfile
from sks.base.paths import is_inside
from sks.skills.config.schema import MAX_FILE_SIZE
from sks.storage import lockfile, trash
from sks.storage.trash import Trashed


def replace(name: str, path: str, data: bytes) -> None:
    """Copy the file to the trash, and give it these bytes. The caller holds the lock."""
    record = Trashed(name=name, paths=[os.path.realpath(path)], replaced_by=lockfile.hash_of(data))
    trash.fill(trash.new_place(record), record, files.copy)
    files.write(path, data)


def can_go_back(record: Trashed) -> bool:
    """Tell whether the record is of an original whose script has not been edited since."""
    if not (record.replaced_by and os.path.isfile(record.path)):
        return False
    return lockfile.hash_of(textfile.read_bytes(record.path, MAX_FILE_SIZE)) == record.replaced_by


def chosen(
    reference: str, contents: dict[str, Trashed], notify: Callable[[str], object]
) -> dict[str, Trashed]:
    """Return the originals that can go back into a folder, unless the reference names a skill."""
    folder = os.path.realpath(os.path.expanduser(reference))
    if any(reference == record.name or folder == record.path for record in contents.values()):
        return {}
    newest: dict[str, str] = {}
    for place, record in contents.items():
        if record.replaced_by and is_inside(record.path, folder):
            newest.setdefault(record.path, place)
    found = {}
    for path, place in newest.items():
        if can_go_back(contents[place]):
            found[place] = contents[place]
        else:
            notify(f"{path} has changed since, so it stays. Restore it by itself, with --force.")
    return found


def put_back(originals: dict[str, Trashed]) -> None:
    """Write each original into its script, whose links and mode so stay as they are."""
    for place, record in originals.items():
        files.write(record.path, textfile.read_bytes(trash.kept_at(place, record), MAX_FILE_SIZE))
        files.discard(place)
