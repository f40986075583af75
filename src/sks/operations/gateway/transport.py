"""Opens an MCP client to a server: by starting its command, or over streamable HTTP."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from sks.base import places
from sks.base.errors import SksError
from sks.operations.gateway.server import Server

# The SDK's client would log URLs and a server's raw output, secrets and all, to stderr.
for _logger in map(logging.getLogger, ("mcp.client", "mcp.shared", "client")):
    _logger.addHandler(logging.NullHandler())
    _logger.propagate = False


@asynccontextmanager
async def client_of(server: Server, log: TextIO, seconds: float) -> AsyncIterator[Client]:
    """Yield a connected client. `log` takes a command's stderr, and `seconds` bounds a connect."""
    if unset := server.unset_variables():
        raise SksError(f"the variable {unset[0]} is not set", "server_error")
    filled = server.filled_in()
    async with AsyncExitStack() as stack:
        if filled.command:
            transport = stdio_client(_parameters(filled), log)
        else:
            timeout = httpx2.Timeout(seconds, read=None)
            http = httpx2.AsyncClient(headers=filled.headers, timeout=timeout)
            await stack.enter_async_context(http)
            transport = streamable_http_client(filled.url, http_client=http)
        client = Client(transport, validate_tool_results=False, cache=None)
        yield await stack.enter_async_context(client)


def _parameters(server: Server) -> StdioServerParameters:
    """Return how to start a server. Without a `cwd`, it starts in a private folder of sks's own.

    Programs such as `python -m` and `npx` look in the current folder first, which may be a clone.
    """
    folder, env = server.cwd, server.env
    if not folder:
        if os.path.dirname(server.command) and not os.path.isabs(server.command):
            cause = "its command is a relative path. Make it absolute, or give it a cwd"
            raise SksError(cause, "server_error")
        folder = _private_folder()
        absolute = filter(os.path.isabs, os.get_exec_path())
        env = {"PATH": os.pathsep.join(absolute)} | env
    return StdioServerParameters(command=server.command, args=server.args, env=env, cwd=folder)


def _private_folder() -> str:
    folder = os.path.join(places.data_dir(), "servers")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    os.chmod(folder, 0o700)
    return folder
