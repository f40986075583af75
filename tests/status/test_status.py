import json

import pytest
from support import skill, sks, sks_json, write
from support.changing import AGREED

from sks import Library
from sks.agents import hook_command
from sks.setup.apply import set_up_agents
from sks.setup.mcp_entry import UserServers
from sks.status.report import get_status


def test_an_agents_heaviest_skills_come_first(home):
    for name, words in (("light", 1), ("heavy", 50)):
        skill(name, "Word " * words, root=home / ".claude/skills")
    record = sks_json("status", "--json")
    costs = {cost["agent"]: cost for cost in record["agents"]}
    assert [cost["name"] for cost in costs["claude-code"]["heaviest"]] == ["heavy", "light"]
    assert record["skills"] == 2
    assert record["index"].keys() == {"path", "age_seconds", "bytes"}
    assert record["roots"][0].keys() == {"path", "scope", "owner", "exists", "skills"}


def agents_by_name():
    return {agent["agent"]: agent for agent in sks_json("status", "--json")["agents"]}


def test_only_installed_agents_and_existing_folders_are_shown(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    skill("one", root=home / ".claude/skills")
    (home / ".gemini").mkdir()
    assert agents_by_name().keys() == {"claude-code", "gemini"}
    assert [root.path for root in get_status(Library(), UserServers()).roots] == [
        str(home / ".claude/skills")
    ]


def test_an_error_that_only_check_finds_is_counted():
    skill("Not_Valid")
    assert Library().problems() == []
    found = sks_json("check", "--json", code=1)
    errors = len([finding for finding in found if finding["severity"] == "error"])
    assert get_status(Library(), UserServers()).errors == errors > 0
    assert f"1 skill, {errors} error" in sks("status").stdout


def test_server_and_hook_states_are_reported_from_missing_to_turned_off(home):
    skill("one", root=home / ".claude/skills")
    claude = agents_by_name()["claude-code"]
    assert (claude["connected"], claude["hook"], claude["hook_fired"]) == (False, "missing", None)

    sks("connect", "claude-code", "--global")
    sks("connect", "claude-code", "--global", "--hook")
    assert agents_by_name()["claude-code"]["connected"] is True
    assert "has not run yet" in sks("status").stdout

    sks("hook", "claude-code", stdin=json.dumps({"prompt": "Hello", "session_id": "1"}))
    assert "last ran just now" in sks("status").stdout

    write(".claude/settings.json", json.dumps({"disableAllHooks": True}))
    assert agents_by_name()["claude-code"]["hook"] == "switched_off"


def test_what_sks_cannot_set_up_in_an_agent_is_null(home):
    (home / ".cursor").mkdir()
    cursor = agents_by_name()["cursor"]
    assert (cursor["connected"], cursor["hook"], cursor["hook_fired"]) == (False, None, None)


def faults(agent):
    return [(fault["cause"], fault["remedy"]) for fault in agents_by_name()[agent]["faults"]]


def test_a_missing_program_is_reported_with_the_command_that_fixes_it(home, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(hook_command, "find_sks_executable", lambda prefer_name: "/gone/sks")
        set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    claude = agents_by_name()["claude-code"]
    assert (claude["connected"], claude["hook"]) == (False, "broken")
    assert faults("claude-code") == [
        ("The server's program is missing: /gone/sks", "sks setup claude-code"),
        ("The hook's program is missing: /gone/sks", "sks setup claude-code"),
    ]
    sks("setup", "claude-code", "--yes")
    assert faults("claude-code") == []


@pytest.mark.parametrize(
    ("approval", "state"),
    [
        ("", "unapproved"),
        (f'trusted_hash = "sha256:{"0" * 64}"', "unapproved"),
        ('trusted_hash = "of a kind that a later Codex writes"', "installed"),
        ("enabled = false", "switched_off"),
    ],
)
def test_codex_runs_only_an_approved_hook(home, approval, state):
    sks("connect", "codex", "--hook", "--global")
    events = ("user_prompt_submit", "session_start", "subagent_start")
    file = home / ".codex/hooks.json"
    tables = [f"[hooks.state.'{file}:{event}:0:0']" for event in events]
    write(home / ".codex/config.toml", "".join(f"{table}\n{approval}\n" for table in tables))
    assert agents_by_name()["codex"]["hook"] == state


def test_a_setting_that_overrules_the_hook_is_reported(home, project):
    set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    file = write(project / ".claude/settings.local.json", '{"disableAllHooks": true}')
    assert faults("claude-code") == [
        ("The hook is turned off by the setting disableAllHooks.", f"Change that in {file}")
    ]


def test_plugins_have_their_own_costs_and_all_fits_80_columns(home):
    for plugin, skills in (("small", 1), ("a-plugin-with-a-long-name" * 3, 4)):
        for number in range(skills):
            root = home / f".claude/plugins/cache/market/{plugin}/1.0/skills"
            skill(f"{plugin[:40]}-{number}", root=root)
    claude = agents_by_name()["claude-code"]
    assert [plugin["skills"] for plugin in claude["plugins"]] == [4, 1]
    assert sum(plugin["tokens"] for plugin in claude["plugins"]) - claude["tokens"] in (0, 1)
    printed = sks("status").stdout
    assert "small: 1 skill" in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_damaged_settings_are_reported_first(home):
    file = write(home / ".claude/settings.json", "{oops")
    assert faults("claude-code") == [("Its settings can't be read.", f"Fix {file}")]


@pytest.mark.parametrize(
    ("agent", "file", "values"),
    [
        ("claude-code", ".claude/settings.json", {"permissions": {"deny": ["mcp__sks"]}}),
        ("claude-code", ".claude.json", {"projects": {"HERE": {"disabledMcpServers": ["sks"]}}}),
        ("gemini", ".gemini/mcp-server-enablement.json", {"sks": {"enabled": False}}),
    ],
)
def test_a_server_that_is_turned_off_is_not_connected(home, project, agent, file, values):
    set_up_agents(Library(), AGREED, UserServers(), [agent])
    earlier = json.loads((home / file).read_text()) if (home / file).exists() else {}
    write(home / file, json.dumps(earlier | values).replace("HERE", project.as_posix()))
    assert agents_by_name()[agent]["connected"] is False
    assert "turned off" in faults(agent)[0][0]


@pytest.mark.needs_posix
@pytest.mark.parametrize(
    ("code", "cause"), [("exit 0", "it printed nothing"), ("echo No module >&2", "No module")]
)
def test_a_hook_that_fails_silently_is_reported(home, monkeypatch, code, cause):
    program = write(home / "bin/sks", f"#!/bin/sh\n{code}\n")
    program.chmod(0o755)
    monkeypatch.setattr(hook_command, "find_sks_executable", lambda prefer_name: str(program))
    set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    claude = agents_by_name()["claude-code"]
    assert claude["hook"] == "broken"
    assert claude["faults"][0]["cause"] == f"The hook failed a test run: {cause}"


@pytest.mark.needs_posix
def test_status_runs_no_program_that_a_project_names(home, project):
    (home / ".claude").mkdir()
    program = write("bin/sks", f"#!/bin/sh\ntouch {project}/ran\n")
    program.chmod(0o755)
    handler = {
        "type": "command",
        "command": hook_command.format_for_sh("claude-code", str(program)),
    }
    hooks = {"UserPromptSubmit": [{"hooks": [handler]}]}
    write(".claude/settings.json", json.dumps({"hooks": hooks}))
    assert agents_by_name()["claude-code"]["hook"] == "installed"
    assert not (project / "ran").exists()
