"""Turns what a person calls a skill, a name or a path, into skills."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from sks.errors import SksError
from sks.scan import read
from sks.skill import Root, Skill, is_skill_md
from sks.wording import did_you_mean

if TYPE_CHECKING:
    from sks.library import Library


def find(library: Library, reference: str) -> list[Skill]:
    """A name comes before a path of the same spelling; `./name` always means the path."""
    skills = library.skills()
    if found := named(skills, reference):
        return found
    path = os.path.abspath(os.path.expanduser(reference))
    if reference and os.path.exists(path):
        return [_at(library, skills, skill_file(path) or path)]
    near = did_you_mean(reference, (skill.name for skill in skills))
    raise SksError(
        f"No skill is named {reference!r}.{near or ' Try `sks search`.'}", "skill_not_found"
    )


def named(skills: list[Skill], name: str) -> list[Skill]:
    """Of skills in `Skill.order`, those with this name or, failing that, in another letter case."""
    start = bisect_left(skills, name, key=lambda skill: skill.name)
    stop = bisect_right(skills, name, key=lambda skill: skill.name)
    folded = name.casefold()
    return skills[start:stop] or [skill for skill in skills if skill.name.casefold() == folded]


def skill_file(folder: str) -> str | None:
    """The folder's `SKILL.md`, in whatever letter case."""
    try:
        return min((it.path for it in os.scandir(folder) if is_skill_md(it.name)), default=None)
    except OSError:
        return None


def _at(library: Library, skills: list[Skill], path: str) -> Skill:
    """The skill in a file, whether or not the library scans it. It keeps the path as given."""
    if known := next((skill for skill in skills if skill.path == path), None):
        return known
    config = library.config()
    if os.path.isdir(path):
        inside = [skill for skill in skills if os.path.dirname(skill.path) == path]
        if len(inside) == 1:
            return inside[0]
    elif os.path.isfile(path):
        root = config.root_of(path) or Root(os.path.dirname(path), "project", "config")
        if skill := read.read(path, config.max_file_size).skill(path, root, 0):
            return skill
    raise SksError(f"{path} is not a skill. `sks check` on it says why.", "skill_not_found")
