"""One connection to one server."""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, CallToolResult, TextContent, Tool

from sks.base import places
from sks.base.errors import SksError
from sks.operations.gateway.server_list import Server

CONNECT_SECONDS = 20
CALL_SECONDS = 60
_MAX_TOOL_PAGES = 50
_MAX_ERROR = 1 << 16

# The SDK's client would log URLs and a server's raw output, secrets and all, to stderr.
for _logger in map(logging.getLogger, ("mcp.client", "mcp.shared", "client")):
    _logger.addHandler(logging.NullHandler())
    _logger.propagate = False


class Connection:
    """The connection lives in a task of its own, so that its failures reach nothing else."""

    def __init__(self, name: str, server: Server) -> None:
        self.name = name
        self.server = server
        self.tools: list[Tool] = []
        self.error: str | None = None
        self._client: Client | None = None
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._live())

    @property
    def state(self) -> str:
        return "error" if self.error else "mounted" if self._settled.is_set() else "mounting"

    async def ready(self) -> None:
        try:
            await asyncio.wait_for(self._settled.wait(), CONNECT_SECONDS)
        except TimeoutError:
            self.error = f"it did not answer within {CONNECT_SECONDS} s"
            await self.close()

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        await self.ready()
        if self.error or self._client is None:
            raise SksError(
                f"The server {self.name} failed: {self.error or 'it was unloaded'}.", "server_error"
            )
        asked = f"{tool} {arguments} {json.dumps(arguments, ensure_ascii=False)}"
        try:
            async with asyncio.timeout(CALL_SECONDS):
                result = await self._client.call_tool(tool, arguments)
            return self._scrubbed(result, asked) if result.is_error else result
        except TimeoutError:
            cause = f"it did not answer within {CALL_SECONDS} s"
        except Exception as error:  # whatever a server does, only this call fails
            cause = self._cause(error, asked)
            if not isinstance(error, MCPError) or error.code == CONNECTION_CLOSED:
                self.error = cause
                self._closing.set()
        raise SksError(f"{tool} on the server {self.name} failed: {cause}.", "server_error")

    async def close(self) -> None:
        """Returns once the child process, if any, is gone."""
        self._closing.set()
        if not self._settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self._settled.set()

    async def relist(self) -> None:
        """A server's tools can change while it runs."""
        if self._client:
            with suppress(Exception):  # its next call reports the failure
                self.tools = await asyncio.wait_for(_tools_of(self._client), CONNECT_SECONDS)

    async def _live(self) -> None:
        log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        try:
            if unset := self.server.unset_variables():
                raise SksError(f"the variable {unset[0]} is not set", "server_error")
            async with _connected(self.server.connection(), log) as client:
                self.tools = await _tools_of(client)
                self._client = client
                self._settled.set()
                await self._closing.wait()
        except Exception as error:
            log.seek(0)
            said = self.server.scrub(log.read(_MAX_ERROR)).strip().rpartition("\n")[2][:300]
            self.error = self.error or self._cause(error) + (f" (it said: {said})" if said else "")
        finally:
            log.close()
            self._client = None
            self._settled.set()

    def _scrubbed(self, failure: CallToolResult, asked: str) -> CallToolResult:
        """A tool's own report of an error, as text without secrets."""
        texts = [block.text for block in failure.content if isinstance(block, TextContent)]
        said = "\n".join(texts) or json.dumps(failure.structured_content)
        whole = failure.model_dump_json(include={"content", "structured_content"})
        scrubbed = self.server.scrub(said[:_MAX_ERROR], asked)
        if scrubbed == said and self.server.scrub(whole, asked) == whole:
            return failure
        return CallToolResult(content=[TextContent(text=scrubbed)], is_error=True)

    def _cause(self, error: BaseException, asked: str = "") -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, httpx2.LocalProtocolError):  # it would quote the header
            return "a header is not valid"
        said = str(error)[:_MAX_ERROR] or type(error).__name__
        return " ".join(self.server.scrub(said, asked).split())[:300].rstrip(".")


async def _tools_of(client: Client) -> list[Tool]:
    tools, cursor = [], None
    for _ in range(_MAX_TOOL_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _parameters(server: Server) -> StdioServerParameters:
    """How to start a server. Without a `cwd`, it starts in a private folder of sks's own.

    Programs such as `python -m` and `npx` look in the current folder first, which may be a clone.
    """
    folder, env = server.cwd, server.env
    if not folder:
        if os.path.dirname(server.command) and not os.path.isabs(server.command):
            raise SksError(
                "its command is a relative path. Make it absolute, or give it a cwd", "server_error"
            )
        folder = os.path.join(places.data_dir(), "servers")
        os.makedirs(folder, mode=0o700, exist_ok=True)
        os.chmod(folder, 0o700)
        absolute = filter(os.path.isabs, os.get_exec_path())
        env = {"PATH": os.pathsep.join(absolute)} | env
    return StdioServerParameters(command=server.command, args=server.args, env=env, cwd=folder)


@asynccontextmanager
async def _connected(server: Server, log: TextIO) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if server.command:
            transport = stdio_client(_parameters(server), log)
        else:
            timeout = httpx2.Timeout(CONNECT_SECONDS, read=None)
            http = await stack.enter_async_context(
                httpx2.AsyncClient(headers=server.headers, timeout=timeout)
            )
            transport = streamable_http_client(server.url, http_client=http)
        yield await stack.enter_async_context(
            Client(transport, validate_tool_results=False, cache=None)
        )


async def probe(servers: dict[str, Server]) -> list[dict[str, Any]]:
    """Connect to each server at once, and say what it offers or why it failed."""

    async def one(name: str) -> dict[str, Any]:
        link = Connection(name, servers[name])
        await link.ready()
        error = link.error
        await link.close()
        return {
            "name": name,
            "ok": not error,
            "tools": [it.name for it in link.tools],
            "error": error,
        }

    return await asyncio.gather(*map(one, servers))
