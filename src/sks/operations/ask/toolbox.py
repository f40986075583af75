"""What the model may do: run a shell, run the skill's scripts, and use the user's MCP servers."""

import json
import os
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from mcp.types import CallToolResult, TextContent

from sks.base.errors import SksError
from sks.formats.tool_names import unique_name
from sks.formats.tool_schema import Tool
from sks.formats.tool_shapes import SHAPES
from sks.operations.gateway.mounts import Mounts
from sks.operations.gateway.tools import Gateway
from sks.operations.run import command, environment, process
from sks.skills import arguments, bundle
from sks.skills.document import Document

COMMAND_SECONDS = 120
_MAX_SCRIPTS = 40


class CallableTool(NamedTuple):
    description: str
    schema: dict[str, Any]
    check: Callable[[dict[str, Any]], object]
    """Raises on invalid arguments, before the user is asked."""
    call: Callable[[dict[str, Any]], Awaitable[Any]]

    @classmethod
    def of(cls, tool: Tool) -> "CallableTool":
        return cls(tool.description, tool.schema, tool.checked, tool.call)


class Toolbox:
    def __init__(
        self, document: Document | None, pass_env: list[str], notify: Callable[[str], None]
    ) -> None:
        self.folder = (document and document.skill.folder) or os.getcwd()
        self.env = environment.for_model(pass_env)
        self.gateway = Gateway(Mounts(notify))
        self._fixed = {"bash": CallableTool.of(Tool(self.bash))}
        if document:
            self._add_scripts(document)

    def by_name(self) -> dict[str, CallableTool]:
        """By name. Loading a server adds its tools."""
        found = self._fixed | {tool.name: CallableTool.of(tool) for tool in self.gateway.tools()}
        for name, (_, tool) in self.gateway.mounts.tools().items():
            found[name] = CallableTool(
                tool.description or "", tool.input_schema, dict, partial(self.gateway.call, name)
            )
        return found

    def definitions(self) -> list[dict[str, Any]]:
        shape = SHAPES["openai"]
        return [
            shape({"name": name, "description": it.description[:1024]}, it.schema)
            for name, it in self.by_name().items()
        ]

    async def bash(self, command: str) -> str:
        """Run a shell command, and return its exit code and output. It gets no input."""
        shell = shutil.which("bash") or shutil.which("sh")
        return await self._run([shell, "-c", command] if shell else ["cmd", "/c", command])

    async def _run(self, words: list[str]) -> str:
        done = await process.captured(words, self.folder, COMMAND_SECONDS, self.env)
        status = (
            f"Error: timed out after {COMMAND_SECONDS} s"
            if done.timed_out
            else f"exit code {done.exit_code}"
        )
        return "\n".join(
            [status, done.stdout, *([f"stderr:\n{done.stderr}"] * bool(done.stderr))]
        ).strip()

    def _add_scripts(self, document: Document) -> None:
        skill, taken = document.skill, {"bash", "mcp_session", "mcp_call"}
        if not document.is_markdown or document.header.text("command_template"):

            def build(given: dict[str, Any]) -> list[str]:
                return command.build(document, given, [])

            schema = arguments.json_schema(arguments.declared(document.header)[0])
            name = unique_name(skill.tool_name or skill.name, taken)
            self._fixed[name] = CallableTool(
                skill.description, schema, build, lambda given: self._run(build(given))
            )
        for relative in [it for it in bundle.listing(skill) if it.startswith("scripts/")][
            :_MAX_SCRIPTS
        ]:
            try:
                words = command.interpreter(bundle.resolve(skill, relative))
            except (SksError, OSError):
                continue  # data, not a program
            name = unique_name("run_" + relative.replace("-", "_"), taken)
            self._fixed[name] = CallableTool.of(
                Tool(self._runner(words), name, f"Run the skill's {relative}.")
            )

    def _runner(self, words: list[str]) -> Callable[..., Awaitable[str]]:
        async def run(args: list[str] | None = None) -> str:
            return await self._run(words + (args or []))

        return run


def as_text(result: Any) -> str:
    """A tool's result as a message, within the bound on output."""
    if isinstance(result, CallToolResult):
        blocks = [
            it.text if isinstance(it, TextContent) else f"[{it.type} omitted]"
            for it in result.content
        ]
        text = "Error: " * result.is_error + (
            "\n".join(blocks) or json.dumps(result.structured_content)
        )
    else:
        text = result if isinstance(result, str) else result.model_dump_json()
    excess = len(text) - process.MAX_OUTPUT - 200
    return f"{text[:-excess]}\n[… {excess:,} characters cut]" if excess > 0 else text
