"""Turns a skill's name and the words after it into a command, or into the skill's help."""

from typing import NamedTuple

from sks.base.errors import UsageError
from sks.library import Library
from sks.operations.run import choice, command, given_words
from sks.skills import arguments
from sks.skills.arguments import Argument
from sks.skills.document import Document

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
    given = given_words.parse(declared, words)
    undeclared = given.values.keys() - {argument.name for argument in declared}
    if "help" in undeclared:
        return Help(document.skill.name, document.header.description, declared)
    for option in _OPTIONS_OF_SKS:
        if option in undeclared:
            raise UsageError(f"--{option} is an option of sks, so it goes before the skill.")
    return Prepared(command.build(document, given.values, given.more))
