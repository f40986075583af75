"""One connection to one server."""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

import httpx2
from mcp import Client, MCPError
from mcp.shared.dispatcher import ProgressFnT
from mcp.types import (
    CONNECTION_CLOSED,
    CallToolResult,
    TextContent,
    Tool,
    ToolListChangedNotification,
)
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from sks.base.errors import SksError
from sks.servers import server_list, transport
from sks.servers.server import Server

CONNECT_SECONDS = 20
CALL_SECONDS = 60
_MAX_TOOL_PAGES = 1000
_RELIST_PAUSE_SECONDS = 0.2
_LISTEN_PAUSE_SECONDS = 5
_MAX_ERROR = 1 << 16
_MAX_SHOWN_ERROR = 300


class Connection:
    """A connection that lives in a task of its own, so that its failures reach nothing else."""

    def __init__(
        self, name: str, server: Server, changed: Callable[[], Awaitable[object]] | None = None
    ) -> None:
        """`changed` is awaited when the server has changed its own list of tools."""
        self.name = name
        self.server = server
        self.tools: list[Tool] = []
        self.error: str | None = None
        self.last_stderr_line = ""
        """Of a server that failed to start. It is for `servers test`, and never for a model."""
        self._changed = changed
        self._started = server
        """The server as it was started, with the secrets of its `envFile`."""
        self._start_seconds = server.start_seconds() or CONNECT_SECONDS
        self._client: Client | None = None
        self._outdated = asyncio.Event()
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
            await asyncio.wait_for(self._settled.wait(), self._start_seconds)
        except TimeoutError:
            self.error = f"it did not answer within {self._start_seconds:g} s"
            await self.close()

    async def call(
        self, tool: str, arguments: dict[str, Any], report: ProgressFnT | None = None
    ) -> CallToolResult:
        """Call a tool by the server's own name for it. Each report of progress renews its time."""
        await self.ready()
        if self.error or self._client is None:
            cause = self.error or "it was unloaded"
            raise SksError(f"The server {self.name} failed: {cause}.", "server_error")
        if not self.server.offers(tool):
            raise SksError(f"The user has switched {tool} off on {self.name}.", "unknown_tool")
        asked = f"{tool} {arguments} {json.dumps(arguments, ensure_ascii=False)}"
        seconds = self.server.call_seconds() or CALL_SECONDS
        deadline = asyncio.timeout(seconds)

        async def relay(progress: float, total: float | None, message: str | None) -> None:
            with suppress(RuntimeError):  # the call is over
                deadline.reschedule(asyncio.get_running_loop().time() + seconds)
            if report:
                shown = message and self._started.scrub(message[:_MAX_ERROR], asked)
                await report(progress, total, shown)

        try:
            async with deadline:
                result = await self._client.call_tool(tool, arguments, progress_callback=relay)
            return self._scrubbed(result, asked) if result.is_error else result
        except TimeoutError:
            cause = f"it did not answer within {seconds:g} s. Its entry's timeout sets that"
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
                # Not `wait_for`, which in Python 3.11 loses a cancellation that meets a failure.
                async with asyncio.timeout(CONNECT_SECONDS):
                    self.tools = await self._offered(self._client)

    async def _live(self) -> None:
        if flaw := self.server.flaw():
            self.error = flaw
            self._settled.set()
            return
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                self._started = self.server.with_env_file_read()
                async with transport.client_of(
                    self._started, log, self._start_seconds, self._on_message
                ) as client:
                    self.tools = await self._offered(client)
                    self._client = client
                    self._settled.set()
                    await self._follow_until_closed(client)
            except Exception as error:
                self.error = self.error or self._cause(error)
                self.last_stderr_line = self._last_line_of(log)
            finally:
                self._client = None
                self._settled.set()

    async def _offered(self, client: Client) -> list[Tool]:
        return [tool for tool in await _tools_of(client) if self.server.offers(tool.name)]

    async def _follow_until_closed(self, client: Client) -> None:
        """Keep `tools` in step with the server's own list."""
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._follow()), group.create_task(self._listen(client))]
            await self._closing.wait()
            for task in tasks:
                task.cancel()

    async def _follow(self) -> None:
        while not self._closing.is_set():
            await self._outdated.wait()
            self._outdated.clear()
            before = self.tools
            await self.relist()
            if self._changed and self.tools != before:
                await self._changed()
            await asyncio.sleep(_RELIST_PAUSE_SECONDS)

    async def _listen(self, client: Client) -> None:
        """Subscribe to changes, since a server of the modern protocol sends none unasked."""
        tools = client.server_capabilities.tools
        if not (
            client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed
        ):
            return
        while not self._closing.is_set():
            with suppress(Exception):  # the stream was lost, and is opened again
                async with client.listen(tools_list_changed=True) as events:
                    self._outdated.set()  # it may have changed while nothing listened
                    async for _ in events:
                        self._outdated.set()
            await asyncio.sleep(_LISTEN_PAUSE_SECONDS)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._outdated.set()

    def _scrubbed(self, failure: CallToolResult, asked: str) -> CallToolResult:
        """Return a tool's own report of an error, reduced to masked text if it holds a secret."""
        texts = [block.text for block in failure.content if isinstance(block, TextContent)]
        said = "\n".join(texts) or json.dumps(failure.structured_content)
        whole = failure.model_dump_json(include={"content", "structured_content"})
        scrubbed = self._started.scrub(said[:_MAX_ERROR], asked)
        if scrubbed == said and self._started.scrub(whole, asked) == whole:
            return failure
        return CallToolResult(content=[TextContent(text=scrubbed)], is_error=True)

    def _last_line_of(self, log: TextIO) -> str:
        log.seek(0)
        lines = self._started.scrub(log.read(_MAX_ERROR)).strip().split("\n")
        return lines[-1][:_MAX_SHOWN_ERROR]

    def _cause(self, error: BaseException, asked: str = "") -> str:
        """Return what went wrong, on one short line and without secrets."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, httpx2.LocalProtocolError):  # it would quote the header
            return "a header is not valid"
        if isinstance(error, FileNotFoundError):
            return f"{self.server.shown_target()}, or the folder to start it in, was not found"
        said = str(error)[:_MAX_ERROR] or type(error).__name__
        line = self._started.scrub(said, asked).partition("\n")[0]  # the rest quotes raw output
        return line[:_MAX_SHOWN_ERROR].rstrip(".")


async def _tools_of(client: Client) -> list[Tool]:
    """Return the tools of all pages.

    An empty cursor is a cursor, but some servers end their list with one. These refuse it, or
    start over.
    """
    tools: dict[str, Tool] = {}
    followed: set[str | None] = set()
    cursor = None
    for _ in range(_MAX_TOOL_PAGES):
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor == "" and error.code != CONNECTION_CLOSED:
                return list(tools.values())
            raise
        followed.add(cursor)
        has_news = any(tool.name not in tools for tool in page.tools)
        tools |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor
        if cursor is None or (cursor in followed and not has_news):
            return list(tools.values())
    raise SksError(f"its list of tools has more than {_MAX_TOOL_PAGES} pages", "server_error")


# Tests the user's servers by connecting to them.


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
        error = connection.error
        if connection.last_stderr_line:
            error = f"{error} (it said: {connection.last_stderr_line})"
        return Probed(name, not connection.error, tools, error)
    finally:
        await connection.close()
