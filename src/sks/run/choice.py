"""Decides which skill a name runs."""

import os

from sks import lookup
from sks.errors import SksError
from sks.library import Library
from sks.skill import Skill


def resolve(library: Library, reference: str) -> Skill:
    """Exactly one skill, and never a project's that has the name of one of the user's."""
    skill = library.only(reference)
    if reference.casefold() == skill.name.casefold():
        refuse_shadow(library, skill)
    return skill


def refuse_shadow(library: Library, skill: Skill) -> None:
    """A project's config can hide the user's skills, so they are looked up without it."""
    if skill.scope != "project" or library.paths:
        return
    for own in lookup.named(Library(library.project, [], scope="user").skills(), skill.name):
        if os.path.realpath(own.path) != os.path.realpath(skill.path):
            message = f"The project's {skill.name} shadows yours. Give the path of one:"
            raise SksError(f"{message}\n  {skill.path}\n  {own.path}", "ambiguous_name")
