import json
import tomllib

import pytest
import skills_ref
from support import sks, sks_json, write

from sks import SksError
from sks.formats import jsonc
from sks.operations import connect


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
    for path, flags in [(home / user, ["--global"]), *([(project / local, [])] if local else [])]:
        sks("connect", agent, *flags)
        entry = (tomllib if agent == "codex" else json).loads(path.read_text())[key]["sks"]
        assert (entry["command"].endswith(("sks", "__main__.py")), entry["args"][0]) == (
            True,
            "mcp",
        )
    assert not sks_json("connect", agent, "--json")["changed"]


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
def test_the_rest_of_the_file_is_kept(agent, path, text):
    file = write(path, text)
    sks("connect", agent)
    assert '"mcp"' in file.read_text()
    sks("connect", agent, "--remove")
    assert file.read_bytes().decode().rstrip("\n") == text.rstrip("\n")


def test_the_users_additions_to_the_entry_stay():
    entry = {"command": "/gone/sks", "args": ["mcp", "--allow-run"], "env": {"A": "b"}}
    file = write(".mcp.json", json.dumps({"mcpServers": {"a": {}, "sks": entry}}))
    sks("connect", "claude")
    now = jsonc.loads(file.read_text())["mcpServers"]["sks"]
    assert now | {"command": entry["command"]} == entry != now
    sks("connect", "claude", "--remove")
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
def test_a_file_that_it_does_not_understand_is_left_alone(text):
    file = write(".mcp.json", text)
    assert '"args"' in sks("connect", "claude", code=1).stderr
    assert file.read_text() == text


def test_the_skill_for_agents_with_only_a_shell(home):
    sks("connect", "claude", "--skill", "--global")
    assert skills_ref.validate(home / ".claude/skills/sks") == []
    assert sks_json("adopt", "--agent", "claude", "--yes", "--json")["moved"] == []
    sks("connect", "claude", "--skill", "--global", "--remove")
    assert not (home / ".claude/skills/sks").exists()
    write(".claude/skills/sks/SKILL.md", "Mine")
    sks("connect", "claude", "--skill", code=1)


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
    ],
)
def test_a_projects_entry_that_could_run_something_else_is_refused(entry, project):
    write("bin/sks", "#!/bin/sh\n").chmod(0o755)
    text = json.dumps({"mcpServers": {"sks": {"command": "sks", "args": ["mcp"]} | entry}})
    write(".mcp.json", text.replace("PROJECT", str(project)))
    with pytest.raises(SksError, match="was left alone") as refusal:
        connect.server("claude", str(project), remove=False, dry_run=False)
    assert "\n" not in str(refusal.value)


def test_other_ways_to_start_sks_stay(project, home):
    shared = {"command": "uvx", "args": ["skillscripts[ask]", "mcp", "--offline"], "timeout": 5}
    own = {"command": "python3", "args": ["-m", "sks", "mcp"], "env": {"PYTHONPATH": "/x"}}
    write(".mcp.json", json.dumps({"mcpServers": {"sks": shared}}))
    write(home / ".claude.json", json.dumps({"mcpServers": {"sks": own}}))
    assert not connect.server("claude", str(project), remove=False, dry_run=False).changed
    assert not connect.server("claude", None, remove=False, dry_run=False).changed
