"""Views of a whole library: by folder, by tag, and by where its skills can be reached."""

import os
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.base.names import composed
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.library import Library
from sks.skills.skill import Skill


class Level(NamedTuple):
    """One category: the categories in it, with the skills below each, and its own skills."""

    path: list[str]
    categories: dict[str, int]
    skills: list[Skill]


def folders_of(skill: Skill) -> list[str]:
    """The folders between the skill's root and its file."""
    return skill.path[len(skill.root) :].strip(os.sep).split(os.sep)[:-1]


def category_of(skill: Skill) -> list[str]:
    """Its folders, less the last if that is the skill's own."""
    folders = folders_of(skill)
    return folders[:-1] if skill.folder or folders[-1:] == [skill.name] else folders


def level(skills: list[Skill], path: str) -> Level:
    """Roots are merged, so `ops` is every root's `ops`."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    categories: Counter[str] = Counter()
    own = []
    for skill in skills:
        if list(map(composed, folders_of(skill)[: len(parts)])) == list(map(composed, parts)):
            if below := category_of(skill)[len(parts) :]:
                categories[below[0]] += 1
            else:
                own.append(skill)
    if parts and not (categories or own):
        known = {"/".join(category_of(skill)[: len(parts)]) for skill in skills}
        message = f"No category is called {path!r}.{did_you_mean(path, known)}"
        raise SksError(message, "path_not_found")
    return Level(parts, dict(sorted(categories.items())), own)


def tag_counts(skills: list[Skill]) -> dict[str, int]:
    """The commonest first. Letter case makes no difference."""
    counts = Counter(tag for skill in skills for tag in {composed(it).lower() for it in skill.tags})
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


class Places:
    """Finds skills by any path that reaches them, links included."""

    def __init__(self, library: Library) -> None:
        self._skills = sorted(library.skills(), key=lambda skill: skill.path)
        self._aliases = library.aliases()

    def below(self, folder: str) -> dict[str, Skill]:
        """The skills that can be reached below a folder, by their path there."""
        found = {skill.path: skill for skill in self._at(folder)}
        for alias, known in self._aliases:
            if is_inside(alias, folder) and not is_inside(alias, known):
                found |= {alias + skill.path[len(known) :]: skill for skill in self._at(known)}
        return found

    def _at(self, path: str) -> list[Skill]:
        start, stop = (
            bisect_left(self._skills, bound, key=lambda skill: skill.path)
            for bound in (path, path + chr(ord(os.sep) + 1))
        )
        return [skill for skill in self._skills[start:stop] if is_inside(skill.path, path)]


def served(skills: list[Skill]) -> list[Skill]:
    """Return what a model may see: no disabled skill, and of identical copies the first."""
    distinct = first_by(skills, lambda skill: (skill.name, skill.digest))
    return [skill for skill in distinct.values() if not skill.disabled]
