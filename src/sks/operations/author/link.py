"""Links the skills of a folder into the library, so that edits there show at once."""

import os
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside
from sks.library import Library
from sks.operations.install import discover
from sks.skills import trust
from sks.skills.trust import Grant
from sks.storage import trash, writing
from sks.storage.shelf import Shelf, points_to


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
    if is_inside(folder, os.path.realpath(shelf.folder)):
        raise SksError(f"{folder} is already inside {shelf.folder}.", "overlap")
    offers = discover.offers(folder, library.config().max_file_size)
    offers = [
        it
        for it in discover.choose(offers, [])
        if not is_inside(it.unit, os.path.realpath(shelf.folder))
    ]
    with writing.exclusively(dry_run):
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
            _trust(shelf, [offer.unit for offer in offers])
            for path, target in wanted:
                if os.path.islink(path):  # its target is gone
                    trash.put(os.path.basename(path), [path])
                shelf.link(path, target)
    return list(found.values())


def _trust(shelf: Shelf, targets: list[str]) -> None:
    """Trust what the user links into a project. The caller holds the lock."""
    if project := shelf.project:
        outside = [target for target in targets if not is_inside(target, project)]
        trust.extend(project, Grant(paths=outside))
