"""The two tools through which a model reaches the user's servers. Their replies are DSH's."""

from contextvars import ContextVar
from typing import Any, Literal

from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult
from pydantic import BaseModel

from sks.base.errors import SksError, UsageError
from sks.formats.tool_schema import Tool
from sks.servers import server_list
from sks.servers.mounts import Mounts, MountStatus

_LISTED_CHARACTERS = 1200
_MAX_DESCRIPTION = 120
# It is no parameter of `mcp_call`, as those are what a model sees and sends.
_progress: ContextVar[ProgressFnT | None] = ContextVar("progress", default=None)


class Session(BaseModel):
    action: str
    results: list[dict[str, Any]]
    loaded: list[str]


class Gateway:
    """One client's way to the servers. Models read the docstrings of the `mcp_` methods."""

    def __init__(self, mounts: Mounts) -> None:
        self.mounts = mounts
        self._session_tool = Tool(self.mcp_session)
        self._call_tool = Tool(self.mcp_call)

    def tools(self) -> list[Tool]:
        """Return the two tools, or none while no server is configured."""
        if not self.mounts.servers:
            return []
        self._session_tool.description = f"{self.mcp_session.__doc__} Servers: {self._menu()}"
        return [self._session_tool, self._call_tool]

    async def mcp_session(
        self, action: Literal["load", "unload", "status"], servers: list[str] | None = None
    ) -> Session:
        """Load the tools of the user's other MCP servers when needed, and unload them after."""
        mounts = self.mounts
        await mounts.refresh()
        if action == "status":
            server_list.require(servers or [], mounts.servers)
        elif not servers:
            raise UsageError(f"{action} needs servers. There are: {', '.join(mounts.servers)}.")
        elif action == "load":
            await mounts.load(servers)
        else:
            await mounts.unload(servers)
        statuses = map(mounts.status, servers or mounts.servers)
        results = [_described(status, brief=action == "status") for status in statuses]
        return Session(action=action, results=results, loaded=mounts.loaded())

    async def mcp_call(
        self, server: str, tool: str, arguments: dict[str, Any] | None = None
    ) -> CallToolResult:
        """Call a tool that mcp_session listed, if it has not appeared among your own tools."""
        return await self.mounts.call(server, tool, arguments or {}, _progress.get())

    async def call(
        self, name: str, arguments: dict[str, Any], progress: ProgressFnT | None = None
    ) -> BaseModel | None:
        """Return the reply of one of these tools or of a server's, or None for any other name."""
        await self.mounts.refresh()
        for tool in self.tools():
            if tool.name == name:
                _progress.set(progress)
                reply: BaseModel = await tool.call(arguments)
                return reply
        if mounted := self.mounts.tools().get(name):
            return await self.mounts.call(
                mounted.server_name, mounted.tool.name, arguments, progress
            )
        loaded = self.mounts.loaded()
        for server in self.mounts.servers:
            if name.startswith(f"mcp__{server}__") and server not in loaded:
                advice = f"Call mcp_session to load {server}, or use mcp_call."
                raise SksError(f"{name} is not loaded. {advice}", "not_loaded")
        return None

    def _menu(self) -> str:
        """Return the enabled servers' names and, if there is room, their descriptions."""
        enabled = {name: server for name, server in self.mounts.servers.items() if server.enabled}
        menu = "; ".join(
            f"{name}: {server.description[:_MAX_DESCRIPTION]}".removesuffix(": ")
            for name, server in enabled.items()
        )
        if len(menu) > _LISTED_CHARACTERS:
            return ", ".join(enabled)[:_LISTED_CHARACTERS] + " (status lists them all)"
        return menu or "none enabled"


def _described(status: MountStatus, brief: bool) -> dict[str, Any]:
    """Return one of a session's results. A brief one only counts the tools."""
    tools = [
        {"name": alias, "description": tool.description or "", "input_schema": tool.input_schema}
        for alias, tool in status.tools.items()
    ]
    result = {"name": status.name, "state": status.state, "tools": len(tools) if brief else tools}
    if status.error:
        result["error"] = status.error
    return result
