"""Selects which of a source's skills to install."""

import os
import re
from collections.abc import Collection
from enum import IntEnum, auto
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import self_and_ancestors
from sks.base.text import did_you_mean, to_nfc
from sks.skills.skill import is_skill_md


class Role(IntEnum):
    """What a file with a header is in its source.

    Among files with one name, the first role wins.
    """

    DECLARED = auto()
    """A plugin manifest lists it or its folder."""
    ORDINARY = auto()
    UNLISTED = auto()
    """A plugin manifest lists its siblings, but not it."""
    INTERNAL = auto()
    THIRD_PARTY = auto()
    """The source's own lock file says that it was installed from elsewhere."""
    SAMPLE = auto()
    """It is among the source's tests or examples."""
    PLAIN_MARKDOWN = auto()
    """It is Markdown, but not named `SKILL.md`."""
    BUNDLED = auto()
    """It is part of another skill."""
    AGENT_FILE = auto()
    """It is not a skill, and is fetched only if a lock file already lists it."""


# If no skill is named, the first of these groups that is not empty is installed.
_DEFAULT_ROLES = (
    (Role.DECLARED, Role.ORDINARY),
    (Role.UNLISTED,),
    (Role.SAMPLE,),
    (Role.PLAIN_MARKDOWN,),
)


class Candidate(NamedTuple):
    """A skill in a source, which could be installed or linked."""

    name: str
    description: str
    path: str
    """The path of its main file."""
    role: Role = Role.ORDINARY
    disabled: bool = False
    """Whether its header stops a model from choosing it."""
    ignored: frozenset[str] = frozenset()
    """The paths in its folder that git ignores, which are not copied."""
    linked: frozenset[str] = frozenset()
    """The paths in its folder that go through symlinks, and are installed as copies."""

    @property
    def is_default(self) -> bool:
        """Whether it is installed without being named."""
        return self.role <= Role.ORDINARY

    @property
    def is_folder(self) -> bool:
        return is_skill_md(self.path)

    @property
    def install_path(self) -> str:
        """What to copy or link: the folder of a `SKILL.md`, or a single script."""
        return os.path.dirname(self.path) if self.is_folder else self.path

    @property
    def folder_name(self) -> str:
        """The name of its folder in a store."""
        name = slugify(self.name)
        if not name or re.search(r"[/\\]|^\.", self.name):
            raise SksError(
                Message("The name {name!r} is not safe to use as a folder name.", name=self.name),
                "unsafe",
            )
        return name

    def record(self) -> dict[str, object]:
        return {"name": self.name, "description": self.description}


def slugify(name: str) -> str:
    """Lower-case a name, and replace the characters that are unsafe in a folder name."""
    return re.sub(r"[^\w.+]+", "-", to_nfc(name).lower()).strip("-.")


def normalize_name(name: str) -> str:
    """Normalize a name for comparison."""
    return slugify(name).replace("_", "-") or name


def _to_registry_id(name: str) -> str:
    """Return the id that skills.sh gives a name: "Node.js Patterns" is `nodejs-patterns`."""
    hyphenated = re.sub(r"[\s_]+", "-", name.lower())
    return re.sub(r"-+", "-", re.sub(r"[^a-z0-9-]", "", hyphenated)).strip("-")


def select_skills(found: list[Candidate], names: list[str]) -> list[Candidate]:
    """Return the named skills, or the default ones. Among duplicates, the first is taken."""
    skills = [candidate for candidate in found if candidate.role != Role.AGENT_FILE]
    if not skills:
        only = Message(", only subagents, commands or rules") if found else ""
        raise SksError(Message("The source has no skills{only}.", only=only), "skill_not_found")
    if names:
        return _select_by_name(skills, names)
    if chosen := select_default_skills(skills):
        return chosen
    message = Message("This source's skills are installed only by name. Choose one with --skill.")
    raise SksError(message, "skill_not_found")


def select_default_skills(found: list[Candidate]) -> list[Candidate]:
    """Return the skills to install when none is named, without those nested in another."""
    # An example must not replace a skipped skill of the same name.
    winners = first_by_key(found, lambda candidate: normalize_name(candidate.name)).values()
    bundles = {candidate.install_path for candidate in found if candidate.role < Role.BUNDLED}
    for roles in _DEFAULT_ROLES:
        group = [candidate for candidate in winners if candidate.role in roles]
        group = [
            candidate
            for candidate in group
            if _can_stand_alone(candidate) or not find_enclosing_folder(candidate, bundles)
        ]
        if group:
            install_paths = {candidate.install_path for candidate in group}
            outermost = [
                candidate
                for candidate in group
                if not find_enclosing_folder(candidate, install_paths)
            ]
            return sorted(outermost, key=lambda candidate: candidate.name)
    return []


def find_nested_skills(found: list[Candidate], chosen: list[Candidate]) -> list[Candidate]:
    """Return the other skills inside the chosen ones, one per name."""
    install_paths = {candidate.install_path for candidate in chosen}
    taken = {normalize_name(candidate.name) for candidate in chosen}
    inside = [
        candidate
        for candidate in found
        if candidate.role < Role.BUNDLED and find_enclosing_folder(candidate, install_paths)
    ]
    firsts = first_by_key(inside, lambda candidate: normalize_name(candidate.name))
    return [candidate for key, candidate in firsts.items() if key not in taken]


def find_enclosing_folder(candidate: Candidate, install_paths: Collection[str]) -> str | None:
    """Return the folder among `install_paths` that contains the skill, if any."""
    folders = self_and_ancestors(os.path.dirname(candidate.install_path))
    return next((folder for folder in folders if folder in install_paths), None)


def _can_stand_alone(candidate: Candidate) -> bool:
    """Return whether it is installed even if the skill around it is not."""
    return (
        candidate.is_folder
        and os.path.basename(os.path.dirname(candidate.install_path)) == "skills"
    )


def _select_by_name(skills: list[Candidate], names: list[str]) -> list[Candidate]:
    by_key = first_by_key(skills, lambda candidate: normalize_name(candidate.name))
    by_id = first_by_key(by_key.values(), lambda candidate: _to_registry_id(candidate.name))
    chosen = []
    for name in names:
        candidate = by_key.get(normalize_name(name)) or by_id.get(normalize_name(name))
        if candidate is None:
            near = did_you_mean(name, (skill.name for skill in skills))
            hint = near or Message(" Use --list to see its skills.")
            raise SksError(
                Message("The source has no skill named {name!r}.{hint}", name=name, hint=hint),
                "skill_not_found",
            )
        chosen.append(candidate)
    return list(dict.fromkeys(chosen))
