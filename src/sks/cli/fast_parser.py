"""A minimal parser for the common commands, because importing Typer takes longer than a search.

Any command line that it is unsure of goes to Typer.
"""

from __future__ import annotations

from sks.cli import streams
from sks.cli.fast_commands import (
    list_skills,
    print_version,
    respond_to_hook_event,
    search,
    show,
    suggest,
    sync,
)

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
        """With `convert`, it takes a value. `convert` returns None to defer to Typer."""
        self.parameter = parameter
        self.sets = sets
        self.convert = convert
        self.repeatable = repeatable


class FastCommand:
    def __init__(
        self,
        function: Callable[..., int],
        options: dict[str, Option],
        *,
        words: str | None = None,
        word: str | None = None,
    ) -> None:
        """`words` names the parameter that takes one or more arguments, and `word` exactly one."""
        self.function = function
        self.options = options
        self.words = words
        self.word = word


def _parse_positive_int(text: str) -> int | None:
    is_number = text.isascii() and text.isdigit() and len(text) <= _MAX_DIGITS
    return int(text) if is_number and int(text) > 0 else None


_JSON = dict.fromkeys(["--json", "-j"], Option("as_json"))
_PATH = {"--path": Option("only_paths", convert=str, repeatable=True)}
_TAG = {"--tag": Option("tags", convert=str, repeatable=True)}
_AGENT = {"--agent": Option("agent", convert=str)}
_SEMANTIC = {"--semantic": Option("semantic"), "--no-semantic": Option("semantic", sets=False)}
COMMANDS = {
    "search": FastCommand(
        search,
        {
            **dict.fromkeys(["--limit", "-l"], Option("limit", convert=_parse_positive_int)),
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
    "suggest": FastCommand(
        suggest,
        {"--explain": Option("explain"), **_SEMANTIC, **_AGENT, **_JSON, **_PATH},
        words="words",
    ),
    "show": FastCommand(
        show,
        {
            **dict.fromkeys(["--section", "-s"], Option("section", convert=str)),
            "--max-lines": Option("max_lines", convert=_parse_positive_int),
            "--file": Option("file", convert=str),
            **_AGENT,
            **_JSON,
            **_PATH,
        },
        word="name",
    ),
    "hook": FastCommand(respond_to_hook_event, {}, word="agent"),
    "list": FastCommand(list_skills, _TAG | _JSON | _PATH),
    "sync": FastCommand(
        sync,
        {"--strict": Option("strict"), "--rebuild": Option("rebuild"), **_JSON, **_PATH},
    ),
}


class ParsedCall:
    def __init__(self, function: Callable[..., int], arguments: dict[str, Any]) -> None:
        self.function = function
        self.arguments = arguments

    def run(self) -> int:
        return streams.run_command(self.function, self.arguments)


def is_prose(argument: str) -> bool:
    """Distinguish text such as "- fix a bug" from an option, whose name has no whitespace."""
    name = argument.partition("=")[0] if argument.startswith("--") else argument
    return argument.startswith("-") and len(name.split()) > 1


def try_parse(command_line: list[str]) -> ParsedCall | None:
    """Parse the command line, or return None to leave it to Typer."""
    if command_line in (["--version"], ["-V"]):
        return ParsedCall(print_version, {})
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
    return ParsedCall(command.function, arguments)


def _take_option(
    command: FastCommand, argument: str, rest: list[str], arguments: dict[str, Any]
) -> bool:
    """Store an option, taking its value from `rest` if needed. Return False if unsure."""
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
