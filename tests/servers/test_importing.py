import json

import pytest
from support import sks, write
from support.changing import do

from sks import SksError
from sks.servers import manage, server_list
from sks.servers.manage import ServerFields
from sks.servers.server import Server


def imported(path, settings):
    text = settings if isinstance(settings, str) else json.dumps(settings)
    do(manage.import_servers, text, str(write(path, text)))
    return server_list.load_servers()


def test_a_projects_servers_stay_with_that_project(project, home, monkeypatch):
    write("server.js", "")
    entries = {
        "named": {"command": "node", "args": ["${workspaceFolder}/a", "${userHome}${/}b"]},
        "relative": {"command": "node", "args": ["server.js"], "envFile": ".env"},
    }
    servers = imported(".vscode/mcp.json", {"inputs": [], "servers": entries})
    monkeypatch.chdir(home)
    assert servers["named"].resolved().args == [f"{project}/a", str(home / "b")]
    assert (servers["named"].cwd, servers["named"].variables()) == ("", [])
    assert servers["relative"].cwd == str(project)
    assert servers["relative"].env_file == str(project / ".env")


def test_the_users_own_entry_follows_the_current_project(project, home):
    entry = {"command": "x", "args": ["${workspaceFolder}"]}
    server = imported(home / ".cursor/mcp.json", {"mcpServers": {"a": entry}})["a"]
    assert (server.args, server.resolved().args) == (entry["args"], [str(project)])


def test_the_shapes_of_codex_opencode_and_gemini(monkeypatch):
    monkeypatch.setenv("KEY", "value")
    codex = '[mcp_servers.codex]\nurl = "http://127.0.0.1/"\nbearer_token_env_var = "KEY"\n'
    imported(".codex/config.toml", codex)
    local = {"type": "local", "command": ["x", "y"], "environment": {"A": "{env:KEY}"}}
    imported("opencode.json", {"$schema": "s", "mcp": {"open": local}})
    gemini = {"httpUrl": "http://127.0.0.1/", "headers": {"A": "Bearer $KEY"}}
    settings = {"mcp": {"allowed": ["gemini"]}, "mcpServers": {"gemini": gemini}}
    servers = imported(".gemini/settings.json", settings)
    assert servers["codex"].resolved().headers == {"Authorization": "Bearer value"}
    assert (servers["open"].args, servers["open"].resolved().env) == (["y"], {"A": "value"})
    assert servers["gemini"].resolved().headers == {"A": "Bearer value"}


def test_entries_that_cannot_work_are_named_and_the_others_added():
    entries = {
        "asks": {"command": "x", "env": {"KEY": "${input:key}"}},
        "socket": {"type": "ws", "url": "http://127.0.0.1/"},
        "login": {"url": "http://127.0.0.1/", "oauth": {}},
        "empty": {},
        "good": {"command": "x"},
    }
    done = sks("servers", "add", "--from", "-", stdin=json.dumps({"servers": entries}), code=1)
    assert list(server_list.load_servers()) == ["good"]
    for name in ("asks", "socket", "login", "empty"):
        assert f"Not added: {name}" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        '{"command": "npx", "args": ["-y", "@team/notes@1"]}',
        '{"name": "notes", "command": "x"}',
        '"notes": {"command": "x"},',
        '"mcpServers": {"notes": {"command": "x"}}',
        '```json\n{"mcpServers": {"notes": {"command": "x"}}}\n```',
    ],
)
def test_one_server_or_a_part_of_a_list_is_accepted(text):
    assert do(manage.import_servers, text, "The text").names == ["notes"]


@pytest.mark.parametrize("command", [["./gone"], ["node", "server.js"], ["x", "${input:key}"]])
def test_adding_what_cannot_start_is_refused(command):
    write("server.js", "")
    with pytest.raises(SksError) as refusal:
        do(manage.add_server, "a", ServerFields(command=command))
    assert refusal.value.code == "invalid_server"


@pytest.mark.parametrize(
    ("timeout", "seconds"), [(90, 90), ("90", 90), (1800, 1800), (30000, 30), (0, None), ([], None)]
)
def test_a_timeout_is_read_in_either_unit(timeout, seconds):
    assert Server(command="x", timeout=timeout).call_seconds() == seconds
