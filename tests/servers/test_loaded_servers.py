import asyncio
import socket
import subprocess

import pytest
from support import is_running
from support.clients import (
    UPSTREAM,
    call,
    eventually,
    in_process,
    set_servers,
)

from sks import SksError
from sks.servers import connection
from sks.servers.loaded_servers import LoadedServers

pytestmark = pytest.mark.anyio
SERVERS = {
    "a": UPSTREAM | {"description": "The first"},
    "b": UPSTREAM,
    "off": UPSTREAM | {"enabled": False},
}


@pytest.fixture
async def mounts():
    set_servers(SERVERS)
    mounts = LoadedServers(print)
    yield mounts
    await mounts.close()


async def whoami(mounts, server):
    return (await mounts.call(server, "whoami", {})).structured_content


async def test_servers_are_listed_but_not_loaded_until_asked_for():
    set_servers(SERVERS)
    async with in_process() as client:
        assert "a: The first; b" in (await client.list_tools()).tools[-2].description
        assert (await call(client, "mcp_session", action="load", servers=["a", "nope"]))["error"]
        assert (await call(client, "mcp_session", action="status"))["loaded"] == []


async def test_only_an_edited_or_dead_server_is_started_again(mounts):
    await mounts.load(["a", "b"])
    first, second = await whoami(mounts, "a"), await whoami(mounts, "b")
    mounts.start_watching_server_list()
    set_servers(SERVERS | {"a": UPSTREAM | {"env": {"SECRET": "new"}}})
    await eventually(lambda: not is_running(first["pid"]))
    edited = await whoami(mounts, "a")
    assert edited["secret"] == "new"
    with pytest.raises(SksError) as failure:
        await mounts.call("a", "die", {})
    assert failure.value.code == "server_error"
    assert (await whoami(mounts, "a"))["pid"] != edited["pid"]
    assert await whoami(mounts, "b") == second


@pytest.mark.needs_posix
async def test_a_server_that_hangs_fails_only_its_own_calls(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    set_servers(
        {"web": {"url": f"http://127.0.0.1:{port}/mcp"}, "mute": {"command": "sleep", "args": [60]}}
    )
    mounts = LoadedServers(print)
    with subprocess.Popen(
        [UPSTREAM["command"], *UPSTREAM["args"], str(port)], stderr=subprocess.DEVNULL
    ) as web:
        try:
            async with asyncio.timeout(60):
                while not mounts.list_loaded_names():
                    await asyncio.sleep(0.2)
                    await mounts.load(["web"])
            monkeypatch.setattr(connection, "CALL_SECONDS", 1)
            monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
            for server in ("web", "mute"):
                with pytest.raises(SksError, match="did not answer"):
                    await mounts.call(server, "hang", {})
            assert (await whoami(mounts, "web"))["pid"] == str(web.pid)
        finally:
            await mounts.close()
            web.kill()


async def test_a_cancelled_listing_stays_cancelled_when_the_server_dies_just_then(mounts):
    await mounts.load(["a"])
    connected = mounts._connections["a"]

    async def die_as_it_is_cancelled(client):
        asyncio.get_running_loop().call_soon(listing.cancel)
        await asyncio.sleep(0)
        raise ConnectionError

    connected._list_allowed_tools = die_as_it_is_cancelled
    listing = asyncio.create_task(connected.refresh_tools())
    await asyncio.wait([listing])
    assert listing.cancelled()
