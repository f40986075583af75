import asyncio
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import MCPError
from support import write
from support.clients import (
    GENERATIONS,
    UPSTREAM,
    call,
    eventually,
    in_process,
    over_stdio,
    set_servers,
    tool_names,
)

from sks.servers.loaded_servers import LoadedServers
from sks.servers.probe import probe_servers

pytestmark = pytest.mark.anyio
LIVELY = UPSTREAM | {"args": [str(Path(UPSTREAM["args"][0]).with_name("lively.py"))]}
PAGER = """
import json, sys
pages = json.loads(sys.argv[1])
for request in map(json.loads, sys.stdin):
    cursor = request.get("params", {}).get("cursor", "first")
    reply = {"error": {"code": -32601, "message": "no"}}
    if request["method"] == "initialize":
        info = {"name": "pager", "version": "1"}
        reply = {"result": dict(protocolVersion="2025-06-18", capabilities={}, serverInfo=info)}
    elif request["method"] == "tools/list" and (cursor in pages or not pages):
        name, following = pages.get(cursor, ["again", str(request["id"])])
        tools = [{"name": name, "inputSchema": {"type": "object"}}]
        reply = {"result": {"tools": tools, "nextCursor": following}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_progress_cancellation_and_new_tools_pass_through(mode, project):
    secrets = write("secrets.env", "\ufeff# Mine\r\n\r\nexport SECRET='hunter2' # old\r\n")
    set_servers({"a": LIVELY | {"timeout": 1500, "envFile": str(secrets.absolute())}})
    messages = []

    async def note(done, total, message):
        messages.append(message)

    async with over_stdio(mode=mode) as client:
        arguments = {"server": "a", "tool": "work", "arguments": {"steps": 20}}
        result = await client.call_tool("mcp_call", arguments, progress_callback=note)
        assert result.content[0].text == "finished"
        assert set(messages) == {"Using ***"}

        silent = await call(client, "mcp__a__wait", folder=str(project.parent))
        assert "within 1.5 s" in silent["message"]

        set_servers({"a": LIVELY})
        await call(client, "mcp_session", action="load", servers=["a"])
        waiting = asyncio.create_task(call(client, "mcp__a__wait", folder=str(project)))
        await eventually((project / "started").exists)
        waiting.cancel()
        await eventually((project / "cancelled").exists)

        await client.call_tool("mcp__a__grow", {})
        async with asyncio.timeout(30):
            while "mcp__a__grown" not in await tool_names(client):
                await asyncio.sleep(0.05)
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool("mcp__a__nope", {})


async def test_an_sse_server_works_with_or_without_its_type_and_announces_new_tools():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/sse"
    set_servers(
        {"typed": {"type": "sse", "url": url}, "bare": {"url": url, "excludeTools": ["wait"]}}
    )
    announced = []

    async def note():
        announced.extend(mounts.tools())

    mounts = LoadedServers(print, note)
    with subprocess.Popen([sys.executable, *LIVELY["args"], str(port)]) as web:
        try:
            async with asyncio.timeout(30):
                while not mounts.list_loaded_names():
                    await asyncio.sleep(0.2)
                    await mounts.load(["typed"])
            assert (await probe_servers(["bare"]))[0].tools == ["work", "grow"]
            await mounts.call("typed", "grow", {})
            await eventually(lambda: "mcp__typed__grown" in announced)
        finally:
            await mounts.close()
            web.kill()


@pytest.mark.parametrize(
    ("pages", "tools"),
    [
        ({"first": ["a", ""], "": ["b", None]}, ["a", "b"]),
        ({"first": ["a", ""], "": ["a", ""]}, ["a"]),
        ({"first": ["a", ""]}, ["a"]),
        ({}, []),
    ],
)
async def test_paging_goes_through_an_empty_cursor_and_ends(pages, tools):
    set_servers({"a": {"command": sys.executable, "args": ["-c", PAGER, json.dumps(pages)]}})
    [result] = await probe_servers()
    assert (result.tools, result.ok) == (tools, bool(tools))


async def test_a_stored_entry_that_cannot_work_fails_alone():
    set_servers(
        {
            "input": UPSTREAM | {"env": {"KEY": "${input:key}"}},
            "unset": UPSTREAM | {"env": {"KEY": "$NOT_SET"}},
            "file": UPSTREAM | {"envFile": ".env"},
            "odd": UPSTREAM | {"timeout": "soon", "type": 5, "env": {"KEY": "pa$SWORD"}},
        }
    )
    asks, unset, file, odd = await probe_servers()
    assert "${input:key}" in asks.error
    assert "NOT_SET" in unset.error
    assert "envFile" in file.error
    assert odd.ok


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_an_unknown_tool_is_a_protocol_error(mode):
    async with in_process(mode) as client:
        with pytest.raises(MCPError) as failure:
            await client.call_tool("run_skill", {})
    assert failure.value.code == -32602
