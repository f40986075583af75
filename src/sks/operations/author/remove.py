"""`sks rm`: moves a skill to the trash, with the links to it and all that `sks` knows of it."""

import os
from typing import NamedTuple

from sks.base.errors import SksError
from sks.library import Library
from sks.operations.author import ownership
from sks.skills.skill import Skill
from sks.storage import shelf, trash
from sks.storage.links import links_in_skill_folders, points_to
from sks.storage.plan import Plan, Question


class Removal(NamedTuple):
    """What goes to the trash for one skill."""

    name: str
    path: str
    kind: ownership.Kind
    links: list[str]
    """Links to `path`, which would be left dangling."""

    def describe(self) -> str:
        """Return a phrase that names all that goes."""
        phrases = {
            "link": f"the link {self.path} (what it points to stays)",
            "folder": f"the folder {self.path}, with all that is in it",
            "file": f"the file {self.path}",
        }
        return phrases[self.kind] + "".join(f", and the link {link}" for link in self.links)


def remove_named(plan: Plan, library: Library, reference: str) -> Removal:
    """Trash the skill with this name or path or, failing that, such a link whose target is gone."""
    try:
        skill = library.only(reference)
    except SksError as error:
        dangling = _dangling_links(library, reference) if error.code == "skill_not_found" else []
        if not dangling:
            raise
        first, *others = dangling
        return _trash(plan, library, Removal(os.path.basename(first), first, "link", others))
    return remove(plan, library, skill)


def remove(plan: Plan, library: Library, skill: Skill) -> Removal:
    """Trash the files that are the skill's alone."""
    if not os.path.lexists(skill.path):
        raise SksError(f"{skill.path} is gone.", "skill_not_found")
    owned = ownership.owned_by(library, skill)
    every_link = links_in_skill_folders(library.project)
    links = [link for link in every_link if points_to(link, owned.path)]
    installed = shelf.installed(library.project, skill.path) if owned.kind == "folder" else None
    return _trash(plan, library, Removal(skill.name, owned.path, owned.kind, links), installed)


def remove_for_model(plan: Plan, library: Library, skill: Skill) -> Removal:
    """Trash a skill at a model's request. A model may remove only what was authored here."""
    if not ownership.is_authored_here(library, skill):
        message = f"{skill.name} was not authored here. The user can run `sks rm`."
        raise SksError(message, "not_deletable")
    return remove(plan, library, skill)


def _trash(
    plan: Plan, library: Library, removal: Removal, installed: shelf.Installed | None = None
) -> Removal:
    plan.ask(Question(f"Move {removal.describe()} to the trash?"))
    trash.put_skill(plan, library, removal.name, [removal.path, *removal.links], installed)
    return removal


def _dangling_links(library: Library, reference: str) -> list[str]:
    """Return the links with this name or path whose targets are gone."""
    path = os.path.abspath(reference)
    links = links_in_skill_folders(library.project)
    named = [link for link in links if link == path or os.path.basename(link) == reference]
    return [link for link in named if not os.path.exists(link)]
