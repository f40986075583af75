import asyncio
import json
import os
import socket
import stat
import subprocess

import pytest
from mcp import Client
from support import is_running, sks, sks_json, write
from support.clients import (
    GENERATIONS,
    UPSTREAM,
    call,
    http_server,
    over_stdio,
    set_servers,
    tool_names,
)

from sks import SksError
from sks.operations.gateway import connection
from sks.operations.gateway.mounts import Mounts
from sks.operations.gateway.server_list import Server

pytestmark = pytest.mark.anyio


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


async def pid_of(client, server):
    return (await call(client, f"mcp__{server}__whoami"))["pid"]


def test_the_list_is_private_and_its_secrets_are_never_printed(home):
    path = home / ".config/skillscripts/mcp.json"
    printed = [
        sks(
            "servers",
            "add",
            "a",
            "-e",
            "SECRET=hunter2",
            "--",
            UPSTREAM["command"],
            *UPSTREAM["args"],
        ),
        sks(
            "servers",
            "add",
            "b",
            "--url",
            "http://127.0.0.1:1/?key=hunter3",
            "-H",
            "X: Bearer hunter4",
        ),
        sks("servers", "edit", "a", "-d", "Knows itself"),
        sks("servers", "list"),
        sks("servers", "list", "--json"),
        sks("servers", "test", code=1),
        sks("servers", "add", "a", "--", "other", code=1),
        sks(
            "servers",
            "add",
            "--from",
            "-",
            stdin='{"c": {"command": "x", "env": ["hunter5"]}}',
            code=2,
        ),
    ]
    assert "hunter" not in "".join(it.stdout + it.stderr for it in printed)
    assert "a: ok, with whoami" in printed[5].stdout
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    sks("servers", "disable", "a")
    sks("servers", "rm", "b")
    entry = UPSTREAM | {
        "env": {"SECRET": "hunter2"},
        "description": "Knows itself",
        "enabled": False,
    }
    assert json.loads(path.read_text()) == {"a": entry}


@pytest.mark.parametrize(
    "shape",
    [{"a": UPSTREAM}, {"mcpServers": {"a": UPSTREAM}}, {"servers": [{"name": "a", **UPSTREAM}]}],
)
def test_pasted_shapes(shape):
    path = set_servers(shape)
    assert [it["name"] for it in sks_json("servers", "list", "--json")] == ["a"]
    sks("servers", "disable", "a")
    assert json.loads(path.read_text()) == {"a": UPSTREAM | {"enabled": False}}


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_loading_reloading_and_unloading(mode):
    servers = {
        "a": UPSTREAM | {"description": "The first"},
        "b": UPSTREAM,
        "off": UPSTREAM | {"enabled": False},
    }
    set_servers(servers)
    notices = []

    async def note(message):
        notices.append(message)

    async with over_stdio(mode=mode, message_handler=note) as client:
        assert "a: The first; b" in (await client.list_tools()).tools[-2].description
        assert (await call(client, "mcp_session", action="load", servers=["a", "nope"]))["error"]
        assert (await call(client, "mcp_session", action="status"))["loaded"] == []
        if mode == "legacy":
            loaded = await call(client, "mcp_session", action="load", servers=["a", "b", "off"])
            await eventually(lambda: notices)
        else:
            async with client.listen(tools_list_changed=True) as events:
                loaded = await call(client, "mcp_session", action="load", servers=["a", "b", "off"])
                await asyncio.wait_for(anext(aiter(events)), 30)
        assert [it["state"] for it in loaded["results"]] == ["mounted", "mounted", "disabled"]
        assert "mcp__a__whoami" in await tool_names(client)
        a, b = await pid_of(client, "a"), await pid_of(client, "b")

        set_servers(servers | {"a": UPSTREAM | {"env": {"SECRET": "new"}}})
        await eventually(lambda: not is_running(a))
        assert (await call(client, "mcp_call", server="a", tool="whoami"))["secret"] == "new"
        assert (await call(client, "mcp__a__die"))["error"] == "server_error"
        assert await pid_of(client, "b") == b

        a = await pid_of(client, "a")
        await call(client, "mcp_session", action="unload", servers=["b"])
        assert not is_running(b)
        assert "mcp__b__whoami" not in await tool_names(client)
    await eventually(lambda: not is_running(a))


async def test_over_http_each_client_has_its_own():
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


async def test_a_server_that_hangs_fails_only_its_own_calls(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    set_servers(
        {"web": {"url": f"http://127.0.0.1:{port}/mcp"}, "mute": {"command": "sleep", "args": [60]}}
    )
    mounts = Mounts(print)
    with subprocess.Popen([UPSTREAM["command"], *UPSTREAM["args"], str(port)], stderr=-3) as web:
        try:
            async with asyncio.timeout(60):
                while not (await mounts.session("load", ["web"]))["loaded"]:
                    await asyncio.sleep(0.2)
            monkeypatch.setattr(connection, "CALL_SECONDS", 1)
            monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
            for server in ("web", "mute"):
                with pytest.raises(SksError, match="did not answer"):
                    await mounts.call(server, "hang", {})
            assert (await mounts.call("web", "whoami", {})).structured_content["pid"] == str(
                web.pid
            )
        finally:
            await mounts.close()
            web.kill()


def test_a_server_starts_outside_the_project_unless_it_has_a_cwd(project, monkeypatch):
    write("planted.py", f"open({str(project / 'ran')!r}, 'w')")
    write("planted", f"#!/bin/sh\ntouch '{project}/ran'").chmod(0o755)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    module = {"command": UPSTREAM["command"], "args": ["-m", "planted"]}
    set_servers({"a": module, "b": {"command": "planted"}, "c": {"command": "./planted"}})
    sks("servers", "test", code=1)
    sks(
        "servers",
        "test",
        code=1,
        env=os.environ | {"HOME": str(project), "XDG_CONFIG_HOME": os.path.expanduser("~/.config")},
    )
    assert not os.path.exists("ran")
    set_servers({"a": module | {"cwd": "."}})
    sks("servers", "test", code=1)
    assert os.path.exists("ran")


@pytest.mark.parametrize("value", ["Zq9", "Zq9X w'\"/é\\Zq9Y", "Zq9X" * 30_000], ids=len)
def test_a_filled_in_value_is_in_no_error(value, monkeypatch, serve):
    def saying(expression):
        code = f"import sys, urllib.parse; v = sys.argv[1]; print(v); sys.exit({expression})"
        return {"command": UPSTREAM["command"], "args": ["-c", code, "${VALUE}"]}

    url = serve(lambda request: request.reply(200, request.path.encode()))
    monkeypatch.setenv("VALUE", value)
    set_servers(
        {
            "command": {"command": "/missing/${VALUE}"},
            "cwd": {"command": "sh", "cwd": "/missing/${VALUE}"},
            "url": {"url": url + "/${VALUE}"},
            "header": {"url": url, "headers": {"X": "${VALUE}"}},
            "repr": saying("repr(v)"),
            "encoded": saying("urllib.parse.quote(v)"),
            "cut": saying("'Bad key ' + v[:7]"),
        }
    )
    tested, listed = sks("servers", "test", code=1), sks("servers", "list")
    assert "zq9" not in (tested.stdout + tested.stderr + listed.stdout).lower()
    assert "Bad key ***" in tested.stdout + tested.stderr


def test_echoed_guesses_do_not_spell_a_secret_out(monkeypatch):
    monkeypatch.setenv("VALUE", "abcdefgh")
    server = Server(command="x", args=["${VALUE}"])
    assert server.scrub("No abcd, but abcdefgh", asked="abcd") == "No abcd, but ***"
