"""`sks rm`: moves a skill to the trash, with its symlinks and sks's records of it."""

import os
from typing import NamedTuple

from sks.agent_settings.disable_overrides import DisableOverrides
from sks.author.ownership import Kind, find_owned_path, is_user_authored
from sks.base.errors import SksError
from sks.base.message import Message, join
from sks.base.paths import (
    is_symlink_to,
)
from sks.changes.consent import Question
from sks.changes.plan import Plan
from sks.install.state import trashed_skill
from sks.install.state.agent_symlinks import list_skill_symlinks
from sks.install.state.store import InstalledSkill, find_installed
from sks.library import Library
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


def remove_by_name(plan: Plan, library: Library, reference: str) -> Removal:
    """Trash the skill with this name or path or, failing that, a broken symlink with it."""
    try:
        skill = library.find_one(reference)
    except SksError as error:
        broken = (
            _find_broken_symlinks(library, reference) if error.code == "skill_not_found" else []
        )
        if not broken:
            raise
        first, *others = broken
        return _plan_move_to_trash(
            plan, library, Removal(os.path.basename(first), first, "link", others)
        )
    return remove_skill(plan, library, skill)


def remove_skill(plan: Plan, library: Library, skill: Skill) -> Removal:
    """Trash the files that belong to this skill alone."""
    if not os.path.lexists(skill.path):
        raise SksError(Message("{path} no longer exists.", path=skill.path), "skill_not_found")
    owned = find_owned_path(library, skill)
    every_link = list_skill_symlinks(library.project)
    links = [link for link in every_link if is_symlink_to(link, owned.path)]
    installed = find_installed(library.project, skill.path) if owned.kind == "folder" else None
    return _plan_move_to_trash(
        plan, library, Removal(skill.name, owned.path, owned.kind, links), installed
    )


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
    plan: Plan, library: Library, removal: Removal, installed: InstalledSkill | None = None
) -> Removal:
    plan.require_consent(Question(Message("Move {what} to the trash?", what=removal.describe())))
    trashed_skill.trash_skill(
        plan, DisableOverrides(library), removal.name, [removal.path, *removal.links], installed
    )
    return removal


def _find_broken_symlinks(library: Library, reference: str) -> list[str]:
    path = os.path.abspath(reference)
    links = list_skill_symlinks(library.project)
    named = [link for link in links if link == path or os.path.basename(link) == reference]
    return [link for link in named if not os.path.exists(link)]
