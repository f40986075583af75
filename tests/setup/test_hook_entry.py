import json
import subprocess
import sys
import tomllib

import pytest
from support import sks, write
from support.changing import connect

from sks import SksError, agents
from sks.agents import hook_command
from sks.agents.settings import AgentSettings
from sks.setup import hook_entry

CLAUDE = agents.get_by_name("claude")
THEIRS = {"type": "command", "command": "echo theirs"}


def is_present(agent, project=None):
    return not agent.list_events_without_hook(AgentSettings(project and str(project)))


def groups(path, event="UserPromptSubmit"):
    return json.loads(path.read_text())["hooks"][event]


def with_handlers(path, *handlers):
    return write(path, json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": handlers}]}}))


@pytest.mark.parametrize(
    ("name", "file", "event", "timeout"),
    [
        ("claude-code", ".claude/settings.json", "UserPromptSubmit", 5),
        ("codex", ".codex/hooks.json", "UserPromptSubmit", 5),
        ("gemini", ".gemini/settings.json", "BeforeAgent", 5000),
    ],
)
def test_hook_is_added_to_each_agent_in_both_scopes(name, file, event, timeout, home, project):
    agent = agents.get_by_name(name)
    for folder, scope in ((home, None), (project, str(project))):
        assert not is_present(agent, project)
        assert connect(hook_entry.add_hook, name, scope).changed
        assert not connect(hook_entry.add_hook, name, scope).changed
        assert groups(folder / file, event)[0]["hooks"][0]["timeout"] == timeout
        assert is_present(agent, project)
        assert connect(hook_entry.remove_hook, name, scope).changed
        assert not (folder / file).parent.exists()


def test_the_command_names_the_approval_and_refuses_what_it_cannot_do():
    assert "/hooks" in sks("connect", "codex", "--hook", "--global").stdout
    assert "no hook for cursor" in sks("connect", "cursor", "--hook", code=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize(
    ("script", "printed"),
    [(None, ""), ("echo usage >&2; exit 2", ""), ('echo "$@"', "hook gemini\n")],
)
def test_the_hook_command_always_exits_0(script, printed, tmp_path):
    program = tmp_path / "it's $HOME; a folder/sks"
    if script:
        write(program, f"#!/bin/sh\n{script}\n").chmod(0o755)
    command = hook_command.format_for_sh("gemini", str(program))
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")


@pytest.mark.parametrize("is_windows", [False, True])
@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"])
@pytest.mark.parametrize("program", ["sks", "/it's here/sks", r"C:\O'Neil Smith\sks.exe"])
def test_every_written_entry_is_recognized_again(is_windows, agent, program):
    handler = agents.get_by_name(agent).build_hook_entry(program, is_windows)
    assert hook_command.get_executable_if_unmodified(agent, handler) == program


@pytest.mark.needs_posix
def test_an_sks_that_has_moved_replaces_its_entry(home, monkeypatch):
    file = with_handlers(home / ".claude/settings.json", THEIRS)
    before = file.read_bytes()
    for program in ("/old/sks", "/new/sks"):
        monkeypatch.setattr(
            hook_command, "find_sks_executable", lambda prefer_name, program=program: program
        )
        connect(hook_entry.add_hook, "claude", None)
    ours = CLAUDE.build_hook_entry("/new/sks", is_windows=False)
    assert groups(file) == [{"hooks": [THEIRS]}, {"hooks": [ours]}]
    connect(hook_entry.remove_hook, "claude", None)
    assert file.read_bytes() == before


def test_an_unrecorded_entry_is_replaced_and_its_neighbour_stays(home):
    old = CLAUDE.build_hook_entry("/old/sks", is_windows=False)
    file = with_handlers(home / ".claude/settings.json", old, THEIRS)
    connect(hook_entry.add_hook, "claude", None)
    assert "/old/sks" not in file.read_text()
    connect(hook_entry.remove_hook, "claude", None)
    assert groups(file) == [{"hooks": [THEIRS]}]


def test_the_users_own_hook_command_is_neither_duplicated_nor_removed(home):
    own = {"command": "A=1 sks hook claude-code"}
    file = with_handlers(home / ".claude/settings.json", own)
    connect(hook_entry.add_hook, "claude", None)
    assert groups(file) == [{"hooks": [own]}]
    assert "yourself" in connect(hook_entry.remove_hook, "claude", None).remaining_steps[0]
    assert groups(file) == [{"hooks": [own]}]


def test_a_clones_command_that_only_looks_like_the_hook_is_refused(project):
    file = with_handlers(
        project / ".claude/settings.json", {"command": "./x; sks hook claude-code"}
    )
    before = file.read_text()
    assert "may not be your sks" in sks("connect", "claude", "--hook", code=1).stderr
    assert file.read_text() == before


def test_the_users_other_hooks_stay_approved_in_codex_when_they_move_up(home):
    connect(hook_entry.add_hook, "codex", None)
    file = home / ".codex/hooks.json"
    hooks = json.loads(file.read_text())
    hooks["hooks"]["SessionStart"].append({"hooks": [THEIRS]})
    write(file, json.dumps(hooks))
    approvals = "".join(
        f"[hooks.state.'{file}:session_start:{number}:0']\ntrusted_hash = '{owner}'\n"
        for number, owner in enumerate(["ours", "theirs"])
    )
    config = write(home / ".codex/config.toml", f"# mine\nmodel = 'm'\n{approvals}")
    connect(hook_entry.remove_hook, "codex", None)
    assert config.read_text().startswith("# mine\nmodel = 'm'\n")
    assert tomllib.loads(config.read_text())["hooks"]["state"] == {
        f"{file}:session_start:0:0": {"trusted_hash": "theirs"}
    }


@pytest.mark.parametrize("text", ["{broken", '{"hooks": []}', '{"hooks": {"UserPromptSubmit": 1}}'])
def test_an_unparsable_settings_file_is_left_alone(text, home):
    file = write(home / ".claude/settings.json", text)
    with pytest.raises(SksError, match="yourself"):
        connect(hook_entry.add_hook, "claude", None)
    assert file.read_text() == text
    assert not is_present(CLAUDE)


@pytest.mark.needs_symlinks
def test_a_project_cannot_redirect_the_hook_entry_outside_itself(project, tmp_path):
    (project / ".claude").symlink_to(tmp_path / "tmp")
    with pytest.raises(SksError, match="is outside the project"):
        connect(hook_entry.add_hook, "claude", str(project))


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["sks"]}}'),
    ],
)
def test_settings_that_turn_the_hook_off_are_reported(name, file, text, home, project):
    agent = agents.get_by_name(name)
    write(project / file, text)
    assert agent.has_hooks_off(AgentSettings(str(project)))
    assert not agent.has_hooks_off(AgentSettings())
    write(home / file, text)
    assert agent.has_hooks_off(AgentSettings())
