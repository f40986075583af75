import os

import pytest

from sks import SksError, agents
from sks.agents.settings import expand_user_path


def test_no_two_agents_share_a_name():
    names = [name for agent in agents.AGENTS for name in (agent.name, *agent.aliases)]
    assert len(names) == len(set(names))


def test_agent_names_accept_any_spelling_and_a_typo_gets_a_hint():
    assert agents.get_by_name("Claude Code") is agents.get_by_name("claude")
    with pytest.raises(SksError, match=r"Did you mean.*codex"):
        agents.get_by_name("codx")


def test_every_users_path_is_below_the_home_folder(home, monkeypatch):
    for variable in set(agents.FOLDER_VARIABLES) - {"APPDATA"}:
        monkeypatch.delenv(variable, raising=False)
    for agent in agents.AGENTS:
        files = [part.user for part in (agent.mcp, agent.hook) if part]
        for path in [
            *agent.user_folders(),
            *agent.install_markers(),
            *map(expand_user_path, files),
        ]:
            assert path.startswith(f"{home}{os.sep}")
            assert "$" not in path


def test_an_environment_variable_relocates_an_agents_files_unless_it_is_relative(
    home, tmp_path, monkeypatch
):
    claude = agents.get_by_name("claude")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert claude.user_folders() == [str(tmp_path / "skills")]
    assert expand_user_path(claude.mcp.user) == str(tmp_path / ".claude.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "relative")
    assert claude.user_folders() == [str(home / ".claude/skills")]


def test_a_shared_folder_does_not_mark_any_agent_as_installed(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (home / ".agents/skills").mkdir(parents=True)
    assert agents.list_installed() == []
    (home / ".codex").mkdir()
    assert agents.list_installed() == [agents.get_by_name("codex")]
