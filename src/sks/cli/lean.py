"""The commands that must be quick, and a parser for them, since Typer costs 15 Python starts.

Typer's commands call the same functions. Whatever this parser is unsure of goes to them.
"""

from __future__ import annotations

import _thread
import os
import sys
import time

from sks import __version__
from sks.base.errors import UsageError
from sks.base.text import count
from sks.cli import out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from sks.browse.show import SkillView

DEADLINE_SECONDS = 3.5
MAX_EVENT_BYTES = 64 << 20

_MAX_DIGITS = 9


def search(
    words: list[str],
    *,
    limit: int | None = None,
    tags: list[str] | None = None,
    disabled: bool = False,
    body: bool = False,
    explain: bool = False,
    semantic: bool | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    hits = out.library(agent).search(
        _text_of(words),
        limit,
        tags=tags or (),
        disabled=disabled,
        body=body,
        explain=explain,
        semantic=semantic,
    )
    out.emit([hit.explained() if explain else hit.skill.record() for hit in hits], compact=as_json)
    return 0


def suggest(
    words: list[str],
    *,
    explain: bool = False,
    semantic: bool | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    prompt = _text_of(words)
    library = out.library(agent)
    if not explain:
        out.emit([hit.rated() for hit in library.suggest(prompt, semantic=semantic)], as_json)
        return 0
    from sks.hook import Trial

    trial = Trial(library, prompt, semantic)
    out.emit([hit.explained() for hit in trial.suggested], compact=as_json)
    for hit in trial.near_misses:
        lack = "Only three are suggested" if hit.is_sure_enough else f"It needs {hit.threshold:g}"
        out.notice(f"Near miss: {hit.skill.name}, with {hit.grounds()}. {lack}.")
    if not trial.suggested and not trial.near_misses:
        out.notice("No skill shares a word with the request. `sks triggers add` teaches one.")
    return 0


def list_skills(*, tags: list[str] | None = None, as_json: bool = False) -> int:
    out.emit(out.library().skills(tags or ()), compact=as_json)
    return 0


def show(
    name: str,
    *,
    section: str = "full",
    max_lines: int | None = None,
    file: str | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    from sks.browse.show import Excerpt, for_person
    from sks.library import own_loads

    require_one_part(section, file)
    library = out.library(agent)
    view = for_person(library, name)
    own_loads.record(view.skill.name)
    if as_json:
        excerpt = Excerpt(part_of(view, section, file), max_lines)
        out.emit(view.record(file or section, excerpt, library.locations(view.skill)), compact=True)
    else:
        print_part(view, section, file, max_lines)
        if view.skill.folder and file is None:
            out.notice(f"Its folder, for relative paths and CLAUDE_SKILL_DIR: {view.skill.folder}")
    return 0


def require_one_part(section: str, file: str | None) -> None:
    if file is not None and section != "full":
        raise UsageError("--section is for the skill's own text, so it can't go with --file.")


def part_of(view: SkillView, section: str, file: str | None) -> str:
    return view.section(section) if file is None else view.file_text(file)


def print_part(view: SkillView, section: str, file: str | None, max_lines: int | None) -> None:
    """Print a section or a file. A whole file that goes to a pipe keeps its exact bytes."""
    from sks.browse.show import Excerpt

    if file is not None and not max_lines and not sys.stdout.isatty():
        sys.stdout.buffer.write(view.file_bytes(file))
        return
    excerpt = Excerpt(part_of(view, section, file), max_lines)
    out.document(excerpt.text.removesuffix("\n"))
    if excerpt.lines_cut:
        out.notice(f"{excerpt.lines_cut:,} more lines were cut; raise --max-lines to see them.")


def sync(*, strict: bool = False, rebuild: bool = False, as_json: bool = False) -> int:
    from sks.library import sync as syncing

    synced = syncing.sync(out.library(), strict=strict, rebuild=rebuild)
    if strict:
        for problem in synced.problems:
            excuse = " (An agent's own file: not a failure.)" if problem.foreign else ""
            out.notice(f"{problem}{excuse}")
    elif synced.problems:
        out.notice(f"{count(len(synced.problems), 'problem')}; `sks sync --strict` lists them.")
    if as_json:
        out.emit(synced, compact=True)
    else:
        out.say(
            f"Scanned {count(synced.scanned, 'file')}, indexed {count(synced.skills, 'skill')}."
        )
    return 0 if synced.ok else 1


def version() -> int:
    out.say(f"sks {__version__}")
    return 0


def hook(agent: str) -> int:
    """Never hold up or reject a prompt. Only a terminal or `sks status` is told of a failure."""
    from sks import hook_health

    if sys.stdin is None or sys.stdin.isatty():
        out.notice("An agent runs this, with its event on stdin. To try a prompt: sks suggest TEXT")
        return 0
    is_test = hook_health.is_test()
    if not is_test:
        _thread.start_new_thread(_exit_at_deadline, ())  # importing `threading` costs a tenth more
    try:
        from sks.base import textfile
        from sks.hook import answer

        event = textfile.decode(sys.stdin.buffer.read(MAX_EVENT_BYTES))
        reply = answer(agent, event, remember=not is_test)
        if is_test:
            out.say(hook_health.PASSED)
        elif reply is not None:
            out.emit(reply, compact=True)
    except Exception as error:
        if is_test or sys.stderr.isatty():
            out.notice(f"sks: {error}")
    return 0


def _text_of(words: list[str]) -> str:
    return out.read_input("-") if words == ["-"] else " ".join(words)


def _exit_at_deadline() -> None:
    time.sleep(DEADLINE_SECONDS)
    os._exit(0)


# The parser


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
        search,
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
        suggest,
        {"--explain": Option("explain"), **_SEMANTIC, **_AGENT, **_JSON, **_PATH},
        words="words",
    ),
    "show": LeanCommand(
        show,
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
    "hook": LeanCommand(hook, {}, word="agent"),
    "list": LeanCommand(list_skills, _TAG | _JSON | _PATH),
    "sync": LeanCommand(
        sync,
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
    if command_line in (["--version"], ["-V"]):
        return Call(version, {})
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
