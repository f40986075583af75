"""Builds the argument list that runs a skill. No shell ever sees it."""

import os
import re
import shlex
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.base.text import did_you_mean
from sks.run import interpreter, template_rules
from sks.run.interpreter import Script, owning_project
from sks.run.template_rules import PLACEHOLDER, Values
from sks.skills import arguments
from sks.skills.arguments import Argument, as_text
from sks.skills.document import Document

_SELF_LIMITING_TYPES = ("integer", "number", "boolean")

_OPTION = re.compile(r"-(?! |\d*\.?\d+\Z)")
"""Matches `-x` and `--all`, but not the number `-5` or the list item `- milk`."""
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")


def build(
    document: Document,
    given: dict[str, Any],
    more: list[str],
    project: str | None = None,
    *,
    by_model: bool = False,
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
        words = _from_template(document, declared, values, given, by_model)
        words = interpreter.fitted(words, Script(skill.path, document.text, owner))
    else:
        words = interpreter.command_for(skill.path, document.text, owner)
        words += _as_options(values, by_model)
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
    document: Document,
    declared: list[Argument],
    values: Values,
    given: dict[str, Any],
    by_model: bool,
) -> list[str]:
    """Fill the template in. Given arguments for which it has no place follow it as options."""
    text = document.header.text("command_template")
    fillings = {argument.name: values.get(argument.name, []) for argument in declared}
    fillings["filepath"] = [document.skill.path]
    words = _split_template(text, fillings)
    placed = PLACEHOLDER.findall(text)
    unplaced = {name: values[name] for name in values if name in given and name not in placed}
    added_places = _as_options({name: [f"{{{name}}}"] for name in unplaced})
    vouched = _vouched(declared)
    template_rules.require_data(words + added_places, fillings, vouched)
    if by_model:
        chosen = {name for name, value in given.items() if value is not None} - vouched
        _refuse_options(words, fillings, chosen)
    return _fill_template(words, fillings) + _as_options(unplaced, by_model)


def _refuse_options(words: list[str], values: Values, chosen: set[str]) -> None:
    """Raise if one of the values that a model has chosen could be read as an option."""
    follows_dashes = False
    for word in words:
        # After `--`, another word may be a program that reads options again, as for `env`.
        follows_dashes = word == "--" or (follows_dashes and bool(PLACEHOLDER.search(word)))
        names = [name for name in PLACEHOLDER.findall(word) if name in chosen]
        if follows_dashes or not names:
            continue
        name, bare = names[0], word.lstrip("-")
        filled = values[name] if bare == f"{{{name}}}" else _fill_inside(bare, values)
        if any(map(_OPTION.match, filled)):
            message = (
                f"The value of {name} starts with -, so the program could take it for an option. "
                f"Give another. The skill's author can allow it as `-- {{{name}}}` or "
                f"`--option={{{name}}}`."
            )
            raise UsageError(message, "invalid_arguments")


def _as_options(values: Values, by_model: bool = False) -> list[str]:
    """Return `--NAME VALUE` words. A model's value such as `-x` is joined, as in `--NAME=-x`."""
    words = []
    for name, items in values.items():
        for item in items:
            is_joined = by_model and _OPTION.match(item)
            words += [f"--{name}={item}"] if is_joined else [f"--{name}", item]
    return words


def _vouched(declared: list[Argument]) -> set[str]:
    """Return the arguments whose values can't be code, because the header limits them."""
    limited = {
        argument.name
        for argument in declared
        if argument.choices or argument.type in _SELF_LIMITING_TYPES
    }
    return limited - {"filepath"}


# Splits a `command_template` into words, and fills them in. Splitting comes first, so that a value
# adds no words or placeholders.


def _split_template(template: str, known: Collection[str]) -> list[str]:
    """Return the template's words. `known` names the placeholders that it may have."""
    try:
        words = shlex.split(template.replace("\\", "\\\\") if os.name == "nt" else template)
    except ValueError as error:
        message = f"The command_template can't be split into words: {error}."
        raise SksError(message, "not_runnable") from None
    _check_unquoted(_QUOTED.sub("", template), known)
    words = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    if words and re.match(r"\w+=", words[0]):
        return ["env", *words]
    return words


def _fill_template(words: list[str], values: Values) -> list[str]:
    """Return the words with values in place of their placeholders."""
    filled: list[str | None] = []  # None is an empty word that is dropped if nothing follows it
    for previous, word in pairwise(["", *words]):
        whole = PLACEHOLDER.fullmatch(word)
        name = whole[1] if whole else ""
        if name not in values:
            filled += _fill_inside(word, values)
        elif values[name]:
            filled += values[name]
        elif _is_option_for(previous, name):
            filled.pop()  # without a value, `--width {width}` goes as a whole
        else:
            # An empty word holds the place, or the next would be taken for this one.
            filled.append("" if previous.startswith("-") else None)
    while filled and filled[-1] is None:
        filled.pop()
    if not (filled and filled[0]):
        raise SksError("The command_template names no program.", "not_runnable")
    return [word or "" for word in filled]


def _check_unquoted(unquoted: str, known: Collection[str]) -> None:
    if operator := re.search("[|&;<>]+", unquoted):
        message = f"The template uses {operator[0]}, which needs a shell. Move it into the script."
        raise SksError(message, "not_runnable")
    for name in PLACEHOLDER.findall(unquoted):
        if name not in known:
            message = f"The template has {{{name}}}, which args does not declare."
            raise SksError(message + did_you_mean(name, known), "not_runnable")


def _fill_inside(word: str, values: Values) -> list[str]:
    """Fill in the placeholders within a word. An option such as `--width={width}` needs a value."""

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return ",".join(values[name]) if name in values else placeholder[0]

    names = [name for name in PLACEHOLDER.findall(word) if name in values]
    if word.startswith("-") and names and not any(values[name] for name in names):
        return []
    return [PLACEHOLDER.sub(value_of, word)]


def _is_option_for(word: str, name: str) -> bool:
    return word.replace("_", "-") in (f"--{name.replace('_', '-')}", f"-{name[0]}")
