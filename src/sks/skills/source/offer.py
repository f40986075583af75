"""A skill in a source, and the forms of its name."""

import os
import re
from enum import IntEnum, auto
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.names import composed
from sks.skills.skill import is_skill_md


class Standing(IntEnum):
    """What a file with a header is to its source. Of two with one name, the earlier wins."""

    DECLARED = auto()
    """A plugin manifest names it or its folder."""
    ORDINARY = auto()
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


class Offer(NamedTuple):
    """A skill in a source, which could be installed or linked."""

    name: str
    description: str
    path: str
    """The path of its main file."""
    standing: Standing = Standing.ORDINARY
    disabled: bool = False
    """Whether its header keeps a model from choosing it."""
    ignored: frozenset[str] = frozenset()
    """The paths in its folder that git ignores, which are not copied."""
    linked: frozenset[str] = frozenset()
    """The paths in its folder that are, or lead through, links that are installed as copies."""

    @property
    def by_default(self) -> bool:
        """Whether nothing about it keeps it from coming unasked."""
        return self.standing <= Standing.ORDINARY

    @property
    def is_folder(self) -> bool:
        return is_skill_md(self.path)

    @property
    def unit(self) -> str:
        """What is copied or linked: the folder of a `SKILL.md`, or a script alone."""
        return os.path.dirname(self.path) if self.is_folder else self.path

    @property
    def folder_name(self) -> str:
        """The name of its folder on a shelf."""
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


def registry_id(name: str) -> str:
    """Return the id that skills.sh gives a name: "Node.js Patterns" is `nodejs-patterns`."""
    hyphenated = re.sub(r"[\s_]+", "-", name.lower())
    return re.sub(r"-+", "-", re.sub(r"[^a-z0-9-]", "", hyphenated)).strip("-")
