"""A connection to one MCP server."""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TextIO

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
from sks.base.message import Message, clean_values
from sks.servers import transport
from sks.servers.server import Server

CONNECT_SECONDS = 20
CALL_SECONDS = 60
_MAX_TOOL_PAGES = 1000
_RELIST_PAUSE_SECONDS = 0.2
_LISTEN_PAUSE_SECONDS = 5
_MAX_ERROR = 1 << 16
_MAX_SHOWN_ERROR = 300


class Connection:
    """A connection that runs in its own task, so that its failures affect nothing else."""

    def __init__(
        self, name: str, server: Server, changed: Callable[[], Awaitable[object]] | None = None
    ) -> None:
        """`changed` is awaited when the server changes its list of tools."""
        self.name = name
        self.server = server
        self.tools: list[Tool] = []
        self.error: str | None = None
        self.last_stderr_line = ""
        """From a server that failed to start.

        `servers test` shows it, but a model never gets it.
        """
        self._changed = changed
        self._started = server
        """The server as it was started, including the secrets from its `envFile`."""
        self._start_seconds = server.start_seconds() or CONNECT_SECONDS
        self._client: Client | None = None
        self._outdated = asyncio.Event()
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._connect_until_closed())

    @property
    def state(self) -> str:
        if self.error:
            return "error"
        return "mounted" if self._settled.is_set() else "mounting"

    async def wait_until_ready(self) -> None:
        """Wait until it has connected or failed."""
        try:
            await asyncio.wait_for(self._settled.wait(), self._start_seconds)
        except TimeoutError:
            self.error = Message(
                "it did not answer within {seconds:g} s", seconds=self._start_seconds
            )
            await self.close()

    async def call(
        self, tool: str, arguments: dict[str, Any], report: ProgressFnT | None = None
    ) -> CallToolResult:
        """Call a tool by the server's name for it. Each progress report resets the timeout."""
        await self.wait_until_ready()
        if self.error or self._client is None:
            cause = self.error or Message("it was unloaded")
            raise SksError(
                Message("The server {name} failed: {cause}.", name=self.name, cause=cause),
                "server_error",
            )
        if not self.server.allows_tool(tool):
            raise SksError(
                Message("The user has disabled {tool} on {name}.", tool=tool, name=self.name),
                "unknown_tool",
            )
        request_text = f"{tool} {arguments} {json.dumps(arguments, ensure_ascii=False)}"
        seconds = self.server.call_seconds() or CALL_SECONDS
        deadline = asyncio.timeout(seconds)

        async def relay(progress: float, total: float | None, message: str | None) -> None:
            with suppress(RuntimeError):  # the call is over
                deadline.reschedule(asyncio.get_running_loop().time() + seconds)
            if report:
                shown = message and self._started.redact(message[:_MAX_ERROR], request_text)
                await report(progress, total, shown)

        try:
            async with deadline:
                result = await self._client.call_tool(tool, arguments, progress_callback=relay)
            return self._redact_error(result, request_text) if result.is_error else result
        except TimeoutError:
            cause = Message(
                "it did not answer within {seconds:g} s. To allow longer, set timeout in its entry",
                seconds=seconds,
            )
        except Exception as error:  # whatever a server does, only this call fails
            cause = self._describe_error(error, request_text)
            if not isinstance(error, MCPError) or error.code == CONNECTION_CLOSED:
                self.error = cause
                self._closing.set()
        raise SksError(
            Message(
                "{tool} on the server {name} failed: {cause}.",
                tool=tool,
                name=self.name,
                cause=cause,
            ),
            "server_error",
        )

    async def close(self) -> None:
        """Disconnect, and wait until any child process has exited."""
        self._closing.set()
        if not self._settled.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self._settled.set()

    async def refresh_tools(self) -> None:
        if self._client:
            with suppress(Exception):  # its next call reports the failure
                # Not `wait_for`, which in Python 3.11 can lose a cancellation during a failure.
                async with asyncio.timeout(CONNECT_SECONDS):
                    self.tools = await self._list_allowed_tools(self._client)

    async def _connect_until_closed(self) -> None:
        if problem := self.server.find_problem():
            self.error = problem
            self._settled.set()
            return
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                self._started = self.server.with_env_file()
                async with transport.connect(
                    self._started, log, self._start_seconds, self._on_message
                ) as client:
                    self.tools = await self._list_allowed_tools(client)
                    self._client = client
                    self._settled.set()
                    await self._watch_tools_until_closed(client)
            except Exception as error:
                self.error = self.error or self._describe_error(error)
                self.last_stderr_line = self._read_last_stderr_line(log)
            finally:
                self._client = None
                self._settled.set()

    async def _list_allowed_tools(self, client: Client) -> list[Tool]:
        return [
            tool for tool in await _list_all_tools(client) if self.server.allows_tool(tool.name)
        ]

    async def _watch_tools_until_closed(self, client: Client) -> None:
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(self._refresh_when_outdated()),
                group.create_task(self._listen_for_tool_changes(client)),
            ]
            await self._closing.wait()
            for task in tasks:
                task.cancel()

    async def _refresh_when_outdated(self) -> None:
        while not self._closing.is_set():
            await self._outdated.wait()
            self._outdated.clear()
            before = self.tools
            await self.refresh_tools()
            if self._changed and self.tools != before:
                await self._changed()
            await asyncio.sleep(_RELIST_PAUSE_SECONDS)

    async def _listen_for_tool_changes(self, client: Client) -> None:
        """Subscribe to changes, which servers on the newer protocol send only on request."""
        tools = client.server_capabilities.tools
        if not (
            client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed
        ):
            return
        while not self._closing.is_set():
            with suppress(Exception):  # the stream was lost, so reopen it
                async with client.listen(tools_list_changed=True) as events:
                    self._outdated.set()  # it may have changed while nothing listened
                    async for _ in events:
                        self._outdated.set()
            await asyncio.sleep(_LISTEN_PAUSE_SECONDS)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._outdated.set()

    def _redact_error(self, failure: CallToolResult, request_text: str) -> CallToolResult:
        """If a tool's error contains a secret, reduce it to masked text."""
        texts = [block.text for block in failure.content if isinstance(block, TextContent)]
        text = "\n".join(texts) or json.dumps(failure.structured_content)
        whole = failure.model_dump_json(include={"content", "structured_content"})
        scrubbed = self._started.redact(text[:_MAX_ERROR], request_text)
        if scrubbed == text and self._started.redact(whole, request_text) == whole:
            return failure
        return CallToolResult(content=[TextContent(text=scrubbed)], is_error=True)

    def _read_last_stderr_line(self, log: TextIO) -> str:
        log.seek(0)
        lines = self._started.redact(log.read(_MAX_ERROR)).strip().split("\n")
        return lines[-1][:_MAX_SHOWN_ERROR]

    def _describe_error(self, error: BaseException, request_text: str = "") -> str:
        """Return one short line, without secrets."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, httpx2.LocalProtocolError):  # it would quote the header
            return Message("a header is not valid")
        if isinstance(error, FileNotFoundError):
            return Message(
                "the program {target} was not found", target=self.server.display_target()
            )

        def clean(text: str) -> str:
            # The lines after the first quote the server's raw output.
            line = self._started.redact(text[:_MAX_ERROR], request_text).partition("\n")[0]
            return line[:_MAX_SHOWN_ERROR].rstrip(".")

        if isinstance(error, SksError):
            return clean_values(error.message, clean)  # our own words hold no secret
        if isinstance(error, httpx2.TimeoutException):
            return Message("it did not answer within {seconds:g} s", seconds=self._start_seconds)
        if isinstance(error, httpx2.ConnectError):
            return Message("it can't be reached ({cause})", cause=clean(str(error)))
        if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED:
            return Message("it exited, or closed the connection")
        return clean(str(error) or type(error).__name__)


async def _list_all_tools(client: Client) -> list[Tool]:
    """Fetch every page of tools.

    An empty cursor is valid, but some servers end their list with one, and then reject it or
    restart.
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
        has_new_tools = any(tool.name not in tools for tool in page.tools)
        tools |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor
        if cursor is None or (cursor in followed and not has_new_tools):
            return list(tools.values())
    raise SksError(
        Message("its list of tools has more than {limit} pages", limit=_MAX_TOOL_PAGES),
        "server_error",
    )
