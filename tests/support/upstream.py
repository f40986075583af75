"""A real MCP server, for `sks` to load on demand."""

import os
import sys

import anyio
from mcp.server import MCPServer

server = MCPServer("upstream", log_level="ERROR")


@server.tool()
def whoami() -> dict[str, str]:
    """Say which process this is."""
    keys = {"secret": os.environ.get("SECRET", ""), "key": os.environ.get("OPENAI_API_KEY", "")}
    return {"pid": str(os.getpid()), **keys}


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def die() -> str:
    os._exit(1)


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
