"""Opens an MCP client over stdio, streamable HTTP or SSE."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.session import MessageHandlerFnT
from mcp.client.sse import sse_client
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client

from sks.base import app_paths, programs
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.network import validate_proxy_variables
from sks.servers.server import Server

_SECOND_TRY_SECONDS = 5
_AUTH_ERRORS = {401, 403}
_SSE_SILENCE_SECONDS = 7 * 24 * 3600

# The SDK's client would log URLs and a server's raw output, secrets and all, to stderr.
for _logger in map(logging.getLogger, ("mcp.client", "mcp.shared", "client")):
    _logger.addHandler(logging.NullHandler())
    _logger.propagate = False


@asynccontextmanager
async def connect(
    server: Server, log: TextIO, seconds: float, on_message: MessageHandlerFnT
) -> AsyncIterator[Client]:
    """Yield a connected client. `log` receives a command's stderr, and `seconds` is the timeout."""
    if unset := server.list_unset_variables():
        raise SksError(Message("the variable {name} is not set", name=unset[0]), "server_error")
    filled = server.resolved()
    new_client = partial(
        Client, validate_tool_results=False, cache=None, message_handler=on_message
    )
    async with AsyncExitStack() as stack:
        if filled.command:
            client = new_client(stdio_client(_build_stdio_parameters(filled), log))
            yield await stack.enter_async_context(client)
            return
        statuses: set[int] = set()

        async def note_status(response: httpx2.Response) -> None:
            statuses.add(response.status_code)

        validate_proxy_variables()
        http = httpx2.AsyncClient(
            headers=filled.headers,
            timeout=httpx2.Timeout(seconds, read=None),
            event_hooks={"response": [note_status]},
        )
        await stack.enter_async_context(http)
        events = sse_client(filled.url, filled.headers, seconds, _SSE_SILENCE_SECONDS)
        clients = [
            new_client(streamable_http_client(filled.url, http_client=http)),
            new_client(events, mode="legacy"),
        ]
        if filled.type == "sse":
            clients.reverse()
        try:
            connected = await _connect_by_http_or_sse(stack, *clients)
        except Exception:
            # The SDK's own message leaves the status out.
            if auth_errors := statuses & _AUTH_ERRORS:
                message = Message(
                    "it refused the credentials (HTTP {status}); check its headers",
                    status=min(auth_errors),
                )
                raise SksError(message, "server_error") from None
            if 404 in statuses:
                message = Message("there is no server at that URL (HTTP 404)")
                raise SksError(message, "server_error") from None
            raise
        yield connected


async def _connect_by_http_or_sse(stack: AsyncExitStack, likely: Client, other: Client) -> Client:
    """Try both transports, because many entries don't say which one their URL uses."""
    try:
        return await stack.enter_async_context(likely)
    except Exception:
        with suppress(Exception):  # the first failure is the one to report
            async with asyncio.timeout(_SECOND_TRY_SECONDS):
                return await stack.enter_async_context(other)
        raise


def _build_stdio_parameters(server: Server) -> StdioServerParameters:
    """Without a `cwd`, a server starts in a private folder of sks's.

    Programs such as `python -m` and `npx` look in the working folder first, which may be a clone.
    """
    folder, env = server.cwd, server.env
    if folder and not os.path.isdir(folder):
        raise SksError(Message("its working folder was not found"), "server_error")
    if not folder:
        folder = _ensure_private_folder()
        env = {"PATH": os.pathsep.join(programs.search_path())} | env
    env = get_default_environment() | env
    (command, *args), env = programs.resolve_command([server.command, *server.args], env, folder)
    return StdioServerParameters(command=command, args=args, env=env, cwd=folder)


def _ensure_private_folder() -> str:
    folder = os.path.join(app_paths.data_dir(), "servers")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    os.chmod(folder, 0o700)
    return folder
