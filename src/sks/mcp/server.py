"""Assembles the MCP server, and routes each tool call.

A new tool is listed in `_list_tool_functions`.
"""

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
from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.view import ANY_AGENT
from sks.base.errors import SksError, as_sks_error
from sks.formats.tool_schema import Tool, simplify_schema
from sks.formats.values import dict_at
from sks.mcp import policy
from sks.mcp.gateways import Context, Gateways
from sks.mcp.online_tools import OnlineTools
from sks.mcp.policy import Permissions
from sks.mcp.replies import Reply
from sks.mcp.running_tools import RunningTools
from sks.mcp.skills_extension import SkillsExtension
from sks.mcp.tools import ReadingTools
from sks.mcp.writing_tools import WritingTools

INSTRUCTIONS = (
    "Finds and reads the user's skills. If none that you were shown fits a task, try search_skills."
)

_HANDSHAKE_METHODS = ("initialize", "server/discover")
_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
_MAX_MESSAGE = 4000
_MENU_SECONDS = 4  # Codex waits ten seconds for a server to start


class SkillServer(Server[Any]):
    """The MCP server, independent of the transport."""

    def __init__(self, library: AgentLibrary, allowed: Permissions) -> None:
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
        self.middleware.append(self._add_menu_middleware)
        SkillsExtension(library).install(self)
        self._own_tools = {
            tool.name: tool for tool in map(Tool, _list_tool_functions(library, allowed))
        }
        self._own_definitions = [_make_tool_definition(tool) for tool in self._own_tools.values()]

    def create_initialization_options(self, *args: Any, **kwargs: Any) -> InitializationOptions:
        notifications = NotificationOptions(tools_changed=self._allowed.servers)
        return super().create_initialization_options(notifications)

    async def close(self) -> None:
        """Unload the servers that clients have loaded."""
        await self._gateways.close()

    async def _add_menu_middleware(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Identify the client's agent, and add the menu to the handshake's instructions."""
        if not self._library.agent and not self._allowed.shared:
            agent = agents.get_by_client_name(_get_client_name(ctx.params))
            self._library.agent = agent.name if agent else ANY_AGENT
        result = await call_next(ctx)
        is_greeting = ctx.method in _HANDSHAKE_METHODS and isinstance(result, dict)
        if is_greeting and (menu := await self._build_menu_with_timeout()):
            return dict(result or {}, instructions=f"{INSTRUCTIONS}\n{menu}")
        return result

    async def _build_menu_with_timeout(self) -> str:
        """Return "" if building the menu fails or is too slow."""
        try:
            async with asyncio.timeout(_MENU_SECONDS):
                return await asyncio.to_thread(policy.get_menu_for_client, self._library)
        except (SksError, OSError, TimeoutError):
            return ""  # the client still gets the tools, which report what is wrong

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        tools = list(self._own_definitions)
        if self._allowed.servers:
            async with self._gateways.open_for_request(context) as gateway:
                await gateway.loaded_servers.refresh()
                tools += map(_make_tool_definition, gateway.tools())
                for name, loaded in gateway.loaded_servers.tools().items():
                    tools.append(loaded.tool.model_copy(update={"name": name}))
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            reply = await self._call_tool_and_build_reply(
                context, params.name, params.arguments or {}
            )
        except (SksError, OSError) as error:
            failure = as_sks_error(error, "write_failed")
            reply = Reply(ok=False, error=failure.code, message=str(failure)[:_MAX_MESSAGE])
        return _to_tool_result(reply)

    async def _call_tool_and_build_reply(
        self, context: Context, name: str, arguments: dict[str, Any]
    ) -> BaseModel:
        reply: BaseModel | None = None
        if name in self._own_tools:
            reply = await self._own_tools[name].call(arguments)
        elif self._allowed.servers:
            async with self._gateways.open_for_request(context) as gateway:
                reply = await gateway.call(name, arguments, context.session.report_progress)
        if reply is None:
            message = f"There is no tool {name[:_MAX_MESSAGE]!r}. List the tools again."
            raise MCPError(types.INVALID_PARAMS, message, data={"error": "unknown_tool"})
        return reply


def _get_client_name(params: Any) -> str:
    """Return the name that a client reports, in either protocol version."""
    info = dict_at(params, "clientInfo") or dict_at(params, "_meta", _CLIENT_INFO)
    return str(info.get("name"))


def _list_tool_functions(library: AgentLibrary, allowed: Permissions) -> list[Callable[..., Any]]:
    """Return the functions that implement the built-in tools, in listing order."""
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


def _make_tool_annotations(
    *,
    reads: bool = False,
    destroys: bool = False,
    idempotent: bool = False,
    open_world: bool = False,
) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=destroys,
        idempotent_hint=reads or idempotent,
        open_world_hint=open_world,
    )


_READ_ONLY = _make_tool_annotations(reads=True)
_ANNOTATIONS = {
    "create_new_skill": _make_tool_annotations(),
    "update_tags": _make_tool_annotations(destroys=True, idempotent=True),
    "delete_existing_skill": _make_tool_annotations(destroys=True),
    "search_skills_online": _make_tool_annotations(reads=True, open_world=True),
    "fetch_skill_content": _make_tool_annotations(reads=True, open_world=True),
    "run_skill": _make_tool_annotations(destroys=True, open_world=True),
    "mcp_session": _make_tool_annotations(idempotent=True, open_world=True),
    "mcp_call": _make_tool_annotations(destroys=True, open_world=True),
}


def _make_tool_definition(tool: Tool) -> types.Tool:
    output_schema = None
    if tool.returns is not types.CallToolResult:
        # A failure has only ok, error and message, and clients check that against the schema too.
        output_schema = simplify_schema(tool.returns.model_json_schema())
        output_schema.pop("required", None)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        output_schema=output_schema,
        annotations=_ANNOTATIONS.get(tool.name, _READ_ONLY),
    )


def _to_tool_result(reply: BaseModel) -> types.CallToolResult:
    """Convert a reply for `tools/call`. From another server's, only the content is passed on."""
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
    """Serve until EOF or a signal, and then unload the user's servers."""
    shutdown_tasks = []  # the event loop holds tasks only weakly

    async def shut_down() -> None:
        await server.close()
        os._exit(0)  # a thread is still blocked on standard input

    def start_shutdown() -> None:
        shutdown_tasks.append(asyncio.create_task(shut_down()))

    with suppress(NotImplementedError):  # the event loop on Windows handles no signals
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, start_shutdown)
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await server.close()
