"""Links the skills of a folder into the library, so that edits there show at once."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside
from sks.library import Library
from sks.operations.install import choice
from sks.skills import trust
from sks.skills.scan import survey
from sks.skills.source.contents import Contents
from sks.skills.source.offer import Offer
from sks.skills.trust import Grant
from sks.storage import trash, writing
from sks.storage.links import points_to
from sks.storage.set_up_agents import SetUpAgents
from sks.storage.shelf import Shelf


class LinkedSkill(NamedTuple):
    name: str
    link: str
    target: str
    new: bool


class Linked(NamedTuple):
    skills: list[LinkedSkill]
    in_agents: list[str]
    """The new links in agents' folders."""

    def record(self) -> dict[str, object]:
        return {"skills": [skill._asdict() for skill in self.skills]}


class _MissingLink(NamedTuple):
    path: str
    target: str


def link(
    library: Library,
    folder: str,
    *,
    local: bool = False,
    agents: Sequence[str] = (),
    no_agents: bool = False,
    dry_run: bool = False,
) -> Linked:
    """Link all of the folder's skills or, if any name is taken, none."""
    shelf = Shelf.of(library.project, local)
    offers = _offers(library, shelf, folder)
    set_up = SetUpAgents(shelf, library.notify, no_agents)
    with writing.exclusively(dry_run):
        skills: dict[str, LinkedSkill] = {}
        missing: list[_MissingLink] = []
        in_agents: list[str] = []
        for offer in offers:
            skill = _plan(shelf, offer, skills)
            skills[skill.link] = skill
            if skill.new:
                missing.append(_MissingLink(skill.link, skill.target))
            if offer.is_folder:
                wanted = set_up.for_offer(offer, skill.link, list(agents))
                for path in shelf.agent_links(wanted, skill.link):
                    missing.append(_MissingLink(path, skill.link))
                    in_agents.append(path)
        if not dry_run:
            _trust(shelf, [offer.unit for offer in offers])
            _make_links(shelf, missing)
    return Linked(list(skills.values()), in_agents)


def _offers(library: Library, shelf: Shelf, folder: str) -> list[Offer]:
    """Return the folder's skills, less those that are on the shelf already."""
    folder = os.path.realpath(os.path.expanduser(folder))
    shelf_folder = os.path.realpath(shelf.folder)
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder.", "path_not_found")
    if is_inside(folder, shelf_folder):
        raise SksError(f"{folder} is already inside {shelf.folder}.", "overlap")
    if hint := survey.hint(library.config(), [folder]):
        library.notify(hint)
    contents = Contents(folder, folder, library.config().max_file_size)
    chosen = choice.announced(library, contents, contents.offers, [])
    return [offer for offer in chosen if not is_inside(offer.unit, shelf_folder)]


def _plan(shelf: Shelf, offer: Offer, planned: dict[str, LinkedSkill]) -> LinkedSkill:
    """Return the link for one skill, or raise if its path is taken or already `planned`."""
    name = offer.folder_name
    if not offer.is_folder:
        _, extension = os.path.splitext(offer.unit)
        name += extension
    path = shelf.place(name)
    is_new = not points_to(path, offer.unit)
    if path in planned or (is_new and os.path.exists(path)):
        raise SksError(f"{path} is taken, so nothing was linked.", "skill_exists")
    return LinkedSkill(offer.name, path, offer.unit, is_new)


def _make_links(shelf: Shelf, missing: list[_MissingLink]) -> None:
    for path, target in missing:
        if os.path.islink(path):  # its target is gone
            trash.put(os.path.basename(path), [path])
        shelf.link(path, target)


def _trust(shelf: Shelf, targets: list[str]) -> None:
    """Trust what the user links into a project. The caller holds the lock."""
    if project := shelf.project:
        outside = [target for target in targets if not is_inside(target, project)]
        trust.extend(project, Grant(paths=outside))
