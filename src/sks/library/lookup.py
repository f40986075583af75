"""Turns what a person calls a skill, a name or a path, into skills."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from sks.base.errors import SksError
from sks.base.names import composed, folded
from sks.base.paths import absolute
from sks.base.prose import did_you_mean
from sks.skills.scan import read
from sks.skills.scan.walk import Reach
from sks.skills.skill import SCOPES, Root, Skill

if TYPE_CHECKING:
    from sks.library import Library


def find(library: Library, reference: str) -> list[Skill]:
    """Return the skills with this name, or the one at this path.

    The spelling alone tells the two apart, never which files exist. Only a word with a separator
    inside it can be either, since a name may be `CI/CD`; the name then comes first.
    """
    skills = library.skills()
    if not starts_like_path(reference) and (found := named(skills, reference)):
        return found
    if found := of_plugin(library, skills, reference):
        return found
    if starts_like_path(reference) or has_separator(reference):
        return [at_path(library, reference)]
    hint = did_you_mean(reference, (skill.name for skill in skills)) or " Try `sks search`."
    if reference and os.path.lexists(reference):
        hint = f" For the file or folder of that name, write ./{reference}"
    raise SksError(f"No skill is named {reference!r}.{hint}", "skill_not_found")


def of_plugin(library: Library, skills: list[Skill], reference: str) -> list[Skill]:
    """Return the skills that Claude Code calls `plugin:skill`, by their name or their folder's."""
    plugin, _, name = map(folded, reference.partition(":"))
    if not name:
        return []
    roots = {root.path for root in library.config().roots if folded(root.plugin) == plugin}
    own = [skill for skill in skills if skill.scope == "plugin" and skill.root in roots]
    by_folder = [skill for skill in own if folded(os.path.basename(skill.folder or "")) == name]
    return by_folder or named(own, name)


def starts_like_path(text: str) -> bool:
    first = text.replace(os.sep, "/").partition("/")[0]
    return first in (".", "..", "~") or os.path.isabs(text)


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


def at_path(library: Library, reference: str) -> Skill:
    """Return the skill in a file or folder, whether or not the library scans it."""
    path = absolute(reference)
    if not os.path.exists(path):
        raise SksError(
            f"There is no skill named {reference!r}, nor such a path.", "skill_not_found"
        )
    path = read.skill_file(path) or path
    skills = library.skills()
    if known := next((skill for skill in skills if skill.path == path), None):
        return known
    config = library.config()
    if outside := Reach(config, typed=[path]).refused(path, is_root=True):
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
