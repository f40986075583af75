"""A real MCP server whose calls take time, and whose tools change."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("lively", log_level="ERROR")


@server.tool()
async def work(context: Context, steps: int) -> str:
    for step in range(steps):
        await context.report_progress(step, steps, f"Using {os.environ.get('SECRET')}")
        await anyio.sleep(0.1)
    return "finished"


@server.tool()
async def wait(folder: str) -> str:
    Path(folder, "started").touch()
    try:
        await anyio.sleep_forever()
    finally:
        Path(folder, "cancelled").touch()


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    await context.session.send_tool_list_changed()
    return "grown"


if len(sys.argv) > 1:
    server.run("sse", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
