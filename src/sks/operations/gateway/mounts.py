"""The servers that one client has loaded, kept in step with `mcp.json`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from mcp.types import CallToolResult, Tool

from sks.base import cache
from sks.base.errors import SksError, UsageError
from sks.formats.tool_names import unique_name
from sks.operations.gateway import server_list
from sks.operations.gateway.connection import Connection
from sks.operations.gateway.server_list import Server

POLL_SECONDS = 0.5


class Mounts:
    """`changed` is awaited whenever the list of tools may be different."""

    def __init__(
        self,
        notify: Callable[[str], object],
        changed: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        self.servers: dict[str, Server] = {}
        self._notify = notify
        self.links: dict[str, Connection] = {}
        self._changed = changed
        self._stamp: int | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._background: set[asyncio.Task[None]] = set()
        self._reread()

    def watch(self) -> None:
        async def poll() -> None:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                await self.refresh()

        self._watcher = self._watcher or asyncio.create_task(poll())

    async def refresh(self) -> None:
        """Reconnect the loaded servers whose entries changed, and no others."""
        if not self._reread():
            return
        outdated = []
        for name, link in list(self.links.items()):
            server = self.servers.get(name)
            if not (server and server.enabled):
                outdated.append(self.links.pop(name))
            elif server.connection() != link.server.connection():
                outdated.append(link)
                self.links[name] = Connection(name, server)
        await self._announce()
        # In the background, so that a server that hangs holds up neither calls nor the next edit.
        if outdated:
            self._background.add(task := asyncio.create_task(self._settle(outdated)))
            task.add_done_callback(self._background.discard)

    def tools(self) -> dict[str, tuple[Connection, Tool]]:
        """By the name that each has for the client."""
        taken: set[str] = set()
        return {
            unique_name(f"mcp__{name}__{tool.name}", taken): (link, tool)
            for name, link in sorted(self.links.items())
            for tool in link.tools
        }

    async def session(self, action: str, names: list[str]) -> dict[str, Any]:
        """`load`, `unload` or `status`, answered in DSH's shape."""
        await self.refresh()
        if action != "status" and not names:
            raise UsageError(f"{action} needs servers. There are: {', '.join(self.servers)}.")
        server_list.require(names, self.servers)
        if action == "load":
            await asyncio.gather(
                *(self.links[name].relist() for name in names if name in self.links)
            )
            await asyncio.gather(
                *(self._load(name) for name in names if self.servers[name].enabled)
            )
        elif action == "unload":
            await asyncio.gather(
                *(self.links.pop(it).close() for it in set(names) if it in self.links)
            )
        if action != "status":
            await self._announce()
        results = [self._describe(name, brief=action == "status") for name in names or self.servers]
        loaded = sorted(name for name, link in self.links.items() if link.state == "mounted")
        return {"action": action, "results": results, "loaded": loaded}

    async def call(self, name: str, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """Loads the server if it is not loaded, or has died."""
        await self.refresh()
        server_list.require([name], self.servers)
        if not self.servers[name].enabled:
            raise SksError(
                f"The server {name} is disabled. Ask the user to enable it.", "server_disabled"
            )
        before = self.links.get(name)
        if (link := await self._load(name)) is not before:
            await self._announce()
        aliases = {alias: it.name for alias, (owner, it) in self.tools().items() if owner is link}
        return await link.call(aliases.get(tool, tool), arguments)

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        links, self.links = list(self.links.values()), {}
        await asyncio.gather(*(link.close() for link in links), *self._background)

    async def _load(self, name: str) -> Connection:
        old = link = self.links.get(name)
        if link is None or link.error:
            link = self.links[name] = Connection(name, self.servers[name])
            if old:
                await old.close()
        await link.ready()
        return link

    async def _settle(self, outdated: list[Connection]) -> None:
        async def announce_when_ready(link: Connection) -> None:
            await link.ready()
            await self._announce()

        starting = [link for link in self.links.values() if link.state == "mounting"]
        await asyncio.gather(
            *(link.close() for link in outdated), *map(announce_when_ready, starting)
        )

    def _describe(self, name: str, brief: bool) -> dict[str, Any]:
        link, server = self.links.get(name), self.servers.get(name)
        state = link.state if link else "unloaded" if not server or server.enabled else "disabled"
        tools = [
            {
                "name": alias,
                "description": tool.description or "",
                "input_schema": tool.input_schema,
            }
            for alias, (owner, tool) in self.tools().items()
            if owner is link
        ]
        found = {"name": name, "state": state, "tools": len(tools) if brief else tools}
        return found | ({"error": link.error} if link and link.error else {})

    def _reread(self) -> bool:
        """Whether the list is different now."""
        stamp, before = cache.stamp(server_list.path()), self.servers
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
