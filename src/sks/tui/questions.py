"""Asks for the arguments of a script that is about to run."""

import shlex
from typing import Any

from textual.app import App

from sks.base.errors import UsageError
from sks.skills.arguments import Argument
from sks.skills.skill import Skill
from sks.tui.dialogs import Prompt

_MAX_HINT = 300


async def ask_for(app: App[Any], skill: Skill, wanted: list[Argument]) -> dict[str, Any] | None:
    """Return a value for each argument, or None if the user gives up."""
    values = {}
    for argument in wanted:
        value = await _ask_until_valid(app, skill, argument)
        if value is None:
            return None
        values[argument.name] = value
    return values


async def _ask_until_valid(app: App[Any], skill: Skill, argument: Argument) -> Any:
    kind = "|".join(argument.choices)[:_MAX_HINT] or argument.type
    question = f"Run {skill.name}: --{argument.name} ({kind})"
    hint = argument.description
    typed: str | None = ""
    while True:
        typed = await app.push_screen_wait(Prompt(question, typed or "", hint[:_MAX_HINT]))
        if typed is None:
            return None
        try:
            return _checked(argument, typed)
        except (UsageError, ValueError) as error:
            hint = str(error)


def _checked(argument: Argument, typed: str) -> str | list[str]:
    if not typed.strip():
        raise UsageError(f"{argument.name} is required.")
    # A backslash is kept, as in a Windows path.
    value = shlex.split(typed.replace("\\", "\\\\")) if argument.type == "array" else typed
    argument.convert(value)
    return value
