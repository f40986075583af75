"""The model's tools: a shell, skill loading, skills' scripts, and the user's MCP servers."""

import json
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from sks.ask.events import READ_ONLY_TOOLS
from sks.ask.folders import ARGUMENT, Folders
from sks.ask.skill_tools import MAX_SKILL_CHARACTERS, SkillTools
from sks.base import programs
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import join_truncated
from sks.formats.tool_schema import Tool
from sks.formats.tools import MAX_TOOLS, TOOL_FORMATS, Definition, reserve_tool_name
from sks.run import captured, command, interpreter
from sks.run.captured import build_env_for_model, build_skill_env
from sks.run.interpreter import find_owning_project
from sks.servers.gateway_tools import Gateway
from sks.servers.loaded_servers import LoadedServers
from sks.skills import arguments, bundle, languages
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill

COMMAND_SECONDS = 120
_MAX_SCRIPTS = 40
_MAX_NAMES_SHOWN = 10
_MAX_DESCRIPTION = 1024
_MAX_ANSWER = captured.MAX_OUTPUT + 200  # a command's output, plus its labels

_PATH = re.compile(r"[\w./-]+")
_MAX_WORDS = 200


class OfferedTool(NamedTuple):
    """A tool that the model can call, of any kind."""

    description: str
    schema: dict[str, Any]
    check: Callable[[dict[str, Any]], object]
    """Raises on invalid arguments, before the user is asked."""
    call: Callable[[dict[str, Any]], Awaitable[Any]]
    max_answer: int = _MAX_ANSWER

    @classmethod
    def from_tool(cls, tool: Tool) -> Self:
        return cls(tool.description, tool.schema, tool.validate_arguments, tool.call)


class _CommandTool(NamedTuple):
    """A tool that runs a program."""

    description: str
    schema: dict[str, Any]
    build: Callable[[dict[str, Any]], list[str]]
    """Returns the argv, or raises on invalid arguments."""
    prefers_project: bool = False

    @classmethod
    def from_builder(cls, tool: Tool) -> Self:
        def build(given: dict[str, Any]) -> list[str]:
            argv: list[str] = tool.function(**tool.validate_arguments(given))
            return argv

        return cls(tool.description, tool.schema, build)


class PreparedCall(NamedTuple):
    """A call with valid arguments, which can be shown for approval."""

    start: Callable[[], Awaitable[Any]]
    folder: str | None = None
    """Where its command starts, if the conversation has more than one folder."""
    command: Sequence[str] = ()
    """The argv, for a skill's script."""
    max_answer: int = _MAX_ANSWER

    async def run(self) -> str:
        """Return the result as text of limited length."""
        text = _tool_reply_to_text(await self.start())
        excess = len(text) - self.max_answer
        if excess > 0:
            return f"{text[: self.max_answer]}\n[… {excess:,} characters cut]"
        return text


def _build_bash_command(command: str) -> list[str]:
    """Run a shell command, and return its exit code and output. It gets no input."""
    return [*programs.find_shell(), command]


class Toolbox:
    """The tools of one conversation."""

    def __init__(
        self, folders: Folders, project: str, pass_env: list[str], notify: Callable[[Message], None]
    ) -> None:
        self._folders = folders
        self._project = project
        self._skill: Skill | None = None
        self._notify = notify
        self._over_limit: list[str] = []
        self._env = build_env_for_model(pass_env) | folders.variables
        self._gateway = Gateway(LoadedServers(notify))
        self._built_in: dict[str, OfferedTool | _CommandTool] = {
            "bash": _CommandTool.from_builder(Tool(_build_bash_command, "bash"))
        }
        self._scripts: dict[str, _CommandTool] = {}
        self._taken_names: set[str] = set()

    def add_skill_tools(self, skills: SkillTools) -> None:
        loading = OfferedTool.from_tool(Tool(skills.load_skill))
        self._built_in["load_skill"] = loading._replace(max_answer=2 * MAX_SKILL_CHARACTERS)
        self._built_in["search_skills"] = OfferedTool.from_tool(Tool(skills.search_skills))

    def add_scripts_as_tools(self, document: SkillDocument) -> None:
        """Offer this skill's scripts and set `SKILL_DIR`, replacing any earlier skill."""
        self._skill = document.skill
        self._env |= build_skill_env(document.skill)
        self._scripts = {}
        self._taken_names = {"bash", "mcp_session", "mcp_call", *READ_ONLY_TOOLS}
        if not document.is_markdown or document.header.text("command_template"):
            self._add_skill(document)
        self._add_bundled_scripts(document.skill)

    def names(self) -> list[str]:
        return list(self._get_tools_by_name())

    async def refresh(self) -> None:
        """Pick up changes to the user's server list."""
        await self._gateway.loaded_servers.refresh()

    async def close(self) -> None:
        await self._gateway.loaded_servers.close()

    def prepare(self, name: str, given: dict[str, Any]) -> PreparedCall:
        """Raise if there is no such tool, or the arguments are invalid."""
        offered = self._get_tools_by_name()
        if name not in offered:
            message = Message(
                "There is no tool {name!r}. There are: {offered}.",
                name=name,
                offered=", ".join(offered),
            )
            raise UsageError(message, "unknown_tool")
        tool = offered[name]
        if isinstance(tool, OfferedTool):
            tool.check(given)
            return PreparedCall(partial(tool.call, given), max_answer=tool.max_answer)
        given = dict(given)
        wanted = given.pop(ARGUMENT, None) if self._folders.is_choosable(tool.schema) else None
        folder = self._folders.choose(wanted, given, tool.prefers_project)
        argv, is_shell = tool.build(given), name == "bash"
        start = partial(self._run_command, argv, folder, is_shell)
        return PreparedCall(start, folder if self._folders.own else None, () if is_shell else argv)

    def definitions(self) -> list[Definition]:
        """Return the tool definitions for the endpoint, up to its limit."""
        offered = self._get_tools_by_name()
        names = list(offered)
        self._warn_about_too_many_tools(names[MAX_TOOLS:])
        descriptions = {name: tool.description for name, tool in offered.items()}
        if self._over_limit:
            descriptions["mcp_call"] += f" Those are now: {', '.join(self._over_limit)}"
        define = TOOL_FORMATS["openai"]
        return [
            define(name, descriptions[name][:_MAX_DESCRIPTION], self._get_schema(offered[name]))
            for name in names[:MAX_TOOLS]
        ]

    def _get_schema(self, tool: OfferedTool | _CommandTool) -> dict[str, Any]:
        if isinstance(tool, OfferedTool):
            return tool.schema
        return self._folders.add_argument(tool.schema, tool.prefers_project)

    def _warn_about_too_many_tools(self, names: list[str]) -> None:
        if names and names != self._over_limit:
            self._notify(
                Message(
                    "Endpoints accept {limit} tools, so {count} more are available only through "
                    "mcp_call: {names}.",
                    limit=MAX_TOOLS,
                    count=len(names),
                    names=join_truncated(names, _MAX_NAMES_SHOWN),
                )
            )
        self._over_limit = names

    def _get_tools_by_name(self) -> dict[str, OfferedTool | _CommandTool]:
        """Return the current tools by name. Loading a server adds its tools."""
        offered = {**self._built_in, **self._scripts}
        for tool in self._gateway.tools():
            offered[tool.name] = OfferedTool.from_tool(tool)
        for name, loaded in self._gateway.loaded_servers.tools().items():
            offered[name] = OfferedTool(
                description=loaded.tool.description or "",
                schema=loaded.tool.input_schema,
                check=lambda _: None,  # the server checks its own arguments
                call=partial(self._gateway.call, name),
            )
        return offered

    async def _run_command(self, argv: list[str], folder: str, is_shell: bool) -> str:
        outcome = await captured.run_captured(argv, folder, COMMAND_SECONDS, self._env)
        if outcome.timed_out:
            status = f"Error: timed out after {COMMAND_SECONDS} s"
        else:
            status = f"exit code {outcome.exit_code}"
        lines = [status, outcome.stdout]
        if outcome.stderr:
            lines += ["stderr:", outcome.stderr]
        report = "\n".join(lines).strip()
        if is_shell and self._skill and "no such file" in report.lower():
            report += "\n" + _make_missing_file_hint(argv[-1], self._skill, folder)
        return report.strip()

    def _add_skill(self, document: SkillDocument) -> None:
        """Offer a skill that is itself a script, with its declared arguments."""

        def build(given: dict[str, Any]) -> list[str]:
            argv = command.build_command(document, given, [], self._project, by_model=True)
            return _make_bundled_paths_absolute(argv, document)

        skill = document.skill
        declared, _flaws = arguments.parse_declared(document.header)
        name = reserve_tool_name(skill.tool_name or skill.name, self._taken_names)
        schema = arguments.to_json_schema(declared)
        self._scripts[name] = _CommandTool(skill.description, schema, build, prefers_project=True)

    def _add_bundled_scripts(self, skill: Skill) -> None:
        scripts = [path for path in bundle.list_files(skill) if path.startswith("scripts/")]
        if left_out := scripts[_MAX_SCRIPTS:]:
            self._notify(
                Message(
                    "Only the first {limit} scripts become tools. {count} more are available "
                    "through bash: {left_out}.",
                    limit=_MAX_SCRIPTS,
                    count=len(left_out),
                    left_out=join_truncated(left_out, _MAX_NAMES_SHOWN),
                )
            )
        owner = find_owning_project(skill, self._project)
        for script in scripts[:_MAX_SCRIPTS]:
            try:
                path = os.path.realpath(f"{skill.folder}/{script}")
                argv = interpreter.build_interpreter_command(path, project=owner)
            except (SksError, OSError) as error:
                language = languages.from_extension(script)
                if language and language.interpreter:  # otherwise it is a data file
                    self._notify(
                        Message(
                            "{script} is not available as a tool. {error}",
                            script=script,
                            error=error,
                        )
                    )
                continue
            name = reserve_tool_name("run_" + script.replace("-", "_"), self._taken_names)
            tool = Tool(_make_script_builder(argv), name, f"Run the skill's {script}.")
            self._scripts[name] = _CommandTool.from_builder(tool)


def _make_script_builder(argv: list[str]) -> Callable[..., list[str]]:
    def build(args: list[str] | None = None) -> list[str]:
        return argv + (args or [])

    return build


def _tool_reply_to_text(result: str | BaseModel) -> str:
    if isinstance(result, str):
        return result
    if not isinstance(result, CallToolResult):
        return result.model_dump_json()
    blocks = [
        block.text if isinstance(block, TextContent) else f"[{block.type} omitted]"
        for block in result.content
    ]
    text = "\n".join(blocks) or json.dumps(result.structured_content)
    return f"Error: {text}" if result.is_error else text


def _make_bundled_paths_absolute(argv: list[str], document: SkillDocument) -> list[str]:
    """Replace each bundled script that the template names with its absolute path."""
    named = set(_PATH.findall(document.header.text("command_template")))
    scripts = {word: _find_bundled_file(document.skill, word) for word in named if _is_script(word)}
    return [scripts.get(word) or word for word in argv]


def _make_missing_file_hint(command: str, skill: Skill, folder: str) -> str:
    """Return a hint if a command looked for one of the skill's files in the user's folder."""
    for word in _PATH.findall(command)[:_MAX_WORDS]:
        if not os.path.exists(os.path.join(folder, word)) and _find_bundled_file(skill, word):
            return f'{word} is in the skill\'s folder. Use "$SKILL_DIR/{word}".'
    return ""


def _is_script(word: str) -> bool:
    return word.removeprefix("./").startswith("scripts/") or bool(languages.from_extension(word))


def _find_bundled_file(skill: Skill, word: str) -> str | None:
    try:
        path = bundle.resolve_file(skill, word.removeprefix("./"))
    except (SksError, OSError):
        return None
    return path if os.path.isfile(path) else None
