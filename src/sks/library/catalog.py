"""Views of a whole library: by folder, by tag, and by where its skills can be reached."""

import os
from collections import Counter
from typing import NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.base.iterables import first_by
from sks.base.paths import is_inside, relative
from sks.base.text import composed, did_you_mean
from sks.skills.config import Config
from sks.skills.skill import Root, Skill


class Level(NamedTuple):
    """One category: the categories in it, with the skills below each, and its own skills."""

    path: list[str]
    categories: dict[str, int]
    skills: list[Skill]

    @property
    def skill_count(self) -> int:
        """The number of skills in it and below it."""
        return sum(self.categories.values()) + len(self.skills)

    def record(self) -> dict[str, object]:
        return {
            "path": self.path,
            "count": self.skill_count,
            "categories": [
                {"name": name, "count": count} for name, count in self.categories.items()
            ],
            "skills": self.skills,
        }


def folders_of(skill: Skill) -> list[str]:
    """Return the folders between the skill's root and its file."""
    return skill.path.removeprefix(skill.root).strip(os.sep).split(os.sep)[:-1]


def category_of(skill: Skill) -> list[str]:
    """Return the skill's folders, less the last if that is the skill's own."""
    folders = folders_of(skill)
    has_own_folder = skill.folder is not None or folders[-1:] == [skill.name]
    return folders[:-1] if has_own_folder else folders


def level(skills: list[Skill], path: str) -> Level:
    """Return one category. Roots are merged, so `ops` is every root's `ops`."""
    parts = [composed(part) for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    depth = len(parts)
    categories: Counter[str] = Counter()
    own = []
    for skill in skills:
        if list(map(composed, folders_of(skill)[:depth])) != parts:
            continue
        below = category_of(skill)[depth:]
        if below:
            categories[below[0]] += 1
        else:
            own.append(skill)
    if parts and not categories and not own:
        known = {"/".join(category_of(skill)[:depth]) for skill in skills}
        message = f"No category is called {path!r}.{did_you_mean(path, known)}"
        raise SksError(message, "path_not_found")
    return Level(parts, dict(sorted(categories.items())), own)


def tag_counts(skills: list[Skill]) -> dict[str, int]:
    """Count the skills with each tag, the commonest first. Letter case makes no difference."""
    counts: Counter[str] = Counter()
    for skill in skills:
        counts.update({composed(tag).lower() for tag in skill.tags})
    return {tag: counts[tag] for tag in sorted(counts, key=lambda tag: (-counts[tag], tag))}


def served(skills: list[Skill]) -> list[Skill]:
    """Return what a model may see: no disabled skill, and of identical copies the first."""
    distinct = first_by(skills, lambda skill: (skill.name, skill.digest))
    return [skill for skill in distinct.values() if not skill.disabled]


def root_labels(config: Config, project: str) -> dict[str, str]:
    """Return what stands for each root in a skill's id, by the root's path."""
    labels: dict[str, str] = {}
    for root in config.roots:
        label = wanted = _label(root, project).replace(":", "-")
        number = 1
        while label in labels.values():
            number += 1
            label = f"{wanted}-{number}"
        labels[root.path] = label
    return labels


def _label(root: Root, project: str) -> str:
    if root.scope == "plugin":
        return f"plugin/{root.plugin}"
    if root.path == places.own_skills():
        return "sks"
    if root.scope == "project" and root.path != project and is_inside(root.path, project):
        return relative(root.path, project)
    if root.owner != "config" and is_inside(root.path, places.home()):
        return "~/" + relative(root.path, places.home())
    return os.path.basename(root.path) or "root"
