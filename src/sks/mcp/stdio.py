"""Serves one client over standard input and output."""

import asyncio
import os
import signal
from contextlib import suppress

from mcp.server.stdio import stdio_server

from sks.mcp.server import SkillServer


async def serve(server: SkillServer) -> None:
    """Serve until the input ends or a signal comes, and then unload the user's servers."""
    leaving = []  # the event loop holds tasks only weakly

    async def leave() -> None:
        await server.close()
        os._exit(0)  # a thread is still blocked on standard input

    def start_leaving() -> None:
        leaving.append(asyncio.create_task(leave()))

    with suppress(NotImplementedError):  # the event loop on Windows handles no signals
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, start_leaving)
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await server.close()
