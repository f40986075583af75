"""`sks servers test`: connects to servers to check that they work."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from sks.base.message import Message
from sks.servers import server_list
from sks.servers.connection import Connection
from sks.servers.server import Server


class ServerTestResult(NamedTuple):
    name: str
    ok: bool
    tools: list[str]
    error: str | None


async def probe_servers(names: Sequence[str] = ()) -> list[ServerTestResult]:
    """Connect concurrently to the named servers, or to all enabled ones."""
    servers = server_list.load_servers()
    server_list.require_known(names, servers)
    if names:
        chosen = [name for name in servers if name in names]
    else:
        chosen = [name for name, server in servers.items() if server.enabled]
    return await asyncio.gather(*(_probe_server(name, servers[name]) for name in chosen))


async def _probe_server(name: str, server: Server) -> ServerTestResult:
    connection = Connection(name, server)
    try:
        await connection.wait_until_ready()
        tools = [tool.name for tool in connection.tools]
        error = connection.error
        if connection.last_stderr_line:
            error = Message(
                "{error} (its last output: {line})", error=error, line=connection.last_stderr_line
            )
        return ServerTestResult(name, not connection.error, tools, error)
    finally:
        await connection.close()
