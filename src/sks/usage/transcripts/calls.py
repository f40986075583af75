"""Recognizes the tool calls that load a skill: file reads, shell commands and calls to sks."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from typing import Any, Literal, NamedTuple

from sks.base.paths import looks_like_path
from sks.formats.values import text_at, value_at
from sks.skills.skill import Skill, is_markdown, is_skill_md
from sks.usage.attribution import hash_reference, normalize_reference
from sks.usage.transcripts import shell
from sks.usage.transcripts.mentions import MentionFinder
from sks.usage.transcripts.shell import Command, resolve_path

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


class LoadRequest(NamedTuple):
    """A tool call's attempt to load one skill."""

    reference: str
    """Its name, its id, or an absolute path."""
    kind: Literal["text", "part", "run", "own tool"] = "text"
    """`part` is a summary or one section. `own tool` is the agent's built-in skill tool."""
    folder: str = ""
    """The folder from which sks looked up the name, if known."""

    def succeeded_despite_error(self, failure: str) -> bool:
        """Return whether a failed call still ran the script, or printed the header."""
        if self.kind == "run":
            return bool(_EXIT_CODE.search(failure)) and not _NOT_STARTED.search(failure)
        return "description:" in failure


def find_loads_in_mcp_call(tool: str, arguments: Any) -> list[LoadRequest]:
    """Return what a call to sks's MCP server loads. Fetching another page is not a load."""
    called = _MCP_TOOL.fullmatch(tool)
    skill_id = text_at(arguments, "skill_id")
    if not called or not skill_id or value_at(arguments, "offset"):
        return []
    if called[1] == "run_skill":
        return [LoadRequest(skill_id, "run")]
    if called[1] == "read_skill_file":
        return [LoadRequest(skill_id)] if is_skill_md(text_at(arguments, "path")) else []
    return [LoadRequest(skill_id, _classify_section(text_at(arguments, "section")))]


def _classify_section(section: str) -> Literal["text", "part"]:
    return "text" if section.strip().lower() in _WHOLE_SECTIONS else "part"


class LoadRecognizer:
    """Finds skills in the paths and words of calls. Nothing else in a call is kept."""

    def __init__(self, skills: Collection[Skill], loaded: Iterable[str]) -> None:
        """`skills` is the library, and `loaded` has the references that are already stored."""
        paths = [skill.path for skill in skills if not skill.folder]
        self._single_files = {*paths, *map(os.path.realpath, paths)}
        self._file_names = set(map(os.path.basename, self._single_files))
        self._names = set(map(normalize_reference, [*loaded, *(skill.name for skill in skills)]))
        self.mentions = MentionFinder(skills)

    def find_loads_in_file_read(
        self, path: str, folder: str, first_line: object = None
    ) -> list[LoadRequest]:
        """A read that starts past the first line continues an earlier one, and is not a load."""
        if isinstance(first_line, int) and first_line > 1:
            return []
        path = resolve_path(path, folder)
        parent, name = os.path.split(path)
        if "*" in name and fnmatch("SKILL.md", name) and os.path.isfile(f"{parent}/SKILL.md"):
            path = os.path.join(parent, "SKILL.md")
        return [LoadRequest(path)] if self._is_skill(path) else []

    def find_loads_in_command_line(self, line: str | list[Any], folder: str) -> list[LoadRequest]:
        """Return what a shell command line, or an argv list, loads."""
        if not self._may_name_skill(f"{line} {folder}"):
            return []
        requests = []
        for first, *later in shell.parse_pipelines(line, folder):
            is_seen = not first.writes_to_file and all(map(_shows_first_line, later))
            requests += [
                request
                for request in self._find_loads_in_single_command(first)
                if is_seen or request.kind == "run"
            ]
            requests += [
                request
                for command in later
                for request in self._find_loads_in_single_command(command)
            ]
        return list(dict.fromkeys(requests))

    def _find_loads_in_single_command(self, command: Command) -> list[LoadRequest]:
        if _SKS.fullmatch(command.program):
            return self._find_loads_in_sks_command(command)
        if command.program in _PRINTERS:
            paths = command.operands if _shows_first_line(command) else []
            if command.program in ("sed", "awk"):
                paths = paths[1:]  # the first is its script
            return [
                request
                for path in paths
                for request in self.find_loads_in_file_read(path, command.folder)
            ]
        script = resolve_path(command.words[0], command.folder)
        is_script = self._is_skill(script) and not is_markdown(script)
        return [LoadRequest(script, "run")] if is_script else []

    def _find_loads_in_sks_command(self, command: Command) -> list[LoadRequest]:
        words, options, script_args = _parse_sks_argv(command.words)
        loads_nothing = not options.keys().isdisjoint(["--help", "-h", "--dry-run", "--remote"])
        if len(words) != 2 or loads_nothing or not is_skill_md(options.get("--file", "SKILL.md")):
            return []
        verb, name = words
        if looks_like_path(name) and os.path.exists(resolve_path(name, command.folder)):
            name = resolve_path(name, command.folder)
        elif normalize_reference(name) not in self._names:
            name = hash_reference(name)
        if verb == "run":
            return [LoadRequest(name, "part" if "--help" in script_args else "run", command.folder)]
        section = options.get("--section", options.get("-s", "full"))
        return (
            [LoadRequest(name, _classify_section(section), command.folder)]
            if verb == "show"
            else []
        )

    def _is_skill(self, path: str) -> bool:
        is_listing = "*" in path
        return (is_skill_md(path) and not is_listing) or path in self._single_files

    def _may_name_skill(self, text: str) -> bool:
        """A fast check that rules out most commands."""
        lower = text.lower()
        if "skill" in lower or "sks" in lower:
            return True
        names = self._file_names
        return bool(names) and not names.isdisjoint(re.split(r"[\s/\\'\";|)]", text))


def _shows_first_line(command: Command) -> bool:
    """Return whether a command appears to output its input from the first line."""
    first_lines = [found[1] for word in command.words if (found := _FIRST_LINE.fullmatch(word))]
    if command.writes_to_file or command.program in _FILTERS:
        return False
    if command.program == "tail":
        return "+1" in command.words
    if command.program == "sed":
        is_edit = any(word.startswith(("-i", "--in-place")) for word in command.words)
        return not is_edit and (not first_lines or first_lines[0] == "1")
    return True


def _parse_sks_argv(command: list[str]) -> tuple[list[str], dict[str, str], list[str]]:
    """Return the positional arguments, the options, and the arguments for `run`'s script."""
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
