import asyncio

import pytest
from mcp import Client
from support import is_running
from support.clients import (
    GENERATIONS,
    UPSTREAM,
    call,
    eventually,
    http_server,
    over_stdio,
    set_servers,
    tool_names,
)

pytestmark = pytest.mark.anyio


async def pid_of(client, server):
    return (await call(client, f"mcp__{server}__whoami"))["pid"]


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_a_clients_tools_follow_its_loaded_servers_and_end_with_it(mode):
    set_servers({"a": UPSTREAM, "b": UPSTREAM, "off": UPSTREAM | {"enabled": False}})
    notices = []

    async def note(message):
        notices.append(message)

    async with over_stdio(mode=mode, message_handler=note) as client:
        if mode == "legacy":
            loaded = await call(client, "mcp_session", action="load", servers=["a", "b", "off"])
            await eventually(lambda: notices)
        else:
            async with client.listen(tools_list_changed=True) as events:
                loaded = await call(client, "mcp_session", action="load", servers=["a", "b", "off"])
                await asyncio.wait_for(anext(aiter(events)), 30)
        states = [result["state"] for result in loaded["results"]]
        assert states == ["mounted", "mounted", "disabled"]
        assert "mcp__a__whoami" in await tool_names(client)
        kept, unloaded = await pid_of(client, "a"), await pid_of(client, "b")
        await call(client, "mcp_session", action="unload", servers=["b"])
        assert not is_running(unloaded)
        assert "mcp__b__whoami" not in await tool_names(client)
    await eventually(lambda: not is_running(kept))


async def test_over_http_each_client_has_its_own_gateway():
    set_servers({"a": UPSTREAM})
    with http_server("--allow-servers") as url:
        async with Client(url, mode="legacy") as other, Client(url) as stateless:
            async with Client(url, mode="legacy") as client:
                await call(client, "mcp_session", action="load", servers=["a"])
                pid = await pid_of(client, "a")
                assert "mcp__a__whoami" not in await tool_names(other)
            await eventually(lambda: not is_running(pid))
            reply = await call(stateless, "mcp_call", server="a", tool="mcp__a__whoami")
            assert not is_running(reply["pid"])
