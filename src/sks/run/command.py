"""Builds the argv that runs a skill. No shell is involved."""

import re
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.run import interpreter, template_rules
from sks.run.interpreter import find_owning_project
from sks.run.script import Script
from sks.run.template import fill_template, fill_word, split_template
from sks.run.template_rules import PLACEHOLDER, Values
from sks.skills import arguments
from sks.skills.arguments import Argument, to_string
from sks.skills.document import SkillDocument

_SELF_LIMITING_TYPES = ("integer", "number", "boolean")

_OPTION = re.compile(r"-(?! |\d*\.?\d+\Z)")
"""Matches `-x` and `--all`, but not the number `-5` or the list item `- milk`."""


def build_command(
    document: SkillDocument,
    given: dict[str, Any],
    extra_args: list[str],
    project: str | None = None,
    *,
    by_model: bool = False,
) -> list[str]:
    """Return the argv for a skill with the `given` arguments, followed by `extra_args`.

    The current `project` supplies the interpreter only for its own skills.
    """
    skill = document.skill
    owner = find_owning_project(skill, project) if project else None
    require_script(document)
    declared, errors = arguments.parse_declared(document.header)
    if errors:
        raise SksError(
            Message("{path}: {errors}", path=skill.path, errors=" ".join(errors)), "invalid_args"
        )
    values = _validate_argument_values(declared, given)
    if document.header.text("command_template"):
        words = _build_argv_from_template(document, declared, values, given, by_model)
        words = interpreter.resolve_runtime(words, Script(skill.path, document.text, owner))
    else:
        words = interpreter.build_interpreter_command(skill.path, document.text, owner)
        words += _format_as_options(values, by_model)
    if any("\0" in word for word in words + extra_args):
        raise UsageError(Message("An argument contains a NUL character."))
    return words + extra_args


def require_script(document: SkillDocument) -> None:
    if document.is_markdown and not document.header.text("command_template"):
        name = document.skill.name
        message = Message(
            "{name} has instructions but no script to run. Use `sks show` or `sks ask`.", name=name
        )
        raise SksError(message, "not_runnable")


def _validate_argument_values(declared: list[Argument], given: dict[str, Any]) -> Values:
    """Validate the arguments, and convert each one that has a value to strings."""
    bound = arguments.bind_values(declared, given)
    values = {}
    for argument in declared:
        name = argument.name
        if name not in bound:
            continue
        if argument.full_type == "array of number":
            typed = argument.default if given.get(name) is None else given[name]
            values[name] = list(map(to_string, typed if isinstance(typed, list) else [typed]))
        elif argument.type == "array":
            values[name] = [to_string(item) for item in bound[name]]
        elif argument.type == "number":
            # Pass a number as it was typed, since 1.10 and 1.1 differ for some scripts.
            typed = argument.default if given.get(name) is None else given[name]
            values[name] = [to_string(typed)]
        else:
            values[name] = [to_string(bound[name])]
    return values


def _build_argv_from_template(
    document: SkillDocument,
    declared: list[Argument],
    values: Values,
    given: dict[str, Any],
    by_model: bool,
) -> list[str]:
    """Fill in the template. Given arguments without a placeholder are appended as options."""
    text = document.header.text("command_template")
    substitutions = {argument.name: values.get(argument.name, []) for argument in declared}
    substitutions["filepath"] = [document.skill.path]
    words = split_template(text, substitutions)
    placed = PLACEHOLDER.findall(text)
    unplaced = {name: values[name] for name in values if name in given and name not in placed}
    added_places = _format_as_options({name: [f"{{{name}}}"] for name in unplaced})
    constrained = _find_constrained_arguments(declared)
    template_rules.require_values_are_data(words + added_places, substitutions, constrained)
    if by_model:
        chosen = {name for name, value in given.items() if value is not None} - constrained
        _refuse_values_that_look_like_options(words, substitutions, chosen)
    return fill_template(words, substitutions) + _format_as_options(unplaced, by_model)


def _refuse_values_that_look_like_options(
    words: list[str], values: Values, chosen: set[str]
) -> None:
    """Raise if a value that a model chose could be parsed as an option."""
    follows_dashes = False
    for word in words:
        # After `--`, a literal word may be a program that parses options again, as with `env`.
        follows_dashes = word == "--" or (follows_dashes and bool(PLACEHOLDER.search(word)))
        names = [name for name in PLACEHOLDER.findall(word) if name in chosen]
        if follows_dashes or not names:
            continue
        name, bare = names[0], word.lstrip("-")
        filled = values[name] if bare == f"{{{name}}}" else fill_word(bare, values)
        if any(map(_OPTION.match, filled)):
            message = Message(
                "The value of {name} starts with -, so the program could treat it as an "
                "option. Use another value. The skill's author can allow it with `-- "
                "{{{name}}}` or `--option={{{name}}}`.",
                name=name,
            )
            raise UsageError(message, "invalid_arguments")


def _format_as_options(values: Values, by_model: bool = False) -> list[str]:
    """Format as `--NAME VALUE`. A model's value such as `-x` becomes `--NAME=-x`."""
    words = []
    for name, items in values.items():
        for item in items:
            is_joined = by_model and _OPTION.match(item)
            words += [f"--{name}={item}"] if is_joined else [f"--{name}", item]
    return words


def _find_constrained_arguments(declared: list[Argument]) -> set[str]:
    """Return the arguments that can't carry code, because the header limits their values."""
    limited = {
        argument.name
        for argument in declared
        if argument.choices or argument.type in _SELF_LIMITING_TYPES
    }
    return limited - {"filepath"}
