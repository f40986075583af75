"""`sks rm`: moves skills to the trash, with their symlinks and sks's records of them."""

import os
from datetime import UTC, datetime
from typing import NamedTuple

from sks.agent_settings.disable_overrides import DisableOverrides
from sks.author.ownership import Kind, find_owned_path, is_user_authored
from sks.author.selection import SkillSelection
from sks.base.errors import SksError
from sks.base.message import Message, join
from sks.base.paths import (
    resolve_parent,
    self_and_ancestors,
)
from sks.base.text import pluralize
from sks.changes.consent import Question
from sks.changes.plan import Plan
from sks.install.state import trashed_skill
from sks.install.state.agent_symlinks import SymlinkIndex, list_skill_symlinks
from sks.install.state.store import find_installed
from sks.install.state.trashed_skill import SkillToTrash
from sks.library import Library, lookup
from sks.skills.skill import Skill


class Removal(NamedTuple):
    """What goes to the trash for one skill."""

    name: str
    path: str
    kind: Kind
    links: list[str]
    """The symlinks to `path`, which would otherwise be left broken."""

    def describe(self) -> str:
        """Describe everything that is removed."""
        phrases = {
            "link": Message("the symlink {path} (its target is kept)", path=self.path),
            "folder": Message("the folder {path} with all its contents", path=self.path),
            "file": Message("the file {path}", path=self.path),
        }
        links = [Message(", and the symlink {link}", link=link) for link in self.links]
        return join([phrases[self.kind], *links], "")


class RemovalResult(NamedTuple):
    skills: list[Removal]
    batch: str | None
    """For several skills, the id by which `sks restore` brings them all back."""


def remove_selection(plan: Plan, library: Library, chosen: SkillSelection) -> RemovalResult:
    """Trash the chosen skills. A name or path that is no skill's may be a broken symlink's."""
    indexed = library.skills()
    skills, broken = chosen.find_tagged(library), []
    for reference in chosen.references:
        try:
            found = lookup.find_by_name_or_path(library, indexed, reference)
            skills.append(lookup.require_unique(found, reference))
        except SksError as error:
            links = _find_broken_symlinks(library, reference)
            if error.code != "skill_not_found" or not links:
                raise
            broken.append(Removal(os.path.basename(links[0]), links[0], "link", links[1:]))
    return _plan_move_to_trash(plan, library, skills, broken)


def remove_skill(plan: Plan, library: Library, skill: Skill) -> Removal:
    """Trash the files that belong to this skill alone."""
    return _plan_move_to_trash(plan, library, [skill], []).skills[0]


def remove_for_model(plan: Plan, library: Library, skill: Skill) -> Removal:
    """A model may remove only skills that were created with sks, and not installed or linked."""
    if not is_user_authored(library, skill):
        message = Message(
            "{name} was not created with sks, so only the user can remove it, with `sks rm`.",
            name=skill.name,
        )
        raise SksError(message, "not_deletable")
    return remove_skill(plan, library, skill)


def _plan_move_to_trash(
    plan: Plan, library: Library, skills: list[Skill], broken: list[Removal]
) -> RemovalResult:
    symlinks = SymlinkIndex(list_skill_symlinks(library.project))
    removals = {resolve_parent(removal.path): removal for removal in broken}
    installed = {}
    for skill in skills:
        if not os.path.lexists(skill.path):
            raise SksError(Message("{path} no longer exists.", path=skill.path), "skill_not_found")
        path, kind = find_owned_path(library, skill)
        removals[resolve_parent(path)] = Removal(
            skill.name, path, kind, symlinks.find_symlinks_to(path)
        )
        if kind == "folder":
            installed[path] = find_installed(library.project, skill.path)
    outermost = _drop_covered_removals(removals)
    plan.require_consent(_make_question(outermost))
    batch = f"rm-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}" if len(outermost) > 1 else None
    to_trash = [
        SkillToTrash(name, [path, *links], installed.get(path))
        for name, path, _, links in outermost
    ]
    trashed_skill.trash_skills(plan, DisableOverrides(library), to_trash, batch)
    return RemovalResult(outermost, batch)


def _drop_covered_removals(removals: dict[str, Removal]) -> list[Removal]:
    """Drop each one that is a symlink to another, or is inside another."""
    links = {resolve_parent(link) for removal in removals.values() for link in removal.links}
    return [
        removal
        for path, removal in removals.items()
        if path not in links and removals.keys().isdisjoint(self_and_ancestors(path)[1:])
    ]


def _make_question(removals: list[Removal]) -> Question:
    if len(removals) == 1:
        return Question(Message("Move {what} to the trash?", what=removals[0].describe()))
    text = Message("Move {what} to the trash?", what=pluralize(len(removals), "skill"))
    return Question(text, [f"{removal.name}: {removal.describe()}" for removal in removals])


def _find_broken_symlinks(library: Library, reference: str) -> list[str]:
    path = os.path.abspath(reference)
    links = list_skill_symlinks(library.project)
    named = [link for link in links if link == path or os.path.basename(link) == reference]
    return [link for link in named if not os.path.exists(link)]
