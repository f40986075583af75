import json
import tomllib
from pathlib import Path

import pytest
from support import sks, sks_json, write

from sks import SksError
from sks.formats import jsonc
from sks.operations.connect import mcp_entry


@pytest.mark.parametrize(
    ("agent", "local", "user", "key"),
    [
        ("claude-code", ".mcp.json", ".claude.json", "mcpServers"),
        ("codex", ".codex/config.toml", ".codex/config.toml", "mcp_servers"),
        ("gemini", ".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
        ("windsurf", None, ".codeium/windsurf/mcp_config.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", ".config/Code/User/mcp.json", "servers"),
    ],
)
def test_each_agent(agent, local, user, key, project, home):
    parser = tomllib if agent == "codex" else json
    project_file = project / local if local else home / user
    for path, scope in [(home / user, None), (project_file, str(project))]:
        mcp_entry.add(agent, scope)
        entry = parser.loads(path.read_text())[key]["sks"]
        assert entry["command"].endswith(("sks", "__main__.py"))
        assert entry["args"][0] == "mcp"
    assert not mcp_entry.add(agent, str(project)).changed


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
    mcp_entry.add(agent, str(project))
    assert '"mcp"' in file.read_text()
    mcp_entry.remove(agent, str(project))
    assert file.read_bytes().decode().rstrip("\n") == text.rstrip("\n")


def test_the_users_additions_to_the_entry_stay(project):
    entry = {"command": "/gone/sks", "args": ["mcp", "--allow-run"], "env": {"A": "b"}}
    file = write(".mcp.json", json.dumps({"mcpServers": {"a": {}, "sks": entry}}))
    mcp_entry.add("claude", str(project))
    now = jsonc.loads(file.read_text())["mcpServers"]["sks"]
    assert now["command"] != entry["command"]
    assert now | {"command": entry["command"]} == entry | {"alwaysLoad": True}
    mcp_entry.remove("claude", str(project))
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
def test_a_file_that_it_does_not_understand_is_left_alone(text, project):
    file = write(".mcp.json", text)
    with pytest.raises(SksError, match='"args"'):
        mcp_entry.add("claude", str(project))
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
    with pytest.raises(SksError, match="was left alone") as refusal:
        mcp_entry.add("claude", str(project))
    assert "\n" not in str(refusal.value)


def test_other_ways_to_start_sks_stay(project, home):
    shared = {"command": "uvx", "args": ["skillscripts[ask]", "mcp", "--offline"], "timeout": 5}
    own = {"command": "python3", "args": ["-m", "sks", "mcp"], "env": {"PYTHONPATH": "/x"}}
    write(".mcp.json", json.dumps({"mcpServers": {"sks": shared}}))
    write(home / ".claude.json", json.dumps({"mcpServers": {"sks": own}}))
    for scope, entry in ((str(project), shared), (None, own)):
        path = Path(mcp_entry.add("claude", scope).path)
        assert json.loads(path.read_text())["mcpServers"]["sks"] == entry | {"alwaysLoad": True}
