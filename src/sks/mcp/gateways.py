"""Gives each client a gateway of its own to the user's servers, for as long as it is connected."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from sks.servers.mounts import Mounts
from sks.servers.tools import Gateway

Context = ServerRequestContext[Any, Any]


class Gateways:
    """The gateways of all clients. Unless the server is `shared`, there is just one client."""

    def __init__(self, shared: bool, notify: Callable[[str], object]) -> None:
        self.bus = InMemorySubscriptionBus()
        """Tells clients of the modern protocol that the tools have changed."""
        self._shared = shared
        self._notify = notify
        self._by_client: dict[object, Gateway] = {}

    @asynccontextmanager
    async def for_request(self, context: Context) -> AsyncIterator[Gateway]:
        """Yield the client's gateway. One with no lasting connection gets one for this request."""
        if self._shared and _is_modern(context):
            mounts = Mounts(self._notify)
            try:
                yield Gateway(mounts)
            finally:
                await asyncio.shield(mounts.close())
        else:
            yield self._lasting(context)

    async def close(self) -> None:
        await asyncio.gather(*(gateway.mounts.close() for gateway in self._by_client.values()))

    def _lasting(self, context: Context) -> Gateway:
        # The SDK has no public way from a request to its connection.
        connection = context.session._connection
        client = connection if self._shared else None

        async def announce_change() -> None:
            if _is_modern(context):
                await self.bus.publish(ToolsListChanged())
            else:
                await connection.notify("notifications/tools/list_changed", None)

        if client not in self._by_client:
            mounts = Mounts(self._notify, announce_change)
            mounts.watch()
            self._by_client[client] = Gateway(mounts)
            if self._shared:
                connection.exit_stack.push_async_callback(self._forget, client)
        return self._by_client[client]

    async def _forget(self, client: object) -> None:
        await self._by_client.pop(client).mounts.close()


def _is_modern(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS
