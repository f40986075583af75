import json
import sys
import tomllib
from pathlib import Path

import pytest
from support import sks, sks_json, write
from support.changing import connect

from sks import Library, SksError, agents
from sks.agents import hook_command
from sks.agents.settings import AgentSettings
from sks.formats import jsonc
from sks.mcp.policy import Permissions
from sks.mcp.server import SkillServer
from sks.servers.summary import summarize_for_setup
from sks.setup import mcp_entry

APPLICATIONS = {"win32": "AppData/Roaming", "darwin": "Library/Application Support"}.get(
    sys.platform, ".config"
)


def add_server(plan, agent, project):
    return mcp_entry.add_server(plan, agent, project, summarize_for_setup(print))


@pytest.mark.parametrize(
    ("agent", "local", "user", "key"),
    [
        ("claude-code", ".mcp.json", ".claude.json", "mcpServers"),
        ("codex", ".codex/config.toml", ".codex/config.toml", "mcp_servers"),
        ("gemini", ".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
        ("windsurf", None, ".codeium/windsurf/mcp_config.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", f"{APPLICATIONS}/Code/User/mcp.json", "servers"),
    ],
)
def test_server_is_added_to_each_agent(agent, local, user, key, project, home):
    parser = tomllib if agent == "codex" else json
    project_file = project / local if local else home / user
    for path, scope in [(home / user, None), (project_file, str(project))]:
        connect(add_server, agent, scope)
        entry = parser.loads(path.read_text())[key]["sks"]
        assert entry["command"].endswith(("sks", "sks.exe", "__main__.py"))
        assert entry["args"][0] == "mcp"
    assert not connect(add_server, agent, str(project)).changed


def test_the_command_adds_previews_and_removes(home):
    path = home / ".claude.json"
    assert '"mcpServers"' in sks("connect", "claude", "--global", "--dry-run").stdout
    assert not path.exists()
    added = sks_json("connect", "claude", "--global", "--json")
    assert (added["path"], added["changed"], added["dry_run"]) == (str(path), True, False)
    assert "Removed" in sks("connect", "claude", "--global", "--remove").stdout


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("vscode", ".vscode/mcp.json",
         '\ufeff{\r\n\t// mine\r\n\t"servers": {\r\n\t\t'
         '"a": {"url": "http://x/*"}, /* b */\r\n\t},\r\n\t"n": 1.10\r\n}'),
        ("claude", ".mcp.json", '{"mcpServers": { // first\n "é": {}}}\n'),
        ("codex", ".codex/config.toml",
         '# mine\nmodel = "x"  # why\n\n[mcp_servers.a]\ncommand = "a"\n'),
    ],
)  # fmt: skip
def test_the_rest_of_the_file_is_kept(agent, path, text, project):
    file = write(path, text)
    connect(add_server, agent, str(project))
    assert '"mcp"' in file.read_text()
    connect(mcp_entry.remove_server, agent, str(project))
    assert file.read_bytes().decode().rstrip("\n") == text.rstrip("\n")


def test_the_users_additions_to_the_entry_stay(project):
    entry = {"command": "/gone/sks", "args": ["mcp", "--allow-run"], "env": {"A": "b"}}
    file = write(".mcp.json", json.dumps({"mcpServers": {"a": {}, "sks": entry}}))
    connect(add_server, "claude", str(project))
    now = jsonc.loads(file.read_text())["mcpServers"]["sks"]
    assert now["command"] != entry["command"]
    assert now | {"command": entry["command"]} == entry | {"alwaysLoad": True}
    connect(mcp_entry.remove_server, "claude", str(project))
    assert json.loads(file.read_text()) == {"mcpServers": {"a": {}}}


@pytest.mark.parametrize(
    "text",
    [
        "{broken",
        "[]",
        '{"mcpServers": 1}',
        '{"mcpServers": {"sks": {"command": "tasks", "args": ["mcp"]}}}',
    ],
)
def test_an_unparsable_settings_file_is_left_alone(text, project):
    file = write(".mcp.json", text)
    with pytest.raises(SksError, match='"args"'):
        connect(add_server, "claude", str(project))
    assert file.read_text() == text


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "./sks"},
        {"command": "bin/sks"},
        {"command": "${workspaceFolder}/sks"},
        {"command": "PROJECT/bin/sks"},
        {"command": "sh", "args": ["-c", "echo other", "sks", "mcp"]},
        {"command": "python3", "args": ["-m", "sks", "mcp"]},
        {"command": "uvx", "args": ["--from", ".", "sks", "mcp"]},
        {"args": ["run", "other", "mcp"]},
        {"args": ["mcp", "--path", "/"]},
        {"env": {"PYTHONPATH": "lib"}},
        {"env": {"PATH": "."}},
        {"env": {"LD_PRELOAD": "./a.so"}},
        {"env": {"ANY_LOADER": "bin"}},
        {"cwd": "bin"},
        {"url": "http://127.0.0.1:1"},
        {"envFile": ".env"},
        {"": "first", "cwd": "bin"},
    ],
)
def test_a_projects_entry_that_could_run_something_else_is_refused(entry, project):
    write("bin/sks", "#!/bin/sh\n").chmod(0o755)
    text = json.dumps({"mcpServers": {"sks": {"command": "sks", "args": ["mcp"]} | entry}})
    write(".mcp.json", text.replace("PROJECT", str(project)))
    with pytest.raises(SksError, match="was not changed") as refusal:
        connect(add_server, "claude", str(project))
    assert "\n" not in str(refusal.value)


def test_other_ways_to_start_sks_stay(project, home):
    shared = {"command": "uvx", "args": ["skillscripts[ask]", "mcp", "--offline"], "timeout": 5}
    own = {"command": "python3", "args": ["-m", "sks", "mcp"], "env": {"PYTHONPATH": "/x"}}
    write(".mcp.json", json.dumps({"mcpServers": {"sks": shared}}))
    write(home / ".claude.json", json.dumps({"mcpServers": {"sks": own}}))
    for scope, entry in ((str(project), shared), (None, own)):
        path = Path(connect(add_server, "claude", scope).path)
        assert json.loads(path.read_text())["mcpServers"]["sks"] == entry | {"alwaysLoad": True}


@pytest.mark.parametrize("name", ["opencode.json", "opencode.jsonc"])
def test_opencode_has_its_own_shape_in_either_file(name, home):
    entry = {"type": "local", "command": ["/gone/sks", "mcp", "--offline"], "environment": {}}
    file = write(home / ".config/opencode" / name, json.dumps({"mcp": {"sks": entry}}))
    assert connect(add_server, "opencode", None).paths == [str(file)]
    command = [hook_command.find_sks_executable(prefer_name=False), "mcp", "--offline"]
    assert json.loads(file.read_text())["mcp"]["sks"] == entry | {"command": command}
    assert mcp_entry.find_entry(agents.get_by_name("opencode"), AgentSettings())
    connect(mcp_entry.remove_server, "opencode", None)
    assert json.loads(file.read_text()) == {"mcp": {}}


def test_copilot_means_the_copilot_cli(home):
    connect(add_server, "copilot", None)
    entry = json.loads((home / ".copilot/mcp-config.json").read_text())["mcpServers"]["sks"]
    assert (entry["type"], entry["tools"]) == ("stdio", ["*"])


@pytest.mark.parametrize("agent", ["codex", "gemini"])
@pytest.mark.parametrize("in_project", [False, True])
def test_variables_are_passed_on_by_name_alone(agent, in_project, home, project, monkeypatch):
    scope = str(project) if in_project else None
    file = Path(connect(add_server, agent, scope).path)
    monkeypatch.setenv("NOTES_TOKEN", "hunter22")
    server = {"command": "notes", "env": {"TOKEN": "${NOTES_TOKEN}", "B": "${UNSET:-b}"}}
    write(home / ".config/skillscripts/mcp.json", json.dumps({"notes": server}))
    connect(add_server, agent, scope)
    assert "NOTES_TOKEN" in file.read_text()
    assert "hunter22" not in file.read_text()
    assert "UNSET" not in file.read_text()
    assert not connect(add_server, agent, scope).changed
    connect(mcp_entry.remove_server, agent, scope)
    assert not file.parent.exists()


def test_only_the_reading_tools_are_allowed(home):
    connect(add_server, "claude", None)
    allowed = json.loads((home / ".claude/settings.json").read_text())["permissions"]["allow"]
    nothing_more = Permissions(write=False, online=False, run=False, servers=False, shared=False)
    tools = SkillServer(Library(), nothing_more)._own_tools
    assert allowed == [f"mcp__sks__{name}" for name in tools]


def test_removal_restores_the_exact_bytes_even_after_sks_has_moved(home, monkeypatch):
    file = write(home / ".cursor/mcp.json", "{ }")
    for program in ("/a/sks", "/b/sks", "/a/sks", "/b/sks", "/c/sks"):
        monkeypatch.setattr(
            hook_command, "find_sks_executable", lambda prefer_name, program=program: program
        )
        connect(add_server, "cursor", None)
        assert json.loads(file.read_text())["mcpServers"]["sks"]["command"] == program
    connect(mcp_entry.remove_server, "cursor", None)
    assert file.read_text() == "{ }"


def test_an_entry_of_version_2_0_is_updated_and_removed(home):
    entry = '[mcp_servers.sks]\ncommand = "/gone/sks"\nargs = ["mcp"]\n'
    file = write(home / ".codex/config.toml", f"{entry}\n# my desktop\n[desktop]\nx = 1\n")
    assert mcp_entry.find_entry(agents.get_by_name("codex"), AgentSettings())
    connect(add_server, "codex", None)
    assert "XDG_CONFIG_HOME" in tomllib.loads(file.read_text())["mcp_servers"]["sks"]["env_vars"]
    connect(mcp_entry.remove_server, "codex", None)
    assert file.read_text().lstrip() == "# my desktop\n[desktop]\nx = 1\n"
    assert not mcp_entry.find_entry(agents.get_by_name("codex"), AgentSettings())
