"""The servers that one client has loaded, kept in sync with `mcp.json`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult, Tool

from sks.base import cache
from sks.base.errors import SksError
from sks.base.message import Message
from sks.formats.tools import reserve_tool_name
from sks.servers import server_list
from sks.servers.connection import Connection
from sks.servers.server import Server

POLL_SECONDS = 0.5


class LoadedTool(NamedTuple):
    server_name: str
    tool: Tool


class ServerStatus(NamedTuple):
    name: str
    state: str
    tools: dict[str, Tool]
    """Its tools, by the names that the client sees."""
    error: str | None


class LoadedServers:
    """One client's connections. `changed` is awaited whenever its tools may have changed."""

    def __init__(
        self,
        notify: Callable[[Message], object],
        changed: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        self.servers: dict[str, Server] = {}
        self._connections: dict[str, Connection] = {}
        self._notify = notify
        self._changed = changed
        self._stamp: int | None = None
        self._polling: asyncio.Task[None] | None = None
        self._background: set[asyncio.Task[None]] = set()
        self._reload_if_changed()

    def start_watching_server_list(self) -> None:
        """Start polling the server list for edits."""

        async def poll() -> None:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                await self.refresh()

        if self._polling is None:
            self._polling = asyncio.create_task(poll())

    async def refresh(self) -> None:
        """Reconnect the loaded servers whose entries have changed."""
        if not self._reload_if_changed():
            return
        outdated = []
        for name, connection in list(self._connections.items()):
            server = self.servers.get(name)
            if not (server and server.enabled):
                outdated.append(self._connections.pop(name))
            elif server.resolved() != connection.server.resolved():
                outdated.append(connection)
                self._connections[name] = Connection(name, server, self._notify_changed)
        await self._notify_changed()
        # In the background, so that a hanging server delays neither calls nor the next edit.
        if outdated:
            task = asyncio.create_task(self._replace_connections(outdated))
            self._background.add(task)
            task.add_done_callback(self._background.discard)

    def tools(self) -> dict[str, LoadedTool]:
        """Return the loaded servers' tools, by the names that the client sees."""
        taken: set[str] = set()
        loaded = {}
        for name in sorted(self._connections):
            for tool in self._connections[name].tools:
                loaded[reserve_tool_name(f"mcp__{name}__{tool.name}", taken)] = LoadedTool(
                    name, tool
                )
        return loaded

    def list_loaded_names(self) -> list[str]:
        """Return the names of the servers that are connected."""
        connections = self._connections.values()
        return sorted(
            connection.name for connection in connections if connection.state == "mounted"
        )

    def status(self, name: str) -> ServerStatus:
        if connection := self._connections.get(name):
            return ServerStatus(
                name, connection.state, self._get_server_tools(name), connection.error
            )
        is_disabled = name in self.servers and not self.servers[name].enabled
        return ServerStatus(name, "disabled" if is_disabled else "unloaded", {}, None)

    async def load(self, names: list[str]) -> None:
        """Connect the named servers that are enabled. Loaded ones refresh their tools."""
        server_list.require_known(names, self.servers)
        known = [self._connections[name] for name in names if name in self._connections]
        await asyncio.gather(*(connection.refresh_tools() for connection in known))
        enabled = [name for name in names if self.servers[name].enabled]
        await asyncio.gather(*map(self._ensure_connected, enabled))
        await self._notify_changed()

    async def unload(self, names: list[str]) -> None:
        """Disconnect the named servers, and wait until their processes have exited."""
        server_list.require_known(names, self.servers)
        leaving = [self._connections.pop(name) for name in set(names) & set(self._connections)]
        await asyncio.gather(*(connection.close() for connection in leaving))
        await self._notify_changed()

    async def call(
        self, name: str, tool: str, arguments: dict[str, Any], progress: ProgressFnT | None = None
    ) -> CallToolResult:
        """Call a tool by either of its names, loading or restarting its server if necessary."""
        await self.refresh()
        server_list.require_known([name], self.servers)
        if not self.servers[name].enabled:
            message = Message(
                "The server {name} is disabled. Ask the user to enable it.", name=name
            )
            raise SksError(message, "server_disabled")
        before = self._connections.get(name)
        connection = await self._ensure_connected(name)
        if connection is not before:
            await self._notify_changed()
        aliased = self._get_server_tools(name).get(tool)
        return await connection.call(aliased.name if aliased else tool, arguments, progress)

    async def close(self) -> None:
        if self._polling:
            self._polling.cancel()
        closing = [connection.close() for connection in self._connections.values()]
        self._connections = {}
        await asyncio.gather(*closing, *self._background)

    def _get_server_tools(self, name: str) -> dict[str, Tool]:
        return {
            alias: loaded.tool
            for alias, loaded in self.tools().items()
            if loaded.server_name == name
        }

    async def _ensure_connected(self, name: str) -> Connection:
        """Return a ready connection, replacing one that has failed."""
        connection = self._connections.get(name)
        if connection is None or connection.error:
            failed = connection
            connection = Connection(name, self.servers[name], self._notify_changed)
            self._connections[name] = connection
            if failed:
                await failed.close()
        await connection.wait_until_ready()
        return connection

    async def _replace_connections(self, outdated: list[Connection]) -> None:
        """Close the outdated connections, and announce each new one when it is ready."""

        async def announce_when_ready(connection: Connection) -> None:
            await connection.wait_until_ready()
            await self._notify_changed()

        waits = [connection.close() for connection in outdated]
        for connection in self._connections.values():
            if connection.state == "mounting":
                waits.append(announce_when_ready(connection))
        await asyncio.gather(*waits)

    def _reload_if_changed(self) -> bool:
        """Return whether the list of servers changed."""
        before = self.servers
        stamp = cache.file_stamp(server_list.server_list_path())
        if stamp != self._stamp:
            self._stamp = stamp
            try:
                self.servers = server_list.load_servers()
            except SksError as error:
                self._notify(Message("{error} The previous server list stays in use.", error=error))
        return self.servers != before

    async def _notify_changed(self) -> None:
        if self._changed:
            with suppress(Exception):  # the client may be gone
                await self._changed()
