"""Real MCP clients, connected to real `sks mcp` processes."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from support import SKS, write

UPSTREAM = {"command": sys.executable, "args": [str(Path(__file__).with_name("upstream.py"))]}
GENERATIONS = ["legacy", "auto"]


def over_stdio(*flags, cwd=None, **options):
    arguments = [*SKS[1:], "mcp", *map(str, flags)]
    return Client(
        StdioServerParameters(command=SKS[0], args=arguments, env=dict(os.environ), cwd=cwd),
        **options,
    )


@contextmanager
def http_server(*flags):
    with subprocess.Popen(
        [*SKS, "mcp", "--http", "--port", "0", *flags], stderr=-1, text=True
    ) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def tool_names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


def set_servers(servers):
    return write(Path.home() / ".config/skillscripts/mcp.json", json.dumps(servers))
