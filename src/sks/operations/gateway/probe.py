"""Tests the user's servers by connecting to them."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from sks.operations.gateway import server_list
from sks.operations.gateway.connection import Connection
from sks.operations.gateway.server import Server


class Probed(NamedTuple):
    """What a server offers, or why it failed."""

    name: str
    ok: bool
    tools: list[str]
    error: str | None


async def probe(names: Sequence[str] = ()) -> list[Probed]:
    """Connect to the named servers all at once or, without names, to every enabled one."""
    servers = server_list.load()
    server_list.require(names, servers)
    if names:
        chosen = [name for name in servers if name in names]
    else:
        chosen = [name for name, server in servers.items() if server.enabled]
    return await asyncio.gather(*(_probe_one(name, servers[name]) for name in chosen))


async def _probe_one(name: str, server: Server) -> Probed:
    connection = Connection(name, server)
    try:
        await connection.ready()
        tools = [tool.name for tool in connection.tools]
        return Probed(name, not connection.error, tools, connection.error)
    finally:
        await connection.close()
