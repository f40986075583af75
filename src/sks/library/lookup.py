"""Turns what a skill is called into skills: a person's name or path, or a model's id."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right

from sks.base.errors import SksError
from sks.base.paths import absolute, starts_like_path
from sks.base.text import composed, did_you_mean, folded
from sks.library import Library
from sks.library.catalog import root_labels
from sks.skills.document import Document
from sks.skills.scan import read
from sks.skills.scan.walk import ProjectBoundary
from sks.skills.skill import SCOPES, Root, Skill

_MOST_IDS_NAMED = 20


def find(library: Library, skills: list[Skill], reference: str) -> list[Skill]:
    """Return the skills with this name, or the one at this path.

    The spelling alone tells the two apart, never which files exist. Only a word with a separator
    inside it can be either, since a name may be `CI/CD`; the name then comes first.
    """
    if not starts_like_path(reference) and (found := named(skills, reference)):
        return found
    if found := _of_plugin(library, skills, reference):
        return found
    if starts_like_path(reference) or has_separator(reference):
        return [at_path(library, skills, reference)]
    hint = did_you_mean(reference, (skill.name for skill in skills)) or " Try `sks search`."
    if reference and os.path.lexists(reference):
        hint = f" For the file or folder of that name, write ./{reference}"
    raise SksError(f"No skill is named {reference!r}.{hint}", "skill_not_found")


def the_only(found: list[Skill], reference: str) -> Skill:
    if len(found) > 1:
        message = f"{len(found)} skills are named {reference!r}. Give the path of one:"
        raise SksError(message, "ambiguous_name", [skill.path for skill in found])
    return found[0]


def _of_plugin(library: Library, skills: list[Skill], reference: str) -> list[Skill]:
    """Return the skills that Claude Code calls `plugin:skill`, by their name or their folder's."""
    plugin, _, name = map(folded, reference.partition(":"))
    if not name:
        return []
    roots = {root.path for root in library.config().roots if folded(root.plugin) == plugin}
    own = [skill for skill in skills if skill.scope == "plugin" and skill.root in roots]
    by_folder = [skill for skill in own if folded(os.path.basename(skill.folder or "")) == name]
    return by_folder or named(own, name)


def has_separator(text: str) -> bool:
    return "/" in text or os.sep in text


def named(skills: list[Skill], name: str) -> list[Skill]:
    """Return those with this name or, failing that, with another spelling of it.

    The skills must be in `Skill.order`.
    """
    start = bisect_left(skills, name, key=lambda skill: skill.name)
    stop = bisect_right(skills, name, key=lambda skill: skill.name)
    if name.isascii() and start < stop:
        return skills[start:stop]
    for spelling in (composed, folded):
        wanted = spelling(name)
        if found := [skill for skill in skills if spelling(skill.name) == wanted]:
            return sorted(found, key=lambda skill: (SCOPES.index(skill.scope), skill.path))
    return []


def at_path(library: Library, skills: list[Skill], reference: str) -> Skill:
    """Return the skill in a file or folder, whether or not the library scans it."""
    path = absolute(reference)
    if not os.path.exists(path):
        raise SksError(
            f"There is no skill named {reference!r}, nor such a path.", "skill_not_found"
        )
    path = read.skill_file(path) or path
    if known := next((skill for skill in skills if skill.path == path), None):
        return known
    config = library.config()
    if outside := ProjectBoundary(config, typed=[path]).refused(path, is_root=True):
        message = f"{path} leads out of the project, to {outside}. Name that, or see `sks trust`."
        raise SksError(message, "untrusted_path")
    if os.path.isdir(path):
        inside = [skill for skill in skills if os.path.dirname(skill.path) == path]
        if len(inside) == 1:
            return inside[0]
    elif os.path.isfile(path):
        root = config.root_of(path) or Root(os.path.dirname(path), "project", "config")
        if skill := read.read(path, config.max_file_size).skill(path, root, 0):
            return skill
    raise SksError(f"{path} is not a skill. `sks check` on it says why.", "skill_not_found")


# Skill ids, `ROOT:PATH`, and the lookups that accept an id or a name, but never a path.


class Ids:
    """The ids of a library's skills. They hold for one request, since the roots can change."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.config = library.config()
        self.labels = root_labels(self.config, library.project)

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
        found = by_label or by_folder or named(skills, reference)
        found = found or _of_plugin(self.library, skills, reference)
        return self.library.offered([skill for skill in found if os.path.exists(skill.path)])


def _at_path_in_root(skills: list[Skill], path: str) -> list[Skill]:
    # Comparing the ends first is much quicker. A path with an escape in it has no plain end.
    end = "" if "\\" in path else path.replace("/", os.sep)
    return [skill for skill in skills if skill.path.endswith(end) and _path_in_root(skill) == path]


def _path_in_root(skill: Skill) -> str:
    """Return it with escapes for bytes that are not text, which JSON could not carry."""
    path = skill.path.removeprefix(skill.root).strip(os.sep).replace(os.sep, "/")
    return path.encode(errors="backslashreplace").decode()
