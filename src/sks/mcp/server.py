"""Assembles the server: which tools it has, and which of them answers a call."""

import asyncio
import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mcp import MCPError, types
from mcp.server import NotificationOptions, Server
from mcp.server.context import CallNext, HandlerResult
from mcp.server.models import InitializationOptions
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ListenHandler
from pydantic import BaseModel

from sks import __version__, agents
from sks.base.errors import SksError, explained
from sks.formats.tool_schema import Tool, lean_schema
from sks.formats.values import table_at
from sks.library import Library
from sks.library.agent_view import ANY_AGENT
from sks.mcp import policy
from sks.mcp.extension import Extension
from sks.mcp.gateways import Context, Gateways
from sks.mcp.policy import Permissions
from sks.mcp.replies import Reply
from sks.mcp.tools import OnlineTools, ReadingTools, RunningTools, WritingTools

INSTRUCTIONS = (
    "Finds and reads the user's skills. If none that you were shown fits a task, try search_skills."
)

_GREETINGS = ("initialize", "server/discover")
_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
_MAX_MESSAGE = 4000
_MENU_SECONDS = 4  # Codex gives a server ten to start


class SkillServer(Server[Any]):
    """The MCP server, over whichever transport."""

    def __init__(self, library: Library, allowed: Permissions) -> None:
        self._library = library
        self._allowed = allowed
        self._gateways = Gateways(allowed.shared, library.notify)
        super().__init__(
            "sks",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._gateways.bus),
            get_tool_input_schema=lambda _: None,
        )
        self.middleware.append(self._with_menu)
        Extension(library).install(self)
        self._own_tools = {tool.name: tool for tool in map(Tool, _functions(library, allowed))}
        self._own_definitions = [_definition_of(tool) for tool in self._own_tools.values()]

    def create_initialization_options(self, *args: Any, **kwargs: Any) -> InitializationOptions:
        notifications = NotificationOptions(tools_changed=self._allowed.servers)
        return super().create_initialization_options(notifications)

    async def close(self) -> None:
        """Unload the servers that clients have loaded."""
        await self._gateways.close()

    async def _with_menu(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Learn which agent the client is, and add the menu to the instructions that it gets."""
        if not self._library.agent and not self._allowed.shared:
            agent = agents.calling_itself(_client_name(ctx.params))
            self._library.agent = agent.name if agent else ANY_AGENT
        result = await call_next(ctx)
        is_greeting = ctx.method in _GREETINGS and isinstance(result, dict)
        if is_greeting and (menu := await self._menu()):
            return dict(result or {}, instructions=f"{INSTRUCTIONS}\n{menu}")
        return result

    async def _menu(self) -> str:
        """Return the menu or, if that fails or the index is slow to build, nothing."""
        try:
            async with asyncio.timeout(_MENU_SECONDS):
                return await asyncio.to_thread(policy.menu, self._library)
        except (SksError, OSError, TimeoutError):
            return ""  # the client still gets the tools, which report what is wrong

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        tools = list(self._own_definitions)
        if self._allowed.servers:
            async with self._gateways.for_request(context) as gateway:
                await gateway.mounts.refresh()
                tools += map(_definition_of, gateway.tools())
                for name, mounted in gateway.mounts.tools().items():
                    tools.append(mounted.tool.model_copy(update={"name": name}))
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            reply = await self._reply(context, params.name, params.arguments or {})
        except (SksError, OSError) as error:
            failure = explained(error, "write_failed")
            reply = Reply(ok=False, error=failure.code, message=str(failure)[:_MAX_MESSAGE])
        return _result_of(reply)

    async def _reply(self, context: Context, name: str, arguments: dict[str, Any]) -> BaseModel:
        reply: BaseModel | None = None
        if name in self._own_tools:
            reply = await self._own_tools[name].call(arguments)
        elif self._allowed.servers:
            async with self._gateways.for_request(context) as gateway:
                reply = await gateway.call(name, arguments, context.session.report_progress)
        if reply is None:
            message = f"There is no tool {name[:_MAX_MESSAGE]!r}. List the tools again."
            raise MCPError(types.INVALID_PARAMS, message, data={"error": "unknown_tool"})
        return reply


def _client_name(params: Any) -> str:
    """Return what a client calls itself, in the older or the newer protocol."""
    info = table_at(params, "clientInfo") or table_at(params, "_meta", _CLIENT_INFO)
    return str(info.get("name"))


def _functions(library: Library, allowed: Permissions) -> list[Callable[..., Any]]:
    """Return the functions behind the server's own tools, in the order in which they are listed."""
    reading = ReadingTools(library)
    functions: list[Callable[..., Any]] = [
        reading.search_skills,
        reading.list_skill_tree,
        reading.get_skill_details,
        reading.read_skill_file,
    ]
    if allowed.write:
        writing = WritingTools(library)
        functions += [writing.create_new_skill, writing.update_tags, writing.delete_existing_skill]
    if allowed.online:
        online = OnlineTools(any_url=not allowed.shared)
        functions += [online.search_skills_online, online.fetch_skill_content]
    if allowed.run:
        functions.append(RunningTools(library).run_skill)
    return functions


def _hints(
    *, reads: bool = False, destroys: bool = False, repeats: bool = False, outside: bool = False
) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=destroys,
        idempotent_hint=reads or repeats,
        open_world_hint=outside,
    )


_ONLY_READS = _hints(reads=True)
_ANNOTATIONS = {
    "create_new_skill": _hints(),
    "update_tags": _hints(destroys=True, repeats=True),
    "delete_existing_skill": _hints(destroys=True),
    "search_skills_online": _hints(reads=True, outside=True),
    "fetch_skill_content": _hints(reads=True, outside=True),
    "run_skill": _hints(destroys=True, outside=True),
    "mcp_session": _hints(repeats=True, outside=True),
    "mcp_call": _hints(destroys=True, outside=True),
}


def _definition_of(tool: Tool) -> types.Tool:
    """Return the tool as `tools/list` has it."""
    output_schema = None
    if tool.returns is not types.CallToolResult:
        # A failure has only ok, error and message, and clients check that against the schema too.
        output_schema = lean_schema(tool.returns.model_json_schema())
        output_schema.pop("required", None)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        output_schema=output_schema,
        annotations=_ANNOTATIONS.get(tool.name, _ONLY_READS),
    )


def _result_of(reply: BaseModel) -> types.CallToolResult:
    """Return a reply as `tools/call` has it. Of another server's, only the content is passed on."""
    if isinstance(reply, types.CallToolResult):
        return types.CallToolResult(
            content=reply.content,
            structured_content=reply.structured_content,
            is_error=reply.is_error,
        )
    fields = reply.model_dump(exclude_none=True)
    compact = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    text = compact.encode(errors="replace").decode()  # file names can hold lone surrogates
    data = json.loads(text)
    failed = data.get("ok") is False and data.get("error") != "confirmation_required"
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=data, is_error=failed
    )


async def serve_on_stdio(server: SkillServer) -> None:
    """Serve until the input ends or a signal comes, and then unload the user's servers."""
    leaving = []  # the event loop holds tasks only weakly

    async def leave() -> None:
        await server.close()
        os._exit(0)  # a thread is still blocked on standard input

    def start_leaving() -> None:
        leaving.append(asyncio.create_task(leave()))

    with suppress(NotImplementedError):  # the event loop on Windows handles no signals
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, start_leaving)
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await server.close()
