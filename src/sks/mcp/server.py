"""Assembles the server: which tools it has, how they reply, and each client's loaded servers."""

import asyncio
import json
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from sks import __version__
from sks.base.errors import SksError
from sks.formats.tool_schema import Tool, lean_schema
from sks.library import Library
from sks.mcp.extension import Extension
from sks.mcp.online import Online
from sks.mcp.reading import Reading
from sks.mcp.replies import Reply
from sks.mcp.running import Running
from sks.mcp.writing import Writing
from sks.operations.gateway.mounts import Mounts
from sks.operations.gateway.tools import Gateway

INSTRUCTIONS = (
    "The user has a library of skills: instructions and scripts for particular tasks. Before you "
    "start a task, call search_skills with a few words about it. If a result fits, read it with "
    'get_skill_details (section="full") and follow it.'
)

_MAX_MESSAGE = 4000

Context = ServerRequestContext[Any, Any]


def _hints(
    *, reads: bool = False, destroys: bool = False, repeats: bool = False, outside: bool = False
) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=destroys,
        idempotent_hint=reads or repeats,
        open_world_hint=outside,
    )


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


@dataclass
class Permissions:
    write: bool = True
    online: bool = True
    run: bool = False
    servers: bool = True
    shared: bool = False
    """Whether it has many clients, as over HTTP."""


class SkillServer(Server[Any]):
    def __init__(self, library: Library, allowed: Permissions) -> None:
        self.allowed = allowed
        self.notify = library.notify
        self.bus = InMemorySubscriptionBus()
        self.gateways: dict[object, Gateway] = {}
        super().__init__(
            "sks",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self.bus),
            get_tool_input_schema=lambda _: None,
        )
        Extension(library).install(self)
        read, write, online = Reading(library), Writing(library), Online(any_url=not allowed.shared)
        functions: list[Any] = [
            read.search_skills,
            read.list_skill_tree,
            read.get_skill_details,
            read.read_skill_file,
        ]
        if allowed.write:
            functions += [write.create_new_skill, write.update_tags, write.delete_existing_skill]
        if allowed.online:
            functions += [online.search_skills_online, online.fetch_skill_content]
        if allowed.run:
            functions.append(Running(library).run_skill)
        self.tools = {tool.name: tool for tool in map(Tool, functions)}
        self._listed = [_definition(tool) for tool in self.tools.values()]

    def create_initialization_options(self, *args: Any, **kwargs: Any) -> InitializationOptions:
        return super().create_initialization_options(
            NotificationOptions(tools_changed=self.allowed.servers)
        )

    async def serve_stdio(self) -> None:
        async def leave() -> None:
            await self.close()
            os._exit(0)  # a thread is still blocked on standard input

        leaving = []
        with suppress(NotImplementedError):
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(
                    number, lambda: leaving.append(asyncio.create_task(leave()))
                )
        try:
            async with stdio_server() as (incoming, outgoing):
                await self.run(incoming, outgoing, self.create_initialization_options())
        finally:
            await self.close()

    async def close(self) -> None:
        await asyncio.gather(*(gateway.mounts.close() for gateway in self.gateways.values()))

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        tools = list(self._listed)
        async with self._gateway(context) as gateway:
            if gateway:
                await gateway.mounts.refresh()
                tools += map(_definition, gateway.tools())
                tools += [
                    it.model_copy(update={"name": name})
                    for name, (_, it) in gateway.mounts.tools().items()
                ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        name, arguments = params.name, params.arguments or {}
        try:
            if name in self.tools:
                return _result(await self.tools[name].call(arguments))
            async with self._gateway(context) as gateway:
                if gateway and (reply := await gateway.call(name, arguments)) is not None:
                    return _result(reply)
            raise SksError(f"There is no tool {name!r}. List the tools again.", "unknown_tool")
        except (SksError, OSError) as error:
            return _result(
                Reply(
                    ok=False,
                    error=getattr(error, "code", "write_failed"),
                    message=str(error)[:_MAX_MESSAGE],
                )
            )

    @asynccontextmanager
    async def _gateway(self, context: Context) -> AsyncIterator[Gateway | None]:
        """The client's own. One with no lasting connection gets one for this request alone."""
        modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        if not self.allowed.servers:
            yield None
        elif self.allowed.shared and modern:
            mounts = Mounts(self.notify)
            try:
                yield Gateway(mounts)
            finally:
                await asyncio.shield(mounts.close())
        else:
            # The SDK has no public way from a request to its connection.
            connection = context.session._connection
            key = connection if self.allowed.shared else None
            if key not in self.gateways:

                async def changed() -> None:
                    if modern:
                        await self.bus.publish(ToolsListChanged())
                    else:
                        await connection.notify("notifications/tools/list_changed", None)

                self.gateways[key] = Gateway(mounts := Mounts(self.notify, changed))
                mounts.watch()
                if self.allowed.shared:
                    connection.exit_stack.push_async_callback(
                        lambda: self.gateways.pop(key).mounts.close()
                    )
            yield self.gateways[key]


def _definition(tool: Tool) -> types.Tool:
    output = None
    if tool.returns is not types.CallToolResult:
        # A failure has only ok, error and message, and clients check that against the schema too.
        output = lean_schema(tool.returns.model_json_schema())
        output.pop("required", None)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        output_schema=output,
        annotations=_ANNOTATIONS.get(tool.name, _hints(reads=True)),
    )


def _result(reply: BaseModel) -> types.CallToolResult:
    if isinstance(reply, types.CallToolResult):
        return types.CallToolResult(
            content=reply.content,
            structured_content=reply.structured_content,
            is_error=reply.is_error,
        )
    compact = json.dumps(
        reply.model_dump(exclude_none=True), ensure_ascii=False, separators=(",", ":")
    )
    text = compact.encode(errors="replace").decode()  # file names can hold lone surrogates
    data = json.loads(text)
    failed = data.get("ok") is False and data.get("error") != "confirmation_required"
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=data, is_error=failed
    )
