"""Links the skills of a folder into the library, so that edits there show at once."""

import os
from typing import NamedTuple

from sks import files
from sks.errors import SksError, UsageError
from sks.library import Library
from sks.manage import consent, trash
from sks.manage.shelf import Shelf, points_to
from sks.remote import discover
from sks.skill import within


class Linked(NamedTuple):
    name: str
    link: str
    target: str
    new: bool


def link(
    library: Library, shelf: Shelf, folder: str, agents: list[str], dry_run: bool = False
) -> list[Linked]:
    """All of the folder's skills are linked or, if any name is taken, none."""
    folder = os.path.realpath(os.path.expanduser(folder))
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder.")
    if within(folder, os.path.realpath(shelf.folder)):
        raise SksError(f"{folder} is already inside {shelf.folder}.", "overlap")
    offers = discover.offers(folder, library.config().max_file_size)
    offers = [
        it
        for it in discover.choose(offers, [])
        if not within(it.unit, os.path.realpath(shelf.folder))
    ]
    with files.writing(dry_run):
        found: dict[str, Linked] = {}
        wanted: list[tuple[str, str]] = []
        for offer in offers:
            extension = "" if offer.is_folder else os.path.splitext(offer.unit)[1]
            path = shelf.place(offer.folder_name + extension)
            is_new = not points_to(path, offer.unit)
            if path in found or (is_new and os.path.exists(path)):
                raise SksError(f"{path} is taken, so nothing was linked.", "skill_exists")
            found[path] = Linked(offer.name, path, offer.unit, is_new)
            if is_new:
                wanted.append((path, offer.unit))
            if offer.is_folder:
                wanted += [(it, path) for it in shelf.agent_links(agents, path)]
        if not dry_run:
            consent.note_link(shelf, [offer.unit for offer in offers])
            for path, target in wanted:
                if os.path.islink(path):  # its target is gone
                    trash.put(os.path.basename(path), [path])
                shelf.link(path, target)
    return list(found.values())
