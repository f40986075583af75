"""Decides which skill a name runs."""

import os

from sks.base.errors import SksError
from sks.base.names import folded
from sks.library import Library, lookup
from sks.skills.skill import Skill


def resolve(library: Library, reference: str) -> Skill:
    """Return the one skill to run. A path has a separator, and anything else is a name."""
    if lookup.has_separator(reference) or lookup.starts_like_path(reference):
        return lookup.at_path(library, reference)
    skill = library.only(reference)
    refuse_shadow(library, skill)
    return skill


def refuse_shadow(library: Library, skill: Skill, *, chosen_by_id: bool = False) -> None:
    """Raise if a project's skill has the name of one of the user's.

    A model that gives an id has chosen between the two, unless the project's settings hid the
    user's. For the same reason, the user's skills are looked up without those settings.
    """
    if skill.scope != "project" or library.paths:
        return
    users_own = Library(library.project, [], scope="user").skills()
    rivals = [own for own in users_own if folded(own.name) == folded(skill.name)]
    harmless = [skill]
    if chosen_by_id and rivals:
        harmless += [known for known in library.skills() if not known.switched_off]
    harmless_files = {os.path.realpath(known.path) for known in harmless}
    for rival in rivals:
        if os.path.realpath(rival.path) not in harmless_files:
            message = f"The project's {skill.name} shadows yours. Give the path of one:"
            raise SksError(message, "ambiguous_name", [skill.path, rival.path])
