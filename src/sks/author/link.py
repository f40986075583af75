"""Links the skills of a folder into the library, so that edits there show at once."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside, points_to
from sks.install import choice
from sks.library import Library
from sks.skills import trust
from sks.skills.scan.unindexed import hint_on_plain_scripts
from sks.skills.source.choosing import Candidate
from sks.skills.source.contents import Contents
from sks.skills.trust import Grant
from sks.storage import trash
from sks.storage.links import SetUpAgents
from sks.storage.plan import Plan
from sks.storage.store import Store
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
    store = Store.of(library.project, local)
    candidates = _candidates(library, store, folder)
    set_up = SetUpAgents(store, library.notify, no_agents)
    if project := store.project:
        outside = [
            candidate.unit for candidate in candidates if not is_inside(candidate.unit, project)
        ]
        trust.extend(plan, project, Grant(paths=outside))
    skills: dict[str, LinkedSkill] = {}
    in_agents = []
    for candidate in candidates:
        skill = _linked(store, candidate, skills)
        skills[skill.link] = skill
        if skill.new:
            if os.path.islink(skill.link):  # its target is gone
                trash.put(plan, Trashed(name=os.path.basename(skill.link), paths=[skill.link]))
            store.link(plan, skill.link, skill.target)
        wanted = set_up.for_candidate(candidate, skill.link, list(agents))
        for path in store.missing_links(wanted, skill.link):
            store.link(plan, path, skill.link)
            in_agents.append(path)
    return Linked(list(skills.values()), in_agents)


def _candidates(library: Library, store: Store, folder: str) -> list[Candidate]:
    """Return the folder's skills, less those that are in the store already."""
    folder = os.path.realpath(os.path.expanduser(folder))
    store_folder = os.path.realpath(store.folder)
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder.", "path_not_found")
    if is_inside(folder, store_folder):
        raise SksError(f"{folder} is already inside {store.folder}.", "overlap")
    if hint := hint_on_plain_scripts(library.config(), [folder]):
        library.notify(hint)
    contents = Contents(folder, folder, library.config().max_file_size)
    chosen = choice.announced(library, contents, contents.candidates, [])
    return [candidate for candidate in chosen if not is_inside(candidate.unit, store_folder)]


def _linked(store: Store, candidate: Candidate, planned: dict[str, LinkedSkill]) -> LinkedSkill:
    """Return the link for one skill, or raise if its path is taken or already `planned`."""
    name = candidate.folder_name
    if not candidate.is_folder:
        _, extension = os.path.splitext(candidate.unit)
        name += extension
    path = store.place(name)
    is_new = not points_to(path, candidate.unit)
    if path in planned or (is_new and os.path.exists(path)):
        raise SksError(f"{path} is taken, so nothing was linked.", "skill_exists")
    return LinkedSkill(candidate.name, path, candidate.unit, is_new)
