"""Finds what Claude Code runs by itself when a skill is invoked, and what it then need not ask."""

import re
from collections.abc import Iterator
from itertools import islice

from sks.base.text import one_line
from sks.skills import header
from sks.skills.problem import Problem

_COMMAND = re.compile(r"(?<!\S)!`([^`]+)`|```!\s*(.*)")
_ANY_SHELL_COMMAND = re.compile(r"\b(?:Bash|PowerShell)(?:\([*: ]*\)|(?![\w(]))|^\W*\*\W*$")
_MOST_COMMANDS = 20


def commands_in(text: str, path: str) -> Iterator[Problem]:
    """Report the `hooks` in a skill's header, and each !`command` in its text."""

    def finding(line: int, cause: str) -> Problem:
        remedy = "Read what it runs before you install it."
        return Problem(path, line, "runs-on-load", cause, remedy, "warning")

    found, _ = header.read(text, path)
    if found and "hooks" in found.values:
        yield finding(found.line_of("hooks"), "Its hooks run commands once the skill is invoked.")
    for match in islice(_COMMAND.finditer(text), _MOST_COMMANDS):
        command = one_line(match[1] or match[2])[:160]
        line = text.count("\n", 0, match.start()) + 1
        yield finding(line, f"It runs `{command}` as soon as the skill is invoked.")


def allows_any_command(text: str, path: str) -> bool:
    """Tell whether `allowed-tools` has a shell without a limit, as `Bash` or `Bash(*)`."""
    found, _ = header.read(text, path)
    return bool(found and _ANY_SHELL_COMMAND.search(str(found.values.get("allowed-tools"))))
