"""The two tools through which a model reaches the user's servers."""

from typing import Any, Literal

from mcp.types import CallToolResult
from pydantic import BaseModel

from sks.base.errors import SksError
from sks.formats.tool_schema import Tool
from sks.operations.gateway.mounts import Mounts

_LISTED_CHARACTERS = 1200


class Session(BaseModel):
    action: str
    results: list[dict[str, Any]]
    loaded: list[str]


class Gateway:
    def __init__(self, mounts: Mounts) -> None:
        self.mounts = mounts
        self._session, self._call = Tool(self.mcp_session), Tool(self.mcp_call)

    def tools(self) -> list[Tool]:
        """None while no server is configured. Only names and descriptions are listed."""
        enabled = {name: it for name, it in self.mounts.servers.items() if it.enabled}
        if not self.mounts.servers:
            return []
        listed = "; ".join(
            f"{name}: {it.description[:120]}".removesuffix(": ") for name, it in enabled.items()
        )
        if len(listed) > _LISTED_CHARACTERS:
            listed = ", ".join(enabled)[:_LISTED_CHARACTERS] + " (status lists them all)"
        self._session.description = (
            f"{self.mcp_session.__doc__} Servers: {listed or 'none enabled'}"
        )
        return [self._session, self._call]

    async def mcp_session(
        self, action: Literal["load", "unload", "status"], servers: list[str] | None = None
    ) -> Session:
        """Load the tools of the user's other MCP servers when needed, and unload them after."""
        return Session(**await self.mounts.session(action, servers or []))

    async def mcp_call(
        self, server: str, tool: str, arguments: dict[str, Any] | None = None
    ) -> CallToolResult:
        """Call a tool that mcp_session listed, if it has not appeared among your own tools."""
        return await self.mounts.call(server, tool, arguments or {})

    async def call(self, name: str, arguments: dict[str, Any]) -> BaseModel | None:
        """The reply of one of these tools or of a server's. None if the name is neither."""
        await self.mounts.refresh()
        for tool in self.tools():
            if tool.name == name:
                reply: BaseModel = await tool.call(arguments)
                return reply
        if mounted := self.mounts.tools().get(name):
            return await self.mounts.call(mounted[0].name, mounted[1].name, arguments)
        for server in self.mounts.servers:
            if name.startswith(f"mcp__{server}__"):
                message = (
                    f"{name} is not loaded. Call mcp_session to load {server}, or use mcp_call."
                )
                raise SksError(message, "not_loaded")
        return None
