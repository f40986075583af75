"""Skill ids, `ROOT:PATH`, and the lookup that accepts nothing but a served skill's id or name."""

import os

from sks.base import places
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.library import Library, lookup
from sks.library.catalog import served
from sks.skills.document import Document
from sks.skills.skill import Root, Skill


class Ids:
    """Holds for one request, since the roots can change between requests."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.config = library.config()
        self.labels: dict[str, str] = {}
        for root in self.config.roots:
            label = base = self._label(root).replace(":", "-")
            number = 1
            while label in self.labels.values():
                label = f"{base}-{(number := number + 1)}"
            self.labels[root.path] = label

    def of(self, skill: Skill) -> str:
        return f"{self.labels.get(skill.root) or os.path.basename(skill.root)}:{_relative(skill)}"

    def document(self, reference: str) -> Document:
        """The skill, read afresh. The index is checked in full only if the id is not found."""
        found = self._find(reference, thorough=False) or self._find(reference, thorough=True)
        if len(found) > 1:
            ids = ", ".join(map(self.of, found[:20]))
            raise SksError(
                f"{reference!r} names several skills. Use one of these ids: {ids}", "ambiguous_name"
            )
        if not found or (document := Document.of(found[0])).header.disabled:
            near = did_you_mean(
                reference, (it.name for it in served(self.library.skills()) if it not in found)
            )
            raise SksError(
                f"No skill is {reference!r}.{near} Call search_skills for an id.", "skill_not_found"
            )
        return document

    def _find(self, reference: str, thorough: bool) -> list[Skill]:
        skills = self.library.skills(thorough=thorough)
        label, _, relative = reference.partition(":")
        tail = "" if "\\" in relative else relative.replace("/", os.sep)
        there = [
            it for it in skills if relative and it.path.endswith(tail) and _relative(it) == relative
        ]
        found = (
            [it for it in there if self.labels.get(it.root) == label]
            or [it for it in there if os.path.basename(it.root) == label]  # Skill-Cortex's ids
            or lookup.named(skills, reference)
        )
        return served([skill for skill in found if os.path.exists(skill.path)])

    def _label(self, root: Root) -> str:
        project, home = self.library.project, places.home()
        if root.scope == "plugin":
            return f"plugin/{root.path.split(os.sep)[-3]}"
        if root.path == places.own_skills():
            return "sks"
        if root.scope == "project" and root.path != project and is_inside(root.path, project):
            return os.path.relpath(root.path, project).replace(os.sep, "/")
        if root.owner != "config" and is_inside(root.path, home):
            return "~/" + os.path.relpath(root.path, home).replace(os.sep, "/")
        return os.path.basename(root.path) or "root"


def _relative(skill: Skill) -> str:
    """With escapes for bytes that are not text, which JSON could not carry."""
    relative = skill.path[len(skill.root) :].strip(os.sep).replace(os.sep, "/")
    return relative.encode(errors="backslashreplace").decode()
