"""Skill ids, `ROOT:PATH`, and the lookups that accept an id or a name, but never a path."""

import os

from sks.base import paths, places
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.library import Library, lookup
from sks.skills.document import Document
from sks.skills.skill import Root, Skill

_MOST_IDS_NAMED = 20


class Ids:
    """The ids of a library's skills. They hold for one request, since the roots can change."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.config = library.config()
        self.labels: dict[str, str] = {}
        """What stands for each root in an id, by the root's path."""
        for root in self.config.roots:
            self.labels[root.path] = self._unused(self._label(root).replace(":", "-"))

    def of(self, skill: Skill) -> str:
        label = self.labels.get(skill.root) or os.path.basename(skill.root)
        return f"{label}:{_path_in_root(skill)}"

    def skill(self, skill_id: str) -> Skill:
        """Return the skill with just this id, for a person: it may be disabled, or a copy."""
        _, _, path = skill_id.partition(":")
        for skill in _at_path_in_root(self.library.skills(), path):
            if self.of(skill) == skill_id:
                return skill
        message = f"No skill is {skill_id!r}. It may have been moved or removed."
        raise SksError(message, "skill_not_found")

    def document(self, reference: str) -> Document:
        """Read the skill afresh. Every file is looked at only if the id is not found at once."""
        skills = self._find(reference, thorough=False) or self._find(reference, thorough=True)
        if len(skills) > 1:
            ids = ", ".join(map(self.of, skills[:_MOST_IDS_NAMED]))
            message = f"{reference!r} names several skills. Use one of these ids: {ids}"
            raise SksError(message, "ambiguous_name")
        if skills:
            document = Document.of(skills[0])
            if not document.header.disabled:
                return document
        others = [skill.name for skill in self.library.offered() if skill not in skills]
        hint = did_you_mean(reference, others)
        message = f"No skill is {reference!r}.{hint} Call search_skills for an id."
        raise SksError(message, "skill_not_found")

    def _find(self, reference: str, thorough: bool) -> list[Skill]:
        skills = self.library.skills(thorough=thorough)
        label, _, path = reference.partition(":")
        at_path = _at_path_in_root(skills, path) if path else []
        by_label = [skill for skill in at_path if self.labels.get(skill.root) == label]
        # Clients that were written for other servers label a root with its folder's name.
        by_folder = [skill for skill in at_path if os.path.basename(skill.root) == label]
        found = by_label or by_folder or lookup.named(skills, reference)
        found = found or lookup.of_plugin(self.library, skills, reference)
        return self.library.offered([skill for skill in found if os.path.exists(skill.path)])

    def _unused(self, wanted: str) -> str:
        label = wanted
        number = 1
        while label in self.labels.values():
            number += 1
            label = f"{wanted}-{number}"
        return label

    def _label(self, root: Root) -> str:
        project, home = self.library.project, places.home()
        if root.scope == "plugin":
            return f"plugin/{root.plugin}"
        if root.path == places.own_skills():
            return "sks"
        if root.scope == "project" and root.path != project and is_inside(root.path, project):
            return paths.relative(root.path, project)
        if root.owner != "config" and is_inside(root.path, home):
            return "~/" + paths.relative(root.path, home)
        return os.path.basename(root.path) or "root"


def _at_path_in_root(skills: list[Skill], path: str) -> list[Skill]:
    # Comparing the ends first is much quicker. A path with an escape in it has no plain end.
    end = "" if "\\" in path else path.replace("/", os.sep)
    return [skill for skill in skills if skill.path.endswith(end) and _path_in_root(skill) == path]


def _path_in_root(skill: Skill) -> str:
    """Return it with escapes for bytes that are not text, which JSON could not carry."""
    path = skill.path.removeprefix(skill.root).strip(os.sep).replace(os.sep, "/")
    return path.encode(errors="backslashreplace").decode()
