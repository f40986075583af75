"""Looks up skills by name or by path."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import expand_typed_path, looks_like_path
from sks.base.text import did_you_mean, fold_case, to_nfc
from sks.library import Library
from sks.skills.scan import read
from sks.skills.scan.walk import ProjectBoundary
from sks.skills.skill import SCOPES, ScanRoot, Skill


def find_by_name_or_path(library: Library, skills: list[Skill], reference: str) -> list[Skill]:
    """Return the skills with this name, or the one at this path.

    Only the spelling decides which is meant, never which files exist. A word with a slash inside
    can be either, since `CI/CD` is a valid name, and the name is tried first.
    """
    if not looks_like_path(reference) and (found := find_by_name(skills, reference)):
        return found
    if found := find_in_plugin(library, skills, reference):
        return found
    if looks_like_path(reference) or has_separator(reference):
        return [find_at_path(library, skills, reference)]
    hint = did_you_mean(reference, (skill.name for skill in skills)) or Message(
        " Try `sks search`."
    )
    if reference and os.path.lexists(reference):
        hint = Message(" If you mean the file or folder, write ./{reference}", reference=reference)
    raise SksError(
        Message("No skill is named {reference!r}.{hint}", reference=reference, hint=hint),
        "skill_not_found",
    )


def is_skill_name(library: Library, word: str) -> bool:
    """For a command that also takes a bare path: a file or a skill's folder wins over a name."""
    if looks_like_path(word) or os.path.isfile(word) or read.find_skill_md(word):
        return False
    return bool(find_by_name(library.skills(), word))


def require_unique(found: list[Skill], reference: str) -> Skill:
    if len(found) > 1:
        message = Message(
            "{count} skills are named {reference!r}. Give the path of one:",
            count=len(found),
            reference=reference,
        )
        if all(skill.scope == "user" and skill.folder for skill in found):
            message = Message(
                "{count} skills are named {reference!r}. Merge them with `sks tidy`, or give the "
                "path of one:",
                count=len(found),
                reference=reference,
            )
        raise SksError(message, "ambiguous_name", [skill.path for skill in found])
    return found[0]


def find_in_plugin(library: Library, skills: list[Skill], reference: str) -> list[Skill]:
    """Look up `plugin:skill`, as Claude Code writes it, by folder name or by skill name."""
    plugin, _, name = map(fold_case, reference.partition(":"))
    if not name:
        return []
    roots = {root.path for root in library.config().roots if fold_case(root.plugin) == plugin}
    own = [skill for skill in skills if skill.scope == "plugin" and skill.root in roots]
    by_folder = [skill for skill in own if fold_case(os.path.basename(skill.folder or "")) == name]
    return by_folder or find_by_name(own, name)


def has_separator(text: str) -> bool:
    return "/" in text or os.sep in text


def find_by_name(skills: list[Skill], name: str) -> list[Skill]:
    """Match exactly, or else ignoring case and Unicode form. `skills` must be sorted."""
    start = bisect_left(skills, name, key=lambda skill: skill.name)
    stop = bisect_right(skills, name, key=lambda skill: skill.name)
    if name.isascii() and start < stop:
        return skills[start:stop]
    for spelling in (to_nfc, fold_case):
        wanted = spelling(name)
        if found := [skill for skill in skills if spelling(skill.name) == wanted]:
            return sorted(found, key=lambda skill: (SCOPES.index(skill.scope), skill.path))
    return []


def find_at_path(library: Library, skills: list[Skill], reference: str) -> Skill:
    """Return the skill in a file or folder, even one that the library doesn't scan."""
    path = expand_typed_path(reference)
    if not os.path.exists(path):
        raise SksError(
            Message("There is no skill or path named {reference!r}.", reference=reference),
            "skill_not_found",
        )
    path = read.find_skill_md(path) or path
    if known := next((skill for skill in skills if skill.path == path), None):
        return known
    config = library.config()
    if outside := ProjectBoundary(config, explicit_paths=[path]).find_blocked_target(
        path, is_root=True
    ):
        message = Message(
            "{path} is a symlink out of the project, to {outside}. Give that path directly, "
            "or run `sks trust`.",
            path=path,
            outside=outside,
        )
        raise SksError(message, "untrusted_path")
    if os.path.isdir(path):
        inside = [skill for skill in skills if os.path.dirname(skill.path) == path]
        if len(inside) == 1:
            return inside[0]
    elif os.path.isfile(path):
        root = config.find_root_containing(path) or ScanRoot(
            os.path.dirname(path), "project", "config"
        )
        if skill := read.read_skill_file(path, config.max_file_size).to_skill(path, root, 0):
            return skill
    raise SksError(
        Message("{path} is not a skill. To see why, run `sks check` on it.", path=path),
        "skill_not_found",
    )
