"""Turns a skill's name and command-line arguments into a command, or into the skill's help."""

import os
import re
from typing import Any, NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import looks_like_path
from sks.base.text import fold_case
from sks.library import Library, lookup
from sks.run import command
from sks.skills import arguments
from sks.skills.arguments import Argument
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill

_SKS_OPTIONS = ("dry-run", "timeout", "json")


class PreparedRun(NamedTuple):
    name: str
    argv: list[str]


class SkillHelp(NamedTuple):
    name: str
    description: str
    arguments: list[Argument]

    def record(self) -> dict[str, object]:
        schema = arguments.to_json_schema(self.arguments)
        return {"name": self.name, "description": self.description, "input_schema": schema}


def prepare_run(library: Library, reference: str, words: list[str]) -> PreparedRun | SkillHelp:
    """Return the command for a skill and its arguments, or its help for `--help`."""
    document = SkillDocument.read(find_runnable(library, reference))
    name = document.skill.name
    declared, _flaws = arguments.parse_declared(document.header)
    if not declared and words[:1] not in (["--help"], ["-h"]):
        extra_args = _parse_undeclared_arguments(document, words)
        return PreparedRun(name, command.build_command(document, {}, extra_args, library.project))
    given = _parse_arguments(declared, words)
    undeclared = given.values.keys() - {argument.name for argument in declared}
    if "help" in undeclared:
        return SkillHelp(name, document.header.description, declared)
    for option in _SKS_OPTIONS:
        if option in undeclared:
            raise UsageError(
                Message(
                    "--{option} is an option of sks, so put it before the skill's name.",
                    option=option,
                )
            )
    return PreparedRun(
        name, command.build_command(document, given.values, given.extra_args, library.project)
    )


def read_declared_arguments(library: Library, skill: Skill) -> list[Argument]:
    """Return a skill's arguments, or raise if it can't be run."""
    refuse_shadowing(library, skill)
    document = SkillDocument.read(skill)
    command.require_script(document)
    return arguments.parse_declared(document.header).arguments


def prepare_with_values(library: Library, skill: Skill, given: "GivenArguments") -> PreparedRun:
    """Like `prepare_run`, for a skill and values from a form."""
    refuse_shadowing(library, skill)
    words = command.build_command(
        SkillDocument.read(skill), given.values, given.extra_args, library.project
    )
    return PreparedRun(skill.name, words)


def _parse_undeclared_arguments(document: SkillDocument, words: list[str]) -> list[str]:
    """Return the arguments for a script that declares none.

    A script that doesn't know `--dry-run` would run for real, so that option needs a `--` first.
    """
    if words[:1] == ["--"]:
        return words[1:]
    if "--dry-run" in words and not re.search("dry.?run", document.body, re.IGNORECASE):
        raise UsageError(
            Message(
                "--dry-run is an option of sks, so put it before the skill's name. To pass it to "
                "the script, put `--` after the name."
            )
        )
    return words


def find_runnable(library: Library, reference: str) -> Skill:
    """Look up the skill to run, by path if the reference has a slash, or else by name."""
    if lookup.has_separator(reference) or looks_like_path(reference):
        return lookup.find_at_path(library, library.skills(), reference)
    skill = library.find_one(reference)
    refuse_shadowing(library, skill)
    return skill


def refuse_shadowing(library: Library, skill: Skill, *, chosen_by_id: bool = False) -> None:
    """Raise if a project's skill has the same name as one of the user's.

    A model that gives an id has chosen between them, unless the project's settings hid the user's.
    So the user's skills are looked up without those settings.
    """
    if skill.scope != "project" or library.paths:
        return
    user_skills = Library(library.project, [], scope="user").skills()
    shadowed = [own for own in user_skills if fold_case(own.name) == fold_case(skill.name)]
    harmless = [skill]
    if chosen_by_id and shadowed:
        harmless += [known for known in library.skills() if not known.off_in_all_agents]
    harmless_files = {os.path.realpath(known.path) for known in harmless}
    for user_skill in shadowed:
        if os.path.realpath(user_skill.path) not in harmless_files:
            message = Message(
                "The project's {name} has the same name as one of your skills. Give the path "
                "of one:",
                name=skill.name,
            )
            raise SksError(message, "ambiguous_name", [skill.path, user_skill.path])


class GivenArguments(NamedTuple):
    values: dict[str, Any]
    """The `--ARG VALUE` pairs."""
    extra_args: list[str]
    """The arguments after `--`."""


def _parse_arguments(declared: list[Argument], words: list[str]) -> GivenArguments:
    """An undeclared name is returned alone, so that the caller can report it."""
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
            raise UsageError(
                Message(
                    "Expected --ARG VALUE, not {word!r}. To see the skill's arguments, put "
                    "--help after its name. To pass extra words, put them after `--`.",
                    word=word,
                )
            )
        name, has_value, value = word.removeprefix("--").partition("=")
        argument = known.get(name) or known.get(name.replace("_", "-"))
        if argument is None:
            return GivenArguments({name: value}, [])
        if not has_value:
            value = _take_value(argument, name, remaining)
        if argument.type == "array":
            values.setdefault(argument.name, []).append(value)
        elif values.setdefault(argument.name, value) != value:
            raise UsageError(Message("--{name} is given twice.", name=name))
    return GivenArguments(values, remaining)


def _take_value(argument: Argument, spelling: str, remaining: list[str]) -> str:
    """Pop the argument's value from `remaining`."""
    is_last_or_before_option = not remaining or remaining[0].startswith("--")
    if argument.type == "boolean" and is_last_or_before_option:
        return "true"
    if not remaining:
        raise UsageError(Message("--{spelling} needs a value.", spelling=spelling))
    return remaining.pop(0)
