"""`mcp_session` and `mcp_call`, the two tools through which a model uses the user's servers."""

from contextvars import ContextVar
from typing import Any, Literal

from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult
from pydantic import BaseModel

from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.formats.tool_schema import Tool
from sks.servers import server_list
from sks.servers.loaded_servers import LoadedServers, ServerStatus

_LISTED_CHARACTERS = 1200
_MAX_DESCRIPTION = 120
# Not a parameter of `mcp_call`, because the model would see it.
_progress: ContextVar[ProgressFnT | None] = ContextVar("progress", default=None)


class SessionReply(BaseModel):
    action: str
    results: list[dict[str, Any]]
    loaded: list[str]


class Gateway:
    """One client's access to the servers. The `mcp_` methods' docstrings are sent to the model."""

    def __init__(self, loaded_servers: LoadedServers) -> None:
        self.loaded_servers = loaded_servers
        self._session_tool = Tool(self.mcp_session)
        self._call_tool = Tool(self.mcp_call)

    def tools(self) -> list[Tool]:
        """Return the two tools, or none if no server is configured."""
        if not self.loaded_servers.servers:
            return []
        self._session_tool.description = (
            f"{self.mcp_session.__doc__} Servers: {self._describe_servers()}"
        )
        return [self._session_tool, self._call_tool]

    async def mcp_session(
        self, action: Literal["load", "unload", "status"], servers: list[str] | None = None
    ) -> SessionReply:
        """Load the tools of the user's other MCP servers when needed, and unload them after."""
        loaded_servers = self.loaded_servers
        await loaded_servers.refresh()
        if action == "status":
            server_list.require_known(servers or [], loaded_servers.servers)
        elif not servers:
            raise UsageError(
                Message(
                    "{action} needs servers. There are: {servers}.",
                    action=action,
                    servers=", ".join(loaded_servers.servers),
                )
            )
        elif action == "load":
            await loaded_servers.load(servers)
        else:
            await loaded_servers.unload(servers)
        statuses = map(loaded_servers.status, servers or loaded_servers.servers)
        results = [_format_status_json(status, brief=action == "status") for status in statuses]
        return SessionReply(
            action=action, results=results, loaded=loaded_servers.list_loaded_names()
        )

    async def mcp_call(
        self, server: str, tool: str, arguments: dict[str, Any] | None = None
    ) -> CallToolResult:
        """Call a tool that mcp_session listed, if it has not appeared among your own tools."""
        return await self.loaded_servers.call(server, tool, arguments or {}, _progress.get())

    async def call(
        self, name: str, arguments: dict[str, Any], progress: ProgressFnT | None = None
    ) -> BaseModel | None:
        """Call one of these two tools or a loaded server's. Return None for any other name."""
        await self.loaded_servers.refresh()
        for tool in self.tools():
            if tool.name == name:
                _progress.set(progress)
                reply: BaseModel = await tool.call(arguments)
                return reply
        if loaded_tool := self.loaded_servers.tools().get(name):
            return await self.loaded_servers.call(
                loaded_tool.server_name, loaded_tool.tool.name, arguments, progress
            )
        loaded = self.loaded_servers.list_loaded_names()
        for server in self.loaded_servers.servers:
            if name.startswith(f"mcp__{server}__") and server not in loaded:
                message = Message(
                    "{name} is not loaded. Call mcp_session to load {server}, or use mcp_call.",
                    name=name,
                    server=server,
                )
                raise SksError(message, "not_loaded")
        return None

    def _describe_servers(self) -> str:
        """List the enabled servers, with their descriptions if there is room."""
        enabled = {
            name: server for name, server in self.loaded_servers.servers.items() if server.enabled
        }
        menu = "; ".join(
            f"{name}: {server.description[:_MAX_DESCRIPTION]}".removesuffix(": ")
            for name, server in enabled.items()
        )
        if len(menu) > _LISTED_CHARACTERS:
            return ", ".join(enabled)[:_LISTED_CHARACTERS] + " (status lists them all)"
        return menu or "none enabled"


def _format_status_json(status: ServerStatus, brief: bool) -> dict[str, Any]:
    """With `brief`, the tools are only counted."""
    tools = [
        {"name": alias, "description": tool.description or "", "input_schema": tool.input_schema}
        for alias, tool in status.tools.items()
    ]
    result = {"name": status.name, "state": status.state, "tools": len(tools) if brief else tools}
    if status.error:
        result["error"] = status.error
    return result
