"""What a script that a model starts can see, and how long it lives."""

import asyncio
import json
import signal
import subprocess
from pathlib import Path

import pytest
from mcp import Client
from support import SKS, global_config, is_running, script, sks
from support.clients import call, over_stdio, wait_until

FAMILY = """\
import os, subprocess, time
options = [{}, {"process_group": 0}, {"start_new_session": True}]
pids = [subprocess.Popen(["sleep", "120"], **option).pid for option in options]
with open("started", "w") as file:
    print(os.getpid(), *pids, file=file)
os.rename("started", "pids")
time.sleep(120)
"""
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
MESSAGES = [
    {"id": 0, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {
        "id": 1,
        "method": "tools/call",
        "params": {"name": "run_skill", "arguments": {"skill_id": "a", "timeout": 120}},
    },
]


def assert_the_family_ends():
    pids = Path("pids").read_text().split()
    traceable = pids if Path("/proc/self/stat").exists() else pids[:2]
    wait_until(lambda: not any(map(is_running, traceable)))


@pytest.mark.needs_posix
@pytest.mark.anyio
async def test_only_ordinary_and_named_variables_are_passed(monkeypatch):
    script("a", "env", extension="sh")
    global_config("pass_env: [WANTED]")
    monkeypatch.setenv("WANTED", "yes")
    monkeypatch.setenv("PRIVATE", "no")
    async with over_stdio("--allow-run") as client:
        seen = (await call(client, "run_skill", skill_id="a"))["stdout"]
    assert "WANTED=yes" in seen
    assert "HOME=" in seen
    assert "PRIVATE" not in seen
    assert "PRIVATE=no" in sks("run", "a").stdout


@pytest.mark.needs_posix
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGHUP", "SIGKILL", "end of input"])
def test_scripts_end_with_the_server(ending):
    script("a", FAMILY)
    command = [*SKS, "mcp", "--allow-run"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as server:
        for message in MESSAGES:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
        wait_until(Path("pids").exists)
        if ending.startswith("SIG"):
            server.send_signal(signal.Signals[ending])
        else:
            server.stdin.close()
        assert_the_family_ends()


@pytest.mark.needs_posix
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_scripts_end_with_an_http_server(ending):
    script("a", FAMILY)

    async def run(url):
        async with Client(url) as client:
            await call(client, "run_skill", skill_id="a", timeout=120)

    async def run_and_end(server):
        running = asyncio.create_task(run(server.stderr.readline().split()[-1]))
        await asyncio.to_thread(wait_until, Path("pids").exists)
        server.send_signal(signal.Signals[ending])
        await asyncio.to_thread(assert_the_family_ends)
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)

    command = [*SKS, "mcp", "--allow-run", "--http", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            asyncio.run(run_and_end(server))
        finally:
            server.kill()
