"""One connection to one server."""

import asyncio
import json
import tempfile
from contextlib import suppress
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError
from mcp.types import CONNECTION_CLOSED, CallToolResult, TextContent, Tool

from sks.base.errors import SksError
from sks.operations.gateway import transport
from sks.operations.gateway.server import Server

CONNECT_SECONDS = 20
CALL_SECONDS = 60
_MAX_TOOL_PAGES = 50
_MAX_ERROR = 1 << 16
_MAX_SHOWN_ERROR = 300


class Connection:
    """A connection that lives in a task of its own, so that its failures reach nothing else."""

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
        if self.error:
            return "error"
        return "mounted" if self._settled.is_set() else "mounting"

    async def ready(self) -> None:
        """Wait until it has connected or failed."""
        try:
            await asyncio.wait_for(self._settled.wait(), CONNECT_SECONDS)
        except TimeoutError:
            self.error = f"it did not answer within {CONNECT_SECONDS} s"
            await self.close()

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """Call a tool by the server's own name for it."""
        await self.ready()
        if self.error or self._client is None:
            cause = self.error or "it was unloaded"
            raise SksError(f"The server {self.name} failed: {cause}.", "server_error")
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
        """Disconnect, and wait until the child process, if any, is gone."""
        self._closing.set()
        if not self._settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self._settled.set()

    async def relist(self) -> None:
        """List the server's tools again, as they can change while it runs."""
        if self._client:
            with suppress(Exception):  # its next call reports the failure
                self.tools = await asyncio.wait_for(_tools_of(self._client), CONNECT_SECONDS)

    async def _live(self) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with transport.client_of(self.server, log, CONNECT_SECONDS) as client:
                    self.tools = await _tools_of(client)
                    self._client = client
                    self._settled.set()
                    await self._closing.wait()
            except Exception as error:
                self.error = self.error or self._cause_with_last_words(error, log)
            finally:
                self._client = None
                self._settled.set()

    def _scrubbed(self, failure: CallToolResult, asked: str) -> CallToolResult:
        """Return a tool's own report of an error, reduced to masked text if it holds a secret."""
        texts = [block.text for block in failure.content if isinstance(block, TextContent)]
        said = "\n".join(texts) or json.dumps(failure.structured_content)
        whole = failure.model_dump_json(include={"content", "structured_content"})
        scrubbed = self.server.scrub(said[:_MAX_ERROR], asked)
        if scrubbed == said and self.server.scrub(whole, asked) == whole:
            return failure
        return CallToolResult(content=[TextContent(text=scrubbed)], is_error=True)

    def _cause_with_last_words(self, error: Exception, log: TextIO) -> str:
        """Return the error's cause, with the last line that the server wrote to stderr."""
        log.seek(0)
        lines = self.server.scrub(log.read(_MAX_ERROR)).strip().split("\n")
        last_words = lines[-1][:_MAX_SHOWN_ERROR]
        cause = self._cause(error)
        return f"{cause} (it said: {last_words})" if last_words else cause

    def _cause(self, error: BaseException, asked: str = "") -> str:
        """Return what went wrong, on one short line and without secrets."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, httpx2.LocalProtocolError):  # it would quote the header
            return "a header is not valid"
        said = str(error)[:_MAX_ERROR] or type(error).__name__
        line = " ".join(self.server.scrub(said, asked).split())
        return line[:_MAX_SHOWN_ERROR].rstrip(".")


async def _tools_of(client: Client) -> list[Tool]:
    tools = []
    cursor = None
    for _ in range(_MAX_TOOL_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        cursor = page.next_cursor
        if not cursor:
            break
    return tools
