"""Parses the plain forms of the commands that must be quick: Typer costs 15 Python starts.

Typer's commands call the same functions. Whatever this parser is unsure of goes to them.
"""

from __future__ import annotations

from sks.cli import lean_commands, out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MAX_DIGITS = 9


class Option:
    """An option that sets one parameter, either to a fixed value or from the next word."""

    def __init__(
        self,
        parameter: str,
        *,
        sets: object = True,
        convert: Callable[[str], object | None] | None = None,
        repeatable: bool = False,
    ) -> None:
        """`convert` makes it take a value, and returns None for one that Typer should judge."""
        self.parameter = parameter
        self.sets = sets
        self.convert = convert
        self.repeatable = repeatable


class LeanCommand:
    def __init__(
        self,
        function: Callable[..., int],
        options: dict[str, Option],
        *,
        words: str | None = None,
        word: str | None = None,
    ) -> None:
        """`words` names the parameter that takes one word or more, and `word` exactly one."""
        self.function = function
        self.options = options
        self.words = words
        self.word = word


def _positive(text: str) -> int | None:
    is_number = text.isascii() and text.isdigit() and len(text) <= _MAX_DIGITS
    return int(text) if is_number and int(text) > 0 else None


_JSON = dict.fromkeys(["--json", "-j"], Option("as_json"))
_PATH = {"--path": Option("only", convert=str, repeatable=True)}
_TAG = {"--tag": Option("tags", convert=str, repeatable=True)}
_AGENT = {"--agent": Option("agent", convert=str)}
_SEMANTIC = {"--semantic": Option("semantic"), "--no-semantic": Option("semantic", sets=False)}

COMMANDS = {
    "search": LeanCommand(
        lean_commands.search,
        {
            **dict.fromkeys(["--limit", "-l"], Option("limit", convert=_positive)),
            "--all": Option("disabled"),
            "--body": Option("body"),
            "--explain": Option("explain"),
            **_SEMANTIC,
            **_AGENT,
            **_TAG,
            **_JSON,
            **_PATH,
        },
        words="words",
    ),
    "suggest": LeanCommand(
        lean_commands.suggest,
        {"--explain": Option("explain"), **_SEMANTIC, **_AGENT, **_JSON, **_PATH},
        words="words",
    ),
    "show": LeanCommand(
        lean_commands.show,
        {
            **dict.fromkeys(["--section", "-s"], Option("section", convert=str)),
            "--max-lines": Option("max_lines", convert=_positive),
            "--file": Option("file", convert=str),
            **_AGENT,
            **_JSON,
            **_PATH,
        },
        word="name",
    ),
    "hook": LeanCommand(lean_commands.hook, {}, word="agent"),
    "list": LeanCommand(lean_commands.list_skills, _TAG | _JSON | _PATH),
    "sync": LeanCommand(
        lean_commands.sync,
        {"--strict": Option("strict"), "--rebuild": Option("rebuild"), **_JSON, **_PATH},
    ),
}


class Call:
    """A command line that was understood."""

    def __init__(self, function: Callable[..., int], arguments: dict[str, Any]) -> None:
        self.function = function
        self.arguments = arguments

    def run(self) -> int:
        return out.run(self.function, self.arguments)


def is_prose(argument: str) -> bool:
    """Tell text such as "- fix a bug" from an option, whose name never has white space."""
    name = argument.partition("=")[0] if argument.startswith("--") else argument
    return argument.startswith("-") and len(name.split()) > 1


def parse(command_line: list[str]) -> Call | None:
    """Return the call that the command line asks for, or None to leave it to Typer."""
    command = COMMANDS.get(command_line[0]) if command_line else None
    if command is None:
        return None
    arguments: dict[str, Any] = {}
    words: list[str] = []
    rest = command_line[1:]
    while rest:
        argument = rest.pop(0)
        if argument == "--":
            words += rest
            break
        if argument == "-" or not argument.startswith("-") or is_prose(argument):
            words.append(argument)
        elif not _take_option(command, argument, rest, arguments):
            return None

    if command.words and words:
        arguments[command.words] = words
    elif command.word and len(words) == 1:
        arguments[command.word] = words[0]
    elif command.words or command.word or words:
        return None
    return Call(command.function, arguments)


def _take_option(
    command: LeanCommand, argument: str, rest: list[str], arguments: dict[str, Any]
) -> bool:
    """Record an option, taking its value from `rest` if need be. Tell whether that worked."""
    name, equals, text = argument.partition("=")
    option = command.options.get(name)
    if option is None or (equals and not name.startswith("--")):
        return False
    if option.convert is None:
        arguments[option.parameter] = option.sets
        return not equals
    if not equals and rest:
        text = rest.pop(0)
    value = option.convert(text) if text else None
    if option.repeatable:
        arguments.setdefault(option.parameter, []).append(value)
    else:
        arguments[option.parameter] = value
    return value is not None
