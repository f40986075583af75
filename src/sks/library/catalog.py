"""Groups a library's skills by folder (category) and by tag."""

import os
from collections import Counter
from typing import NamedTuple

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside, relative_posix_path
from sks.base.text import did_you_mean, to_nfc
from sks.config.settings import Config
from sks.skills.skill import ScanRoot, Skill


class Category(NamedTuple):
    """A folder of skills: its subcategories with their skill counts, and its own skills."""

    path: list[str]
    categories: dict[str, int]
    skills: list[Skill]

    @property
    def skill_count(self) -> int:
        """The number of skills in it, including subcategories."""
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


def list_folders_below_root(skill: Skill) -> list[str]:
    return skill.path.removeprefix(skill.root).strip(os.sep).split(os.sep)[:-1]


def get_category_path(skill: Skill) -> list[str]:
    """Return the folders below the root, without the skill's own: `["ops"]` for `ops/deploy`."""
    folders = list_folders_below_root(skill)
    has_own_folder = skill.folder is not None or folders[-1:] == [skill.name]
    return folders[:-1] if has_own_folder else folders


def get_category(skills: list[Skill], path: str) -> Category:
    """Return one category. Roots are merged, so `ops` covers every root's `ops`."""
    parts = [to_nfc(part) for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    depth = len(parts)
    categories: Counter[str] = Counter()
    own = []
    for skill in skills:
        if list(map(to_nfc, list_folders_below_root(skill)[:depth])) != parts:
            continue
        below = get_category_path(skill)[depth:]
        if below:
            categories[below[0]] += 1
        else:
            own.append(skill)
    if parts and not categories and not own:
        known = {"/".join(get_category_path(skill)[:depth]) for skill in skills}
        message = Message(
            "There is no category {path!r}.{hint}", path=path, hint=did_you_mean(path, known)
        )
        raise SksError(message, "path_not_found")
    return Category(parts, dict(sorted(categories.items())), own)


def count_tags(skills: list[Skill]) -> dict[str, int]:
    """Count the skills with each tag, ignoring case, most common first."""
    counts: Counter[str] = Counter()
    for skill in skills:
        counts.update({to_nfc(tag).lower() for tag in skill.tags})
    return {tag: counts[tag] for tag in sorted(counts, key=lambda tag: (-counts[tag], tag))}


def drop_disabled_and_copies(skills: list[Skill]) -> list[Skill]:
    """Drop disabled skills, and all but the first of identical copies."""
    distinct = first_by_key(skills, lambda skill: (skill.name, skill.digest))
    return [skill for skill in distinct.values() if not skill.disabled]


def make_root_labels(config: Config, project: str) -> dict[str, str]:
    """Map each root's path to the label that stands for it in skill ids."""
    labels: dict[str, str] = {}
    for root in config.roots:
        label = wanted = _make_root_label(root, project).replace(":", "-")
        number = 1
        while label in labels.values():
            number += 1
            label = f"{wanted}-{number}"
        labels[root.path] = label
    return labels


def _make_root_label(root: ScanRoot, project: str) -> str:
    if root.scope == "plugin":
        return f"plugin/{root.plugin}"
    if root.path == app_paths.user_skills_dir():
        return "sks"
    if root.scope == "project" and root.path != project and is_inside(root.path, project):
        return relative_posix_path(root.path, project)
    if root.owner != "config" and is_inside(root.path, app_paths.home()):
        return "~/" + relative_posix_path(root.path, app_paths.home())
    return os.path.basename(root.path) or "root"
