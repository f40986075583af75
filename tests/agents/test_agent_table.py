import os

import pytest

from sks import SksError, agents
from sks.agents.settings import user_path


def test_no_two_agents_share_a_name():
    names = [name for agent in agents.AGENTS for name in (agent.name, *agent.aliases)]
    assert len(names) == len(set(names))


def test_an_agent_is_known_by_any_spelling_and_a_slip_gets_a_hint():
    assert agents.named("Claude Code") is agents.named("claude")
    with pytest.raises(SksError, match=r"Did you mean.*codex"):
        agents.named("codx")


def test_every_users_path_is_below_the_home_folder(home, monkeypatch):
    for variable in set(agents.VARIABLES) - {"APPDATA"}:
        monkeypatch.delenv(variable, raising=False)
    for agent in agents.AGENTS:
        files = [part.user for part in (agent.mcp, agent.hook) if part]
        for path in [*agent.user_folders(), *agent.markers(), *map(user_path, files)]:
            assert path.startswith(f"{home}{os.sep}")
            assert "$" not in path


def test_a_variable_moves_an_agents_files_unless_it_is_relative(home, tmp_path, monkeypatch):
    claude = agents.named("claude")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert claude.user_folders() == [str(tmp_path / "skills")]
    assert user_path(claude.mcp.user) == str(tmp_path / ".claude.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "relative")
    assert claude.user_folders() == [str(home / ".claude/skills")]


def test_a_folder_that_agents_share_shows_none_of_them(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (home / ".agents/skills").mkdir(parents=True)
    assert agents.installed() == []
    (home / ".codex").mkdir()
    assert agents.installed() == [agents.named("codex")]
