"""Turns a skill's name and the words after it into a command, or into the skill's help."""

import os
import re
from typing import Any, NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.paths import starts_like_path
from sks.base.text import folded
from sks.library import Library, lookup
from sks.run import command
from sks.skills import arguments
from sks.skills.arguments import Argument
from sks.skills.document import Document
from sks.skills.skill import Skill

_OPTIONS_OF_SKS = ("dry-run", "timeout", "json")


class Prepared(NamedTuple):
    """A run that is ready to start."""

    name: str
    words: list[str]


class Help(NamedTuple):
    """What a skill does, and which arguments it takes."""

    name: str
    description: str
    arguments: list[Argument]

    def record(self) -> dict[str, object]:
        schema = arguments.json_schema(self.arguments)
        return {"name": self.name, "description": self.description, "input_schema": schema}


def prepare(library: Library, reference: str, words: list[str]) -> Prepared | Help:
    """Return the command that runs a skill with these words, or its help if they ask for that."""
    document = Document.of(resolve(library, reference))
    name = document.skill.name
    declared, _flaws = arguments.declared(document.header)
    if not declared and words[:1] not in (["--help"], ["-h"]):
        more = _verbatim(document, words)
        return Prepared(name, command.build(document, {}, more, library.project))
    given = _parse_words(declared, words)
    undeclared = given.values.keys() - {argument.name for argument in declared}
    if "help" in undeclared:
        return Help(name, document.header.description, declared)
    for option in _OPTIONS_OF_SKS:
        if option in undeclared:
            raise UsageError(f"--{option} is an option of sks, so it goes before the skill.")
    return Prepared(name, command.build(document, given.values, given.more, library.project))


def arguments_of(library: Library, skill: Skill) -> list[Argument]:
    """Return the arguments that a skill from a list declares, or raise if it can't run."""
    refuse_shadow(library, skill)
    document = Document.of(skill)
    command.require_script(document)
    return arguments.declared(document.header).arguments


def with_values(library: Library, skill: Skill, given: "Given") -> Prepared:
    """Return the command that runs a skill from a list."""
    refuse_shadow(library, skill)
    words = command.build(Document.of(skill), given.values, given.more, library.project)
    return Prepared(skill.name, words)


def _verbatim(document: Document, words: list[str]) -> list[str]:
    """Return the words for a script that declares no arguments.

    A script that knows nothing of `--dry-run` would really run, so that word alone needs a `--`.
    """
    if words[:1] == ["--"]:
        return words[1:]
    if "--dry-run" in words and not re.search("dry.?run", document.body, re.IGNORECASE):
        raise UsageError(
            "--dry-run is an option of sks, so it goes before the skill. "
            "To pass it to the script, put `--` after the skill."
        )
    return words


def resolve(library: Library, reference: str) -> Skill:
    """Return the one skill to run. A path has a separator, and anything else is a name."""
    if lookup.has_separator(reference) or starts_like_path(reference):
        return lookup.at_path(library, library.skills(), reference)
    skill = library.find_one(reference)
    refuse_shadow(library, skill)
    return skill


def refuse_shadow(library: Library, skill: Skill, *, chosen_by_id: bool = False) -> None:
    """Raise if a project's skill has the name of one of the user's.

    A model that gives an id has chosen between the two, unless the project's settings hid the
    user's. For the same reason, the user's skills are looked up without those settings.
    """
    if skill.scope != "project" or library.paths:
        return
    users_own = Library(library.project, [], scope="user").skills()
    rivals = [own for own in users_own if folded(own.name) == folded(skill.name)]
    harmless = [skill]
    if chosen_by_id and rivals:
        harmless += [known for known in library.skills() if not known.switched_off]
    harmless_files = {os.path.realpath(known.path) for known in harmless}
    for rival in rivals:
        if os.path.realpath(rival.path) not in harmless_files:
            message = f"The project's {skill.name} shadows yours. Give the path of one:"
            raise SksError(message, "ambiguous_name", [skill.path, rival.path])


# Reads the words that follow a skill's name on the command line.


class Given(NamedTuple):
    values: dict[str, Any]
    """The `--ARG VALUE` pairs."""
    more: list[str]
    """What follows `--`."""


def _parse_words(declared: list[Argument], words: list[str]) -> Given:
    """Return what the words give. An undeclared name is returned alone, for the caller to judge."""
    known = {argument.name.replace("_", "-"): argument for argument in declared}
    known |= {argument.name: argument for argument in declared}
    values: dict[str, Any] = {}
    remaining = list(words)
    if remaining[:1] == ["-h"]:
        remaining[0] = "--help"
    while remaining:
        word = remaining.pop(0)
        if word == "--":
            break
        if not word.startswith("--"):
            raise UsageError(f"Expected --ARG VALUE, not {word!r}. Put other words after `--`.")
        name, has_value, value = word.removeprefix("--").partition("=")
        argument = known.get(name) or known.get(name.replace("_", "-"))
        if argument is None:
            return Given({name: value}, [])
        if not has_value:
            value = _take_value(argument, name, remaining)
        if argument.type == "array":
            values.setdefault(argument.name, []).append(value)
        elif values.setdefault(argument.name, value) != value:
            raise UsageError(f"--{name} is given twice.")
    return Given(values, remaining)


def _take_value(argument: Argument, spelling: str, remaining: list[str]) -> str:
    """Remove the argument's value from the remaining words, and return it."""
    is_last_or_before_option = not remaining or remaining[0].startswith("--")
    if argument.type == "boolean" and is_last_or_before_option:
        return "true"
    if not remaining:
        raise UsageError(f"--{spelling} needs a value.")
    return remaining.pop(0)
