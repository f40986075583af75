"""The servers that one client has loaded, kept in step with `mcp.json`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from mcp.shared.dispatcher import ProgressFnT
from mcp.types import CallToolResult, Tool

from sks.base import cache
from sks.base.errors import SksError
from sks.formats.tools import unique_name
from sks.servers import server_list
from sks.servers.connection import Connection
from sks.servers.server import Server

POLL_SECONDS = 0.5


class MountedTool(NamedTuple):
    """A tool of a loaded server."""

    server_name: str
    tool: Tool


class MountStatus(NamedTuple):
    """Where one server stands for this client."""

    name: str
    state: str
    tools: dict[str, Tool]
    """Its tools, by the name that each has for the client."""
    error: str | None


class Mounts:
    """One client's connections. `changed` is awaited whenever its tools may be different."""

    def __init__(
        self,
        notify: Callable[[str], object],
        changed: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        self.servers: dict[str, Server] = {}
        self._connections: dict[str, Connection] = {}
        self._notify = notify
        self._changed = changed
        self._stamp: int | None = None
        self._polling: asyncio.Task[None] | None = None
        self._background: set[asyncio.Task[None]] = set()
        self._reread()

    def watch(self) -> None:
        """Follow edits to the list from now on, without waiting for a request."""

        async def poll() -> None:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                await self.refresh()

        if self._polling is None:
            self._polling = asyncio.create_task(poll())

    async def refresh(self) -> None:
        """Reconnect the loaded servers whose entries changed, and no others."""
        if not self._reread():
            return
        outdated = []
        for name, connection in list(self._connections.items()):
            server = self.servers.get(name)
            if not (server and server.enabled):
                outdated.append(self._connections.pop(name))
            elif server.filled_in() != connection.server.filled_in():
                outdated.append(connection)
                self._connections[name] = Connection(name, server, self._announce)
        await self._announce()
        # In the background, so that a server that hangs holds up neither calls nor the next edit.
        if outdated:
            task = asyncio.create_task(self._settle(outdated))
            self._background.add(task)
            task.add_done_callback(self._background.discard)

    def tools(self) -> dict[str, MountedTool]:
        """Return the loaded servers' tools, by the name that each has for the client."""
        taken: set[str] = set()
        mounted = {}
        for name in sorted(self._connections):
            for tool in self._connections[name].tools:
                mounted[unique_name(f"mcp__{name}__{tool.name}", taken)] = MountedTool(name, tool)
        return mounted

    def loaded(self) -> list[str]:
        """Return the names of the servers that are connected."""
        connections = self._connections.values()
        return sorted(
            connection.name for connection in connections if connection.state == "mounted"
        )

    def status(self, name: str) -> MountStatus:
        if connection := self._connections.get(name):
            return MountStatus(name, connection.state, self._tools_of(name), connection.error)
        is_disabled = name in self.servers and not self.servers[name].enabled
        return MountStatus(name, "disabled" if is_disabled else "unloaded", {}, None)

    async def load(self, names: list[str]) -> None:
        """Connect the named servers that are enabled. Loaded ones list their tools again."""
        server_list.require(names, self.servers)
        known = [self._connections[name] for name in names if name in self._connections]
        await asyncio.gather(*(connection.relist() for connection in known))
        enabled = [name for name in names if self.servers[name].enabled]
        await asyncio.gather(*map(self._connected, enabled))
        await self._announce()

    async def unload(self, names: list[str]) -> None:
        """Disconnect the named servers, and wait until their processes are gone."""
        server_list.require(names, self.servers)
        leaving = [self._connections.pop(name) for name in set(names) & set(self._connections)]
        await asyncio.gather(*(connection.close() for connection in leaving))
        await self._announce()

    async def call(
        self, name: str, tool: str, arguments: dict[str, Any], progress: ProgressFnT | None = None
    ) -> CallToolResult:
        """Call a tool by either of its names. A server that is not loaded, or died, is loaded."""
        await self.refresh()
        server_list.require([name], self.servers)
        if not self.servers[name].enabled:
            message = f"The server {name} is disabled. Ask the user to enable it."
            raise SksError(message, "server_disabled")
        before = self._connections.get(name)
        connection = await self._connected(name)
        if connection is not before:
            await self._announce()
        aliased = self._tools_of(name).get(tool)
        return await connection.call(aliased.name if aliased else tool, arguments, progress)

    async def close(self) -> None:
        if self._polling:
            self._polling.cancel()
        closing = [connection.close() for connection in self._connections.values()]
        self._connections = {}
        await asyncio.gather(*closing, *self._background)

    def _tools_of(self, name: str) -> dict[str, Tool]:
        return {
            alias: mounted.tool
            for alias, mounted in self.tools().items()
            if mounted.server_name == name
        }

    async def _connected(self, name: str) -> Connection:
        """Return the server's connection once it is ready, or a new one if it had failed."""
        connection = self._connections.get(name)
        if connection is None or connection.error:
            failed = connection
            connection = Connection(name, self.servers[name], self._announce)
            self._connections[name] = connection
            if failed:
                await failed.close()
        await connection.ready()
        return connection

    async def _settle(self, outdated: list[Connection]) -> None:
        """Close the outdated connections, and announce each new one when it is ready."""

        async def announce_when_ready(connection: Connection) -> None:
            await connection.ready()
            await self._announce()

        waits = [connection.close() for connection in outdated]
        for connection in self._connections.values():
            if connection.state == "mounting":
                waits.append(announce_when_ready(connection))
        await asyncio.gather(*waits)

    def _reread(self) -> bool:
        """Read the list again if its file has changed, and tell whether it is different now."""
        before = self.servers
        stamp = cache.stamp(server_list.path())
        if stamp != self._stamp:
            self._stamp = stamp
            try:
                self.servers = server_list.load()
            except SksError as error:
                self._notify(f"{error} The servers stay as they were.")
        return self.servers != before

    async def _announce(self) -> None:
        if self._changed:
            with suppress(Exception):  # the client may be gone
                await self._changed()
