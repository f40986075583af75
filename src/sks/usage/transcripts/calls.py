"""Tells which skills a tool call asks for, if it reads a file, runs a command or goes to `sks`."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from typing import Any, Literal, NamedTuple

from sks.base.paths import starts_like_path
from sks.formats.values import text_at, value_at
from sks.library.uses import hashed, last_part
from sks.skills.skill import Skill, is_markdown, is_skill_md
from sks.usage.transcripts import shell
from sks.usage.transcripts.mentions import Mentions
from sks.usage.transcripts.shell import Command, full_path

SKS_OPTIONS_WITH_VALUE = "--section -s --max-lines --file --agent --path --timeout".split()

_SKS = re.compile(r"(?:sks|skillscripts)(?:@.*)?")
_MCP_TOOL = re.compile(
    r"mcp.{,99}(?:sks|skill).{,99}_(get_skill_details|run_skill|read_skill_file)"
)
_WHOLE_SECTIONS = ("full", "instructions")
_EXIT_CODE = re.compile(r"exit(?:ed with)?[ _]code", re.IGNORECASE)
_NOT_STARTED = re.compile(r"\bsks: |command not found")

_PRINTERS = "cat bat batcat head tail sed awk nl less more type get-content gc".split()
_FILTERS = "grep egrep rg wc select-string".split()
_FIRST_LINE = re.compile(r"\+?(\d+)(?:,[\d$]+p.*)?")


class Request(NamedTuple):
    """A call's wish for one skill."""

    reference: str
    """Its name, its id, or an absolute path."""
    kind: Literal["text", "part", "run", "own tool"] = "text"
    """A `part` is a summary or one section. The agent's `own tool` knows a skill by its name."""
    folder: str = ""
    """Where `sks` looked the name up, if that is known."""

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
    return [Request(skill_id, _kind_of(text_at(arguments, "section")))]


def _kind_of(section: str) -> Literal["text", "part"]:
    return "text" if section.strip().lower() in _WHOLE_SECTIONS else "part"


class Recogniser:
    """Finds skills among the paths and words of calls. Whatever else they hold is private."""

    def __init__(self, skills: Collection[Skill], loaded: Iterable[str]) -> None:
        """`skills` is the library, and `loaded` has the references that are stored already."""
        paths = [skill.path for skill in skills if not skill.folder]
        self._single_files = {*paths, *map(os.path.realpath, paths)}
        self._file_names = set(map(os.path.basename, self._single_files))
        self._names = set(map(last_part, [*loaded, *(skill.name for skill in skills)]))
        self.mentions = Mentions(skills)

    def of_reading(self, path: str, folder: str, first_line: object = None) -> list[Request]:
        """Return what a read asks for. One that starts further down goes on from an earlier one."""
        if isinstance(first_line, int) and first_line > 1:
            return []
        path = full_path(path, folder)
        parent, name = os.path.split(path)
        if "*" in name and fnmatch("SKILL.md", name) and os.path.isfile(f"{parent}/SKILL.md"):
            path = os.path.join(parent, "SKILL.md")
        return [Request(path)] if self._is_skill(path) else []

    def of_command(self, line: str | list[Any], folder: str) -> list[Request]:
        """Return what a command line, or a list of a program and its arguments, asks for."""
        if not self._may_name_skill(f"{line} {folder}"):
            return []
        requests = []
        for first, *later in shell.pipelines(line, folder):
            is_seen = not first.writes_to_file and all(map(_passes_the_start_on, later))
            requests += [one for one in self._of_program(first) if is_seen or one.kind == "run"]
            requests += [one for command in later for one in self._of_program(command)]
        return list(dict.fromkeys(requests))

    def _of_program(self, command: Command) -> list[Request]:
        if _SKS.fullmatch(command.program):
            return self._of_sks(command)
        if command.program in _PRINTERS:
            paths = command.operands if _passes_the_start_on(command) else []
            if command.program in ("sed", "awk"):
                paths = paths[1:]  # the first is its script
            return [request for path in paths for request in self.of_reading(path, command.folder)]
        script = full_path(command.words[0], command.folder)
        is_script = self._is_skill(script) and not is_markdown(script)
        return [Request(script, "run")] if is_script else []

    def _of_sks(self, command: Command) -> list[Request]:
        """Return what `sks show` or `sks run` asks for."""
        words, options, skills_own = _parsed_sks(command.words)
        is_idle = not options.keys().isdisjoint(["--help", "-h", "--dry-run", "--remote"])
        if len(words) != 2 or is_idle or not is_skill_md(options.get("--file", "SKILL.md")):
            return []
        verb, name = words
        if starts_like_path(name) and os.path.exists(full_path(name, command.folder)):
            name = full_path(name, command.folder)
        elif last_part(name) not in self._names:
            name = hashed(name)
        if verb == "run":
            return [Request(name, "part" if "--help" in skills_own else "run", command.folder)]
        section = options.get("--section", options.get("-s", "full"))
        return [Request(name, _kind_of(section), command.folder)] if verb == "show" else []

    def _is_skill(self, path: str) -> bool:
        is_listing = "*" in path
        return (is_skill_md(path) and not is_listing) or path in self._single_files

    def _may_name_skill(self, text: str) -> bool:
        """Rule most commands out quickly."""
        lower = text.lower()
        if "skill" in lower or "sks" in lower:
            return True
        names = self._file_names
        return bool(names) and not names.isdisjoint(re.split(r"[\s/\\'\";|)]", text))


def _passes_the_start_on(command: Command) -> bool:
    """Tell whether a command shows its input from the first line on, as far as that is plain."""
    first_lines = [found[1] for word in command.words if (found := _FIRST_LINE.fullmatch(word))]
    if command.writes_to_file or command.program in _FILTERS:
        return False
    if command.program == "tail":
        return "+1" in command.words
    if command.program == "sed":
        is_edit = any(word.startswith(("-i", "--in-place")) for word in command.words)
        return not is_edit and (not first_lines or first_lines[0] == "1")
    return True


def _parsed_sks(command: list[str]) -> tuple[list[str], dict[str, str], list[str]]:
    """Return the plain words of a call of `sks`, its options, and what `run` passes on."""
    words: list[str] = []
    options: dict[str, str] = {}
    rest = iter(command[1:])
    for word in rest:
        name, has_value, value = word.partition("=")
        if word.startswith("-"):
            takes_next = name in SKS_OPTIONS_WITH_VALUE and not has_value
            options[name] = next(rest, "") if takes_next else value
        else:
            words.append(word)
        if len(words) == 2 and words[0] == "run":
            break
    return words, options, list(rest)
