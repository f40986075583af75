"""Builds the argument list that runs a skill. No shell ever sees it."""

from typing import Any

from sks.base.errors import SksError, UsageError
from sks.operations.run import interpreter, template, template_rules
from sks.operations.run.script import Script, owning_project
from sks.operations.run.template_rules import PLACEHOLDER, Values
from sks.skills import arguments
from sks.skills.arguments import Argument, as_text
from sks.skills.document import Document

_SELF_LIMITING_TYPES = ("integer", "number", "boolean")


def build(
    document: Document, given: dict[str, Any], more: list[str], project: str | None = None
) -> list[str]:
    """Return the words that run the skill with the given arguments, followed by `more`.

    The current `project` supplies the interpreter only if the skill is its own.
    """
    skill = document.skill
    owner = owning_project(skill, project) if project else None
    require_script(document)
    declared, flaws = arguments.declared(document.header)
    if flaws:
        raise SksError(f"{skill.path}: {' '.join(flaws)}", "invalid_args")
    values = _values(declared, given)
    if document.header.text("command_template"):
        words = _from_template(document, declared, values, given)
        words = interpreter.fitted(words, Script(skill.path, document.text, owner))
    else:
        words = interpreter.command_for(skill.path, document.text, owner) + _as_options(values)
    if any("\0" in word for word in words + more):
        raise UsageError("An argument holds a NUL character.")
    return words + more


def require_script(document: Document) -> None:
    """Raise if the skill has nothing to run."""
    if document.is_markdown and not document.header.text("command_template"):
        name = document.skill.name
        message = f"{name} is instructions, not a script. Try `sks show` or `sks ask`."
        raise SksError(message, "not_runnable")


def _values(declared: list[Argument], given: dict[str, Any]) -> Values:
    """Check the given arguments, and return the words of each that has a value or a default."""
    bound = arguments.bind(declared, given)
    values = {}
    for argument in declared:
        name = argument.name
        if name not in bound:
            continue
        if argument.full_type == "array of number":
            typed = argument.default if given.get(name) is None else given[name]
            values[name] = list(map(as_text, typed if isinstance(typed, list) else [typed]))
        elif argument.type == "array":
            values[name] = [as_text(item) for item in bound[name]]
        elif argument.type == "number":
            # A number is passed as it was typed: 1.10 is not 1.1 to every script.
            typed = argument.default if given.get(name) is None else given[name]
            values[name] = [as_text(typed)]
        else:
            values[name] = [as_text(bound[name])]
    return values


def _from_template(
    document: Document, declared: list[Argument], values: Values, given: dict[str, Any]
) -> list[str]:
    """Fill the template in. Given arguments for which it has no place follow it as options."""
    text = document.header.text("command_template")
    fillings = {argument.name: values.get(argument.name, []) for argument in declared}
    fillings["filepath"] = [document.skill.path]
    words = template.split(text, fillings)
    placed = PLACEHOLDER.findall(text)
    unplaced = {name: values[name] for name in values if name in given and name not in placed}
    added_places = _as_options({name: [f"{{{name}}}"] for name in unplaced})
    template_rules.require_data(words + added_places, fillings, _vouched(declared))
    return template.fill(words, fillings) + _as_options(unplaced)


def _as_options(values: Values) -> list[str]:
    words = []
    for name, items in values.items():
        for item in items:
            words += [f"--{name}", item]
    return words


def _vouched(declared: list[Argument]) -> set[str]:
    """Return the arguments whose values can't be code, because the header limits them."""
    limited = {
        argument.name
        for argument in declared
        if argument.choices or argument.type in _SELF_LIMITING_TYPES
    }
    return limited - {"filepath"}
