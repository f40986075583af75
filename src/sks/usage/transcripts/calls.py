"""Tells which skills a tool call asks for, if it reads a file, runs a command or goes to `sks`."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from typing import Any, Literal, NamedTuple

from sks.base import places
from sks.base.paths import starts_like_path
from sks.formats.values import text_at, value_at
from sks.skills.skill import SKILL_FOLDER_NAMES, is_markdown, is_skill_md

MAX_COMMAND_CHARACTERS = 100_000

_MCP_TOOL = re.compile(r"mcp.*(?:sks|skill).*_(get_skill_details|run_skill|read_skill_file)")
_EXIT_CODE = re.compile(r"exit(?:ed with)?[ _]code", re.IGNORECASE)
_NOT_STARTED = re.compile(r"\bsks: |not found: sks")
_WHOLE_SECTIONS = ("full", "instructions")

_SKS = ("sks", "skillscripts")
_SKS_OPTIONS_WITH_VALUE = "--section -s --max-lines --file --agent --path --timeout".split()
_PRINTERS = "cat bat batcat head tail sed awk nl less more type get-content gc".split()
_SHELLS = "sh bash zsh dash fish pwsh powershell cmd".split()
_RUNS_TEXT = re.compile(r"-[a-z]*c|-command|/c", re.IGNORECASE)
_BEFORE_A_PROGRAM = re.compile(
    r"\w+=.*|-.*|\d[\d.]*\w?|[{!]|if|then|elif|else|do"
    r"|env|command|exec|time|timeout|nice|sudo|uv|uvx|pipx|tool|run"
    r"|(?:.*/)?(?:python|node|ruby|perl|lua|php)[\d.]*",
    re.DOTALL,
)
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?\ *['"]?(?P<label>\w+)['"]? (?P<rest_of_line>[^\n]*)
    .*? (?: \n\t*(?P=label)$ | \Z )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_TOKEN = re.compile(
    r"""\#[^\n]* | \\\n
    | (?P<redirection> [\d&]?>+[&|]? | <+ )
    | (?P<end> [;&|()`\n] )
    | (?P<word> (?: \\. | [^\s;&|()`<>'"] | '[^']*' | "(?:[^"\\]|\\.)*+" )++ )""",
    re.VERBOSE | re.DOTALL,
)
_HOME_VARIABLE = re.compile(r"^\$(?:HOME|\{HOME\}|env:USERPROFILE)(?=[/\\]|$)")
_LINE_RANGE = re.compile(r"\+?(\d+)(?:,[\d$]+p)?")


class Request(NamedTuple):
    """A call's wish for one skill."""

    reference: str
    """Its name, its id, or an absolute path."""
    kind: Literal["text", "part", "run", "own tool"] = "text"
    """A `part` is a summary or one section. The agent's `own tool` knows a skill by its name."""

    def is_met_despite(self, failure: str) -> bool:
        """Tell from a failed call's output whether the script ran, or the header was printed."""
        if self.kind == "run":
            return bool(_EXIT_CODE.search(failure)) and not _NOT_STARTED.search(failure)
        return "description:" in failure


def of_mcp_tool(tool: str, arguments: Any) -> list[Request]:
    """Return what a call to the MCP server asks for. A further page is no new request."""
    called = _MCP_TOOL.fullmatch(tool)
    skill_id = text_at(arguments, "skill_id")
    if not called or not skill_id or value_at(arguments, "offset"):
        return []
    if called[1] == "run_skill":
        return [Request(skill_id, "run")]
    if called[1] == "read_skill_file":
        return [Request(skill_id)] if is_skill_md(text_at(arguments, "path")) else []
    return [_of_section(skill_id, text_at(arguments, "section"))]


def _of_section(reference: str, section: str) -> Request:
    return Request(reference, "text" if section.strip().lower() in _WHOLE_SECTIONS else "part")


class Files:
    """Finds the skills that are named by their path, in a tool's call or a command."""

    def __init__(self, single_files: Collection[str]) -> None:
        """`single_files` are the paths of the skills that are no `SKILL.md`, such as scripts."""
        self._single_files = {*single_files, *map(os.path.realpath, single_files)}
        self._their_names = set(map(os.path.basename, self._single_files))

    def of_reading(self, path: str, folder: str, first_line: object = None) -> list[Request]:
        """Return what a read asks for. One that starts further down goes on from an earlier one."""
        if isinstance(first_line, int) and first_line > 1:
            return []
        path = _full_path(path, folder)
        return [Request(path)] if self._may_be_skill(path) else []

    def of_command(self, command: str | list[Any], folder: str) -> list[Request]:
        """Return what a command line, or a list of a program and its arguments, asks for."""
        words = [command] if isinstance(command, str) else list(map(str, command))
        if not self._may_name_skill(" ".join([*words, folder])):
            return []
        if not isinstance(command, str):
            return self._of_program(words, folder)
        requests = []
        for words, is_output_seen in _simple_commands(command[:MAX_COMMAND_CHARACTERS]):
            if len(words) > 1 and words[0] == "cd":
                folder = _full_path(words[-1], folder)
            asked = self._of_program(words, folder)
            requests += [one for one in asked if is_output_seen or one.kind == "run"]
        return list(dict.fromkeys(requests))

    def _of_program(self, words: list[str], folder: str) -> list[Request]:
        first, *arguments = [*dropwhile(_BEFORE_A_PROGRAM.fullmatch, words)] or [""]
        program = os.path.basename(first).lower().removesuffix(".exe")
        if program in _SKS:
            return _of_sks(arguments, folder)
        if program in _PRINTERS:
            paths = arguments if _prints_the_start(program, arguments) else []
            return [request for path in paths for request in self.of_reading(path, folder)]
        if program in _SHELLS and arguments:
            if any(map(_RUNS_TEXT.fullmatch, arguments[:-1])):
                return self.of_command(arguments[-1], folder)
            first = arguments[0]
        script = _full_path(first, folder)
        is_script = self._may_be_skill(script) and not is_markdown(script)
        return [Request(script, "run")] if is_script else []

    def _may_be_skill(self, path: str) -> bool:
        """A file in a `skills` folder may be a script of a project that the library is not for."""
        if is_skill_md(path):
            return "*" not in path  # that would be a listing
        is_among_skills = not SKILL_FOLDER_NAMES.isdisjoint(path.split(os.sep))
        return path in self._single_files or (is_among_skills and os.path.isfile(path))

    def _may_name_skill(self, command: str) -> bool:
        """Rule most commands out quickly."""
        lower = command.lower()
        if "skill" in lower or "sks" in lower:
            return True
        names = self._their_names
        return bool(names) and not names.isdisjoint(re.split(r"[\s/\\'\";|)]", command))


def _simple_commands(text: str) -> Iterator[tuple[list[str], bool]]:
    """Yield the words of each command, and whether its output is shown and not sent to a file."""
    words: list[str] = []
    redirection = ""
    is_output_seen = True
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\g<rest_of_line>", text) + "\n"):
        if token["redirection"]:
            redirection = token[0]
        elif token["word"]:
            if redirection in ("", "<"):
                words.append(_unquoted(token[0]))
            elif redirection.rstrip(">|") in ("", "1", "&"):
                is_output_seen = False
            redirection = ""
        elif token["end"]:
            yield words, is_output_seen
            words, redirection, is_output_seen = [], "", True


def _unquoted(word: str) -> str:
    """Take the quotes away. A backslash stays, as in a Windows path, unless it escapes a sign."""
    return re.sub(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(\W)""", r"\1\2\3", word)


def _prints_the_start(program: str, arguments: list[str]) -> bool:
    ranges = [found for word in arguments if (found := _LINE_RANGE.fullmatch(word))]
    if program == "tail":
        return any(found[0] == "+1" for found in ranges)
    if program == "sed":
        is_edit = any(word.startswith(("-i", "--in-place")) for word in arguments)
        return not is_edit and all(found[1] == "1" for found in ranges[:1])
    return True


def _of_sks(arguments: list[str], folder: str) -> list[Request]:
    """Return what `sks show` or `sks run` asks for."""
    options: dict[str, str] = {}
    plain: list[str] = []
    rest = iter(arguments)
    for word in rest:
        name, has_value, value = word.partition("=")
        if not word.startswith("-"):
            plain.append(word)
        elif name in _SKS_OPTIONS_WITH_VALUE and not has_value:
            options[name] = next(rest, "")
        else:
            options[name] = value
        if len(plain) == 2 and plain[0] == "run":
            break  # the rest is the skill's own
    is_idle = not options.keys().isdisjoint(["--help", "-h", "--dry-run", "--remote"])
    if len(plain) != 2 or is_idle or not is_skill_md(options.get("--file", "SKILL.md")):
        return []
    command, name = plain
    reference = _full_path(name, folder) if starts_like_path(name) else name
    if command == "run":
        return [Request(reference, "part" if "--help" in rest else "run")]
    section = options.get("--section", options.get("-s", "full"))
    return [_of_section(reference, section)] if command == "show" else []


def _full_path(path: str, folder: str) -> str:
    """Return the absolute path or, if it starts with an unknown variable or folder, its end."""
    path = _HOME_VARIABLE.sub("~", path)
    if path == "~" or path.startswith(("~/", "~\\")):
        path = places.home() + path[1:]
    return os.path.normpath(path if path.startswith("$") else os.path.join(folder, path))
