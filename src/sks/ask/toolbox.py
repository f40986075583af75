"""What the model may do: run a shell, load skills and run their scripts, and use MCP servers."""

import json
import os
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple, Self

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from sks.ask.events import READING_TOOLS
from sks.ask.skills import MAX_SKILL_CHARACTERS, SkillTools
from sks.base import programs
from sks.base.errors import SksError, UsageError
from sks.base.text import some_of
from sks.formats.tool_schema import Tool
from sks.formats.tools import MAX_TOOLS, SHAPES, Definition, unique_name
from sks.run import captured, command, interpreter
from sks.run.captured import variables_about, variables_for_model
from sks.run.interpreter import owning_project
from sks.servers.mounts import Mounts
from sks.servers.tools import Gateway
from sks.skills import arguments, bundle, languages
from sks.skills.document import Document
from sks.skills.skill import Skill

COMMAND_SECONDS = 120
_MAX_SCRIPTS = 40
_MAX_NAMED = 10
_MAX_DESCRIPTION = 1024
_MAX_ANSWER = captured.MAX_OUTPUT + 200  # a command's output, and the lines that label it

_PATH = re.compile(r"[\w./-]+")
_MAX_WORDS = 200


class OfferedTool(NamedTuple):
    """A tool that the model can call, whatever is behind it."""

    description: str
    schema: dict[str, Any]
    check: Callable[[dict[str, Any]], object]
    """Raises on invalid arguments, before the user is asked."""
    call: Callable[[dict[str, Any]], Awaitable[Any]]
    max_answer: int = _MAX_ANSWER

    @classmethod
    def of(cls, tool: Tool) -> Self:
        return cls(tool.description, tool.schema, tool.checked, tool.call)

    async def answer(self, given: dict[str, Any]) -> str:
        """Call the tool, and return its result as text of a bounded length."""
        text = _as_text(await self.call(given))
        excess = len(text) - self.max_answer
        if excess > 0:
            return f"{text[: self.max_answer]}\n[… {excess:,} characters cut]"
        return text


class Toolbox:
    """The tools of one conversation. `folder` is the user's working folder."""

    def __init__(
        self, folder: str, project: str, pass_env: list[str], notify: Callable[[str], None]
    ) -> None:
        self._folder = folder
        self._project = project
        self._skill: Skill | None = None
        self._notify = notify
        self._left_out: list[str] = []
        self._env = variables_for_model(pass_env)
        self._gateway = Gateway(Mounts(notify))
        self._own = {"bash": OfferedTool.of(Tool(self.bash))}
        self._scripts: dict[str, OfferedTool] = {}
        self._taken_names: set[str] = set()

    def offer_skills(self, skills: SkillTools) -> None:
        loading = OfferedTool.of(Tool(skills.load_skill))
        self._own["load_skill"] = loading._replace(max_answer=2 * MAX_SKILL_CHARACTERS)
        self._own["search_skills"] = OfferedTool.of(Tool(skills.search_skills))

    def use(self, document: Document) -> None:
        """Offer this skill's scripts, and name its folder, in place of any earlier skill's."""
        self._skill = document.skill
        self._env |= variables_about(document.skill)
        self._scripts = {}
        self._taken_names = {"bash", "mcp_session", "mcp_call", *READING_TOOLS}
        if not document.is_markdown or document.header.text("command_template"):
            self._add_skill(document)
        self._add_bundled_scripts(document.skill)

    def names(self) -> list[str]:
        return list(self._offered())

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
        """Return the tools as the endpoint is told of them, which are no more than it takes."""
        offered = self._offered()
        names = list(offered)
        self._report_left_out(names[MAX_TOOLS:])
        descriptions = {name: tool.description for name, tool in offered.items()}
        if self._left_out:
            descriptions["mcp_call"] += f" Those are now: {', '.join(self._left_out)}"
        define = SHAPES["openai"]
        return [
            define(name, descriptions[name][:_MAX_DESCRIPTION], offered[name].schema)
            for name in names[:MAX_TOOLS]
        ]

    async def bash(self, command: str) -> str:
        """Run a shell command, and return its exit code and output. It gets no input."""
        shell = programs.find("bash") or programs.find("sh")
        report = await self._run([shell, "-c", command] if shell else ["cmd", "/c", command])
        if self._skill and "no such file" in report.lower():
            report += "\n" + _advice_on_paths(command, self._skill, self._folder)
        return report.strip()

    def _report_left_out(self, names: list[str]) -> None:
        if names and names != self._left_out:
            self._notify(
                f"Endpoints take {MAX_TOOLS} tools, so the model reaches {len(names)} more "
                f"through mcp_call only: {some_of(names, _MAX_NAMED)}."
            )
        self._left_out = names

    def _offered(self) -> dict[str, OfferedTool]:
        """Return the tools by name, as they are now. Loading a server adds its tools."""
        offered = self._own | self._scripts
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
        outcome = await captured.run(words, self._folder, COMMAND_SECONDS, self._env)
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
            words = command.build(document, given, [], self._project, by_model=True)
            return _with_full_paths(words, document)

        skill = document.skill
        declared, _flaws = arguments.declared(document.header)
        name = unique_name(skill.tool_name or skill.name, self._taken_names)
        self._scripts[name] = OfferedTool(
            description=skill.description,
            schema=arguments.json_schema(declared),
            check=build,
            call=lambda given: self._run(build(given)),
        )

    def _add_bundled_scripts(self, skill: Skill) -> None:
        scripts = [path for path in bundle.listing(skill) if path.startswith("scripts/")]
        if left_out := scripts[_MAX_SCRIPTS:]:
            self._notify(
                f"The first {_MAX_SCRIPTS} scripts are tools, so the model reaches "
                f"{len(left_out)} more through bash only: {some_of(left_out, _MAX_NAMED)}."
            )
        owner = owning_project(skill, self._project)
        for script in scripts[:_MAX_SCRIPTS]:
            try:
                path = os.path.realpath(f"{skill.folder}/{script}")
                words = interpreter.command_for(path, project=owner)
            except (SksError, OSError) as error:
                language = languages.of_file(script)
                if language and language.interpreter:  # or else it is data, not a program
                    self._notify(f"{script} is no tool. {error}")
                continue
            name = unique_name("run_" + script.replace("-", "_"), self._taken_names)
            tool = Tool(self._runner(words), name, f"Run the skill's {script}.")
            self._scripts[name] = OfferedTool.of(tool)

    def _runner(self, words: list[str]) -> Callable[..., Awaitable[str]]:
        async def run(args: list[str] | None = None) -> str:
            return await self._run(words + (args or []))

        return run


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


def _with_full_paths(words: list[str], document: Document) -> list[str]:
    """Return the words with a full path for each bundled script that the template names."""
    named = set(_PATH.findall(document.header.text("command_template")))
    scripts = {word: _bundled(document.skill, word) for word in named if _is_script(word)}
    return [scripts.get(word) or word for word in words]


def _advice_on_paths(command: str, skill: Skill, folder: str) -> str:
    """Return where the file is, if a command looked for one of the skill's in the user's folder."""
    for word in _PATH.findall(command)[:_MAX_WORDS]:
        if not os.path.exists(os.path.join(folder, word)) and _bundled(skill, word):
            return f'{word} is in the skill\'s folder. Use "$SKILL_DIR/{word}".'
    return ""


def _is_script(word: str) -> bool:
    return word.removeprefix("./").startswith("scripts/") or bool(languages.of_file(word))


def _bundled(skill: Skill, word: str) -> str | None:
    try:
        path = bundle.resolve(skill, word.removeprefix("./"))
    except (SksError, OSError):
        return None
    return path if os.path.isfile(path) else None
