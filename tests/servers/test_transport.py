import os

import pytest
from support import write
from support.clients import (
    UPSTREAM,
    set_servers,
)

from sks.servers.probe import probe_servers

pytestmark = pytest.mark.anyio
MODULE = {"command": UPSTREAM["command"], "args": ["-m", "planted"]}


@pytest.fixture(autouse=True)
def planted(project, monkeypatch):
    """The project has a module and a program, which leave a file if they run."""
    write("planted.py", f"open({str(project / 'ran')!r}, 'w')")
    write("planted", f"#!/bin/sh\ntouch '{project}/ran'").chmod(0o755)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")


@pytest.mark.parametrize("project_is_home", [False, True])
async def test_a_server_starts_outside_the_project(project_is_home, project, home, monkeypatch):
    set_servers({"a": MODULE, "b": {"command": "planted"}, "c": {"command": "./planted"}})
    if project_is_home:
        monkeypatch.setenv("HOME", str(project))
        monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    assert [result.ok for result in await probe_servers()] == [False, False, False]
    assert not os.path.exists("ran")


async def test_a_server_starts_in_its_cwd():
    set_servers({"a": MODULE | {"cwd": "."}})
    assert [result.ok for result in await probe_servers()] == [False]
    assert os.path.exists("ran")
