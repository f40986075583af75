"""Chooses the skills that a command is about."""

import os
from collections.abc import Sequence

from sks.base.errors import UsageError
from sks.base.firsts import first_by
from sks.base.paths import is_inside
from sks.library import Library
from sks.skills import bridge
from sks.skills.config import Config
from sks.skills.skill import Skill
from sks.skills.triggers import description_hash


def chosen(library: Library, references: Sequence[str], local: bool = False) -> list[Skill]:
    """Return the named skills or, without names, all. `local` keeps to the project's own."""
    if not references:
        skills = [skill for skill in library.skills() if skill.name not in bridge.NAMES]
        return projects_own(library, skills) if local else skills
    skills = []
    for reference in references:
        found = library.find(reference)
        if local and not (found := projects_own(library, found)):
            raise UsageError(f"{reference} is not this project's own skill. Leave out --local.")
        skills += found
    return list(first_by(skills, lambda skill: skill.path).values())


def projects_own(library: Library, skills: list[Skill]) -> list[Skill]:
    """Return those skills that the project's committed file may name.

    The scope alone does not tell, because `--path` and links bring the user's skills into it.
    """
    usual_config = Config(library.project, [])

    def is_own(skill: Skill) -> bool:
        if skill.scope != "project":
            return False
        real_path = os.path.realpath(skill.path)
        root = usual_config.root_of(real_path)
        is_users = root is not None and root.scope != "project"
        return is_inside(real_path, library.project) and not is_users

    return list(filter(is_own, skills))


def copies(skills: list[Skill]) -> list[list[Skill]]:
    """Group the skills that have one name and one description, and so share their triggers."""
    groups: dict[tuple[str, str], list[Skill]] = {}
    for skill in skills:
        groups.setdefault((skill.name, description_hash(skill)), []).append(skill)
    return list(groups.values())
