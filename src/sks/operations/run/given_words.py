"""Reads the words that follow a skill's name on the command line."""

from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.skills.arguments import Argument


class Given(NamedTuple):
    values: dict[str, Any]
    """The `--ARG VALUE` pairs."""
    more: list[str]
    """What follows `--`."""


def parse(declared: list[Argument], words: list[str]) -> Given:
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
