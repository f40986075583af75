import os

import pytest
from support import git, listed, skill

from sks import Library, agents
from sks.config.agent_folders import list_project_skill_folders
from sks.install.state.agent_symlinks import list_skill_symlinks


def test_every_folder_of_every_agent_is_scanned(home, project):
    folders = set()
    for agent in agents.AGENTS:
        assert set(agent.borrowed) <= {*agent.user, *agent.project}
        assert all(folder.startswith(str(home)) for folder in agent.user_folders())
        folders |= {*agent.user_folders(), *agent.project_folders(str(project))}
    for number, folder in enumerate(folders):
        skill(f"s{number}", root=folder)
    assert {one.root for one in Library().skills()} == folders


def test_an_environment_variable_relocates_an_agents_folder(home, tmp_path, monkeypatch):
    skill("usual", root=home / ".claude/skills")
    skill("moved", root=tmp_path / "claude/skills")
    assert listed() == ["usual"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert listed() == ["moved"]


def test_a_newly_created_folder_is_found(home):
    assert listed() == []
    skill("late", root=home / ".config/goose/skills")
    assert listed() == ["late"]


def test_folders_are_found_from_the_working_folder_up_to_the_git_root(project, monkeypatch):
    git(project, "init")
    for name, folder in (("top", "."), ("web", "pkg/web"), ("api", "pkg/api"), ("above", "..")):
        skill(name, root=project / folder / ".claude/skills")
    monkeypatch.chdir(project / "pkg/web")
    assert listed() == ["top", "web"]


@pytest.mark.needs_symlinks
def test_a_generically_named_folder_counts_only_if_its_agent_is_installed(home, project):
    plain = skill("a").parent.parent
    (plain / "link").symlink_to("a")
    assert str(plain) not in list_project_skill_folders(str(project))
    assert list_skill_symlinks(str(project)) == []
    (home / ".openclaw").mkdir()
    assert list_skill_symlinks(str(project)) == [str(plain / "link")]


@pytest.mark.parametrize(
    ("name", "expected"), [("claude", ["flat"]), ("codex", ["flat", "nested"])]
)
def test_only_some_agents_load_nested_skills(name, expected):
    agent = agents.get_by_name(name)
    folder = agent.user_folders()[0]
    skill("flat", root=folder)
    skill("nested", root=os.path.join(folder, "ops"))
    library = Library()
    loaded = library.make_skill_locator().find_skills_loaded_by(agent, library.config())
    assert [one.skill.name for one in loaded] == expected
