"""Turns a skill's name and the words after it into a command, or into the skill's help."""

import re
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.library import Library
from sks.operations.run import choice, command, given_words
from sks.skills import arguments
from sks.skills.arguments import Argument
from sks.skills.document import Document
from sks.skills.skill import Skill

_OPTIONS_OF_SKS = ("dry-run", "timeout", "json")


class Prepared(NamedTuple):
    """A run that is ready to start."""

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
    document = Document.of(choice.resolve(library, reference))
    declared, _flaws = arguments.declared(document.header)
    if not declared and words[:1] not in (["--help"], ["-h"]):
        return Prepared(command.build(document, {}, _verbatim(document, words), library.project))
    given = given_words.parse(declared, words)
    undeclared = given.values.keys() - {argument.name for argument in declared}
    if "help" in undeclared:
        return Help(document.skill.name, document.header.description, declared)
    for option in _OPTIONS_OF_SKS:
        if option in undeclared:
            raise UsageError(f"--{option} is an option of sks, so it goes before the skill.")
    return Prepared(command.build(document, given.values, given.more, library.project))


def required_arguments(library: Library, skill: Skill) -> list[Argument]:
    """Return the arguments to ask for before a skill from a list can run, or raise if it can't."""
    choice.refuse_shadow(library, skill)
    document = Document.of(skill)
    command.require_script(document)
    declared, _flaws = arguments.declared(document.header)
    return [argument for argument in declared if argument.required and argument.default is None]


def with_values(library: Library, skill: Skill, values: dict[str, Any]) -> Prepared:
    """Return the command that runs a skill from a list, with these values for its arguments."""
    choice.refuse_shadow(library, skill)
    return Prepared(command.build(Document.of(skill), values, [], library.project))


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
