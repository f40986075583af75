"""What the model may do: run a shell, run the skill's scripts, and use the user's MCP servers."""

import json
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple, Self

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from sks.base.errors import SksError, UsageError
from sks.formats.tool_names import unique_name
from sks.formats.tool_schema import Tool
from sks.formats.tool_shapes import SHAPES, Definition
from sks.operations.gateway.mounts import Mounts
from sks.operations.gateway.tools import Gateway
from sks.operations.run import captured, command, environment, interpreter
from sks.skills import arguments, bundle
from sks.skills.document import Document
from sks.skills.skill import Skill

COMMAND_SECONDS = 120
_MAX_SCRIPTS = 40
_MAX_DESCRIPTION = 1024
_MAX_ANSWER = captured.MAX_OUTPUT + 200  # a command's output, and the lines that label it


class OfferedTool(NamedTuple):
    """A tool that the model can call, whatever is behind it."""

    description: str
    schema: dict[str, Any]
    check: Callable[[dict[str, Any]], object]
    """Raises on invalid arguments, before the user is asked."""
    call: Callable[[dict[str, Any]], Awaitable[Any]]

    @classmethod
    def of(cls, tool: Tool) -> Self:
        return cls(tool.description, tool.schema, tool.checked, tool.call)

    async def answer(self, given: dict[str, Any]) -> str:
        """Call the tool, and return its result as text of a bounded length."""
        text = _as_text(await self.call(given))
        excess = len(text) - _MAX_ANSWER
        if excess > 0:
            return f"{text[:_MAX_ANSWER]}\n[… {excess:,} characters cut]"
        return text


class Toolbox:
    """The tools of one conversation. `folder` is the user's working folder."""

    def __init__(
        self,
        document: Document | None,
        folder: str,
        pass_env: list[str],
        notify: Callable[[str], None],
    ) -> None:
        self._start_folder = _start_folder(document, folder)
        self._env = environment.for_model(pass_env)
        self._gateway = Gateway(Mounts(notify))
        self._commands = {"bash": OfferedTool.of(Tool(self.bash))}
        self._taken_names = {"bash", "mcp_session", "mcp_call"}
        if document:
            if not document.is_markdown or document.header.text("command_template"):
                self._add_skill(document)
            self._add_bundled_scripts(document.skill)

    async def refresh(self) -> None:
        """Follow any change to the user's list of servers."""
        await self._gateway.mounts.refresh()

    async def close(self) -> None:
        await self._gateway.mounts.close()

    def named(self, name: str) -> OfferedTool:
        offered = self._offered()
        if name not in offered:
            message = f"There is no tool {name!r}. There are: {', '.join(offered)}."
            raise UsageError(message, "unknown_tool")
        return offered[name]

    def definitions(self) -> list[Definition]:
        """Return the tools as the endpoint is told of them."""
        define = SHAPES["openai"]
        return [
            define(name, tool.description[:_MAX_DESCRIPTION], tool.schema)
            for name, tool in self._offered().items()
        ]

    async def bash(self, command: str) -> str:
        """Run a shell command, and return its exit code and output. It gets no input."""
        shell = shutil.which("bash") or shutil.which("sh")
        return await self._run([shell, "-c", command] if shell else ["cmd", "/c", command])

    def _offered(self) -> dict[str, OfferedTool]:
        """Return the tools by name, as they are now. Loading a server adds its tools."""
        offered = dict(self._commands)
        for tool in self._gateway.tools():
            offered[tool.name] = OfferedTool.of(tool)
        for name, mounted in self._gateway.mounts.tools().items():
            offered[name] = OfferedTool(
                description=mounted.tool.description or "",
                schema=mounted.tool.input_schema,
                check=lambda _: None,  # the server checks its own arguments
                call=partial(self._gateway.call, name),
            )
        return offered

    async def _run(self, words: list[str]) -> str:
        outcome = await captured.run(words, self._start_folder, COMMAND_SECONDS, self._env)
        if outcome.timed_out:
            status = f"Error: timed out after {COMMAND_SECONDS} s"
        else:
            status = f"exit code {outcome.exit_code}"
        lines = [status, outcome.stdout]
        if outcome.stderr:
            lines += ["stderr:", outcome.stderr]
        return "\n".join(lines).strip()

    def _add_skill(self, document: Document) -> None:
        """Offer a skill that is itself a script, with the arguments that it declares."""

        def build(given: dict[str, Any]) -> list[str]:
            return command.build(document, given, [])

        skill = document.skill
        declared, _flaws = arguments.declared(document.header)
        name = unique_name(skill.tool_name or skill.name, self._taken_names)
        self._commands[name] = OfferedTool(
            description=skill.description,
            schema=arguments.json_schema(declared),
            check=build,
            call=lambda given: self._run(build(given)),
        )

    def _add_bundled_scripts(self, skill: Skill) -> None:
        scripts = [path for path in bundle.listing(skill) if path.startswith("scripts/")]
        for script in scripts[:_MAX_SCRIPTS]:
            try:
                words = interpreter.command_for(bundle.resolve(skill, script))
            except (SksError, OSError):
                continue  # it is data, not a program
            name = unique_name("run_" + script.replace("-", "_"), self._taken_names)
            tool = Tool(self._runner(words), name, f"Run the skill's {script}.")
            self._commands[name] = OfferedTool.of(tool)

    def _runner(self, words: list[str]) -> Callable[..., Awaitable[str]]:
        async def run(args: list[str] | None = None) -> str:
            return await self._run(words + (args or []))

        return run


def _start_folder(document: Document | None, working_folder: str) -> str:
    """Return where the model's commands start: in the skill's folder, if it has one."""
    if document and document.skill.folder:
        return document.skill.folder
    return working_folder


def _as_text(result: str | BaseModel) -> str:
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
