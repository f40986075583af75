"""Gives each client its own gateway to the user's servers, for as long as it is connected."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from sks.base.message import Message
from sks.servers.gateway_tools import Gateway
from sks.servers.loaded_servers import LoadedServers

Context = ServerRequestContext[Any, Any]


class Gateways:
    """Unless the server is `shared`, there is only one client."""

    def __init__(self, shared: bool, notify: Callable[[Message], object]) -> None:
        self.bus = InMemorySubscriptionBus()
        """Notifies clients on the newer protocol that the tools have changed."""
        self._shared = shared
        self._notify = notify
        self._by_client: dict[object, Gateway] = {}

    @asynccontextmanager
    async def open_for_request(self, context: Context) -> AsyncIterator[Gateway]:
        """Yield the client's gateway. A stateless client gets a new one for each request."""
        if self._shared and _uses_newer_protocol(context):
            loaded_servers = LoadedServers(self._notify)
            try:
                yield Gateway(loaded_servers)
            finally:
                await asyncio.shield(loaded_servers.close())
        else:
            yield self._get_or_create_gateway(context)

    async def close(self) -> None:
        await asyncio.gather(
            *(gateway.loaded_servers.close() for gateway in self._by_client.values())
        )

    def _get_or_create_gateway(self, context: Context) -> Gateway:
        # The SDK has no public way from a request to its connection.
        connection = context.session._connection
        client = connection if self._shared else None

        async def announce_change() -> None:
            if _uses_newer_protocol(context):
                await self.bus.publish(ToolsListChanged())
            else:
                await connection.notify("notifications/tools/list_changed", None)

        if client not in self._by_client:
            loaded_servers = LoadedServers(self._notify, announce_change)
            loaded_servers.start_watching_server_list()
            self._by_client[client] = Gateway(loaded_servers)
            if self._shared:
                connection.exit_stack.push_async_callback(self._close_client_gateway, client)
        return self._by_client[client]

    async def _close_client_gateway(self, client: object) -> None:
        await self._by_client.pop(client).loaded_servers.close()


def _uses_newer_protocol(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS
