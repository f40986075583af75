"""Real MCP clients, connected to `sks mcp` or to its server within the test."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from sks.mcp import policy
from sks.mcp.server import SkillServer
from support import SKS, write

UPSTREAM = {"command": sys.executable, "args": [str(Path(__file__).with_name("upstream.py"))]}
GENERATIONS = ["legacy", "auto"]
READING_TOOLS = ["search_skills", "list_skill_tree", "get_skill_details", "read_skill_file"]


def in_process(mode="auto", agent=None, **switches):
    """Return a client of a server in this process, which is much quicker to start."""
    service = policy.configure_service(policy.ServeFlags(**switches), agent=agent)
    return Client(SkillServer(service.library, service.permissions), mode=mode)


def over_stdio(*flags, cwd=None, **options):
    arguments = [*SKS[1:], "mcp", *map(str, flags)]
    return Client(
        StdioServerParameters(command=SKS[0], args=arguments, env=dict(os.environ), cwd=cwd),
        **options,
    )


@contextmanager
def http_server(*flags):
    command = [*SKS, "mcp", "--http", "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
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


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


def set_servers(servers):
    return write(Path.home() / ".config/skillscripts/mcp.json", json.dumps(servers))
