"""The skills in a source, and which of them are taken."""

import os
import re
from collections.abc import Collection
from enum import IntEnum, auto
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by
from sks.base.paths import lineage
from sks.base.text import composed, did_you_mean
from sks.skills.skill import is_skill_md


class Role(IntEnum):
    """What a file with a header is to its source. Of two with one name, the earlier wins."""

    DECLARED = auto()
    """A plugin manifest names it or its folder."""
    ORDINARY = auto()
    UNLISTED = auto()
    """A plugin manifest lists the skills around it, and leaves it out."""
    INTERNAL = auto()
    BORROWED = auto()
    """The source's own lock lists it as someone else's."""
    SAMPLE = auto()
    """It lies among the source's tests or examples."""
    LOOSE = auto()
    """It is Markdown, but no `SKILL.md`."""
    BUNDLED = auto()
    """It is part of another skill."""
    AGENT_FILE = auto()
    """It is no skill. Only a lock that has it already can still fetch it."""


# Without names, the first of these groups that the source has skills in is the one that comes.
_BY_DEFAULT = ((Role.DECLARED, Role.ORDINARY), (Role.UNLISTED,), (Role.SAMPLE,), (Role.LOOSE,))


class Candidate(NamedTuple):
    """A skill in a source, which could be installed or linked."""

    name: str
    description: str
    path: str
    """The path of its main file."""
    role: Role = Role.ORDINARY
    disabled: bool = False
    """Whether its header keeps a model from choosing it."""
    ignored: frozenset[str] = frozenset()
    """The paths in its folder that git ignores, which are not copied."""
    linked: frozenset[str] = frozenset()
    """The paths in its folder that are, or lead through, links that are installed as copies."""

    @property
    def by_default(self) -> bool:
        """Whether nothing about it keeps it from coming unasked."""
        return self.role <= Role.ORDINARY

    @property
    def is_folder(self) -> bool:
        return is_skill_md(self.path)

    @property
    def unit(self) -> str:
        """What is copied or linked: the folder of a `SKILL.md`, or a script alone."""
        return os.path.dirname(self.path) if self.is_folder else self.path

    @property
    def folder_name(self) -> str:
        """The name of its folder in a store."""
        name = slug(self.name)
        if not name or re.search(r"[/\\]|^\.", self.name):
            raise SksError(f"The name {self.name!r} would leave the skill's folder.", "unsafe")
        return name

    def record(self) -> dict[str, object]:
        return {"name": self.name, "description": self.description}


def slug(name: str) -> str:
    """Return a skill's name in lower case, with hyphens for what a folder's name can't hold."""
    return re.sub(r"[^\w.+]+", "-", composed(name).lower()).strip("-.")


def name_key(name: str) -> str:
    """Return the form in which the names of a source's skills are compared."""
    return slug(name).replace("_", "-") or name


def _registry_id(name: str) -> str:
    """Return the id that skills.sh gives a name: "Node.js Patterns" is `nodejs-patterns`."""
    hyphenated = re.sub(r"[\s_]+", "-", name.lower())
    return re.sub(r"-+", "-", re.sub(r"[^a-z0-9-]", "", hyphenated)).strip("-")


def choose(found: list[Candidate], names: list[str]) -> list[Candidate]:
    """Return the skills with these names or, without names, those that come by default.

    Of those that share a name, the first is taken.
    """
    skills = [candidate for candidate in found if candidate.role != Role.AGENT_FILE]
    if not skills:
        only = ", only agents' other files" if found else ""
        raise SksError(f"The source holds no skill{only}.", "skill_not_found")
    if names:
        return _named(skills, names)
    if chosen := by_default(skills):
        return chosen
    message = "The source's skills come only when named, with --skill."
    raise SksError(message, "skill_not_found")


def by_default(found: list[Candidate]) -> list[Candidate]:
    """Return the skills that come unasked, less those that come inside one of the others."""
    # A sample does not stand in for a skill of its name that is held back.
    winners = first_by(found, lambda candidate: name_key(candidate.name)).values()
    bundles = {candidate.unit for candidate in found if candidate.role < Role.BUNDLED}
    for roles in _BY_DEFAULT:
        group = [candidate for candidate in winners if candidate.role in roles]
        group = [
            candidate
            for candidate in group
            if _can_stand_alone(candidate) or not holder(candidate, bundles)
        ]
        if group:
            units = {candidate.unit for candidate in group}
            outermost = [candidate for candidate in group if not holder(candidate, units)]
            return sorted(outermost, key=lambda candidate: candidate.name)
    return []


def nested(found: list[Candidate], chosen: list[Candidate]) -> list[Candidate]:
    """Return the other skills that come inside the chosen ones, one for each name."""
    units = {candidate.unit for candidate in chosen}
    taken = {name_key(candidate.name) for candidate in chosen}
    inside = [
        candidate
        for candidate in found
        if candidate.role < Role.BUNDLED and holder(candidate, units)
    ]
    firsts = first_by(inside, lambda candidate: name_key(candidate.name))
    return [candidate for key, candidate in firsts.items() if key not in taken]


def holder(candidate: Candidate, units: Collection[str]) -> str | None:
    """Return the one of these folders that the skill lies inside, if there is one."""
    folders = lineage(os.path.dirname(candidate.unit))
    return next((folder for folder in folders if folder in units), None)


def _can_stand_alone(candidate: Candidate) -> bool:
    """Tell whether it comes even if a skill around it does not."""
    return candidate.is_folder and os.path.basename(os.path.dirname(candidate.unit)) == "skills"


def _named(skills: list[Candidate], names: list[str]) -> list[Candidate]:
    by_key = first_by(skills, lambda candidate: name_key(candidate.name))
    by_id = first_by(by_key.values(), lambda candidate: _registry_id(candidate.name))
    chosen = []
    for name in names:
        candidate = by_key.get(name_key(name)) or by_id.get(name_key(name))
        if candidate is None:
            near = did_you_mean(name, (skill.name for skill in skills))
            hint = near or " --list shows what it has."
            raise SksError(f"The source has no skill named {name!r}.{hint}", "skill_not_found")
        chosen.append(candidate)
    return list(dict.fromkeys(chosen))
