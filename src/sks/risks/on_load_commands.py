"""Finds the commands that Claude Code runs automatically when a skill is invoked."""

import re
from collections.abc import Iterator
from itertools import islice

from sks.base.message import Message
from sks.base.text import to_single_line
from sks.skills import header
from sks.skills.problem import Problem

_COMMAND = re.compile(r"(?<!\S)!`([^`]+)`|```!\s*(.*)")
_ANY_SHELL_COMMAND = re.compile(r"\b(?:Bash|PowerShell)(?:\([*: ]*\)|(?![\w(]))|^\W*\*\W*$")
_MAX_COMMANDS = 20


def find_commands_on_load(text: str, path: str) -> Iterator[Problem]:
    """Report the `hooks` in a skill's header, and each !`command` in its text."""

    def finding(line: int, cause: Message) -> Problem:
        remedy = Message("Read what it runs before you install it.")
        return Problem(path, line, "runs-on-load", cause, remedy, "warning")

    found, _ = header.parse_header(text, path)
    if found and "hooks" in found.values:
        yield finding(
            found.get_line_number("hooks"),
            Message("Its hooks run commands once the skill is invoked."),
        )
    for match in islice(_COMMAND.finditer(text), _MAX_COMMANDS):
        command = to_single_line(match[1] or match[2])[:160]
        line = text.count("\n", 0, match.start()) + 1
        yield finding(
            line, Message("It runs `{command}` as soon as the skill is invoked.", command=command)
        )


def allows_any_command(text: str, path: str) -> bool:
    """Return whether `allowed-tools` has an unrestricted shell, such as `Bash` or `Bash(*)`."""
    found, _ = header.parse_header(text, path)
    return bool(found and _ANY_SHELL_COMMAND.search(str(found.values.get("allowed-tools"))))
