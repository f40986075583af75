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
from sks.storage import trash
from sks.storage.links import points_to
from sks.storage.plan import Plan
from sks.storage.set_up_agents import SetUpAgents
from sks.storage.shelf import Shelf
from sks.storage.trash import Trashed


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
        return {"skills": self.skills}


def link(
    plan: Plan,
    library: Library,
    folder: str,
    *,
    local: bool = False,
    agents: Sequence[str] = (),
    no_agents: bool = False,
) -> Linked:
    """Link each of the folder's skills. What the user links into a project is trusted there."""
    shelf = Shelf.of(library.project, local)
    offers = _offers(library, shelf, folder)
    set_up = SetUpAgents(shelf, library.notify, no_agents)
    if project := shelf.project:
        outside = [offer.unit for offer in offers if not is_inside(offer.unit, project)]
        trust.extend(plan, project, Grant(paths=outside))
    skills: dict[str, LinkedSkill] = {}
    in_agents = []
    for offer in offers:
        skill = _linked(shelf, offer, skills)
        skills[skill.link] = skill
        if skill.new:
            if os.path.islink(skill.link):  # its target is gone
                trash.put(plan, Trashed(name=os.path.basename(skill.link), paths=[skill.link]))
            shelf.link(plan, skill.link, skill.target)
        wanted = set_up.for_offer(offer, skill.link, list(agents))
        for path in shelf.missing_links(wanted, skill.link):
            shelf.link(plan, path, skill.link)
            in_agents.append(path)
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


def _linked(shelf: Shelf, offer: Offer, planned: dict[str, LinkedSkill]) -> LinkedSkill:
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
