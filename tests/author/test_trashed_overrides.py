"""`rm` takes a disabled skill's overrides with it, and `restore` brings them back."""

import tomllib
from pathlib import Path

from support import git, listed, skill, sks, tree_of, write


def test_restore_brings_back_the_override(home):
    skill("deploy", root=home / ".codex/skills")
    sks("disable", "deploy")
    config = home / ".codex/config.toml"
    disabled = config.read_text()
    sks("rm", "deploy", "--yes")
    assert not config.exists()
    sks("restore", "deploy")
    assert tomllib.loads(config.read_text()) == tomllib.loads(disabled)
    sks("enable", "deploy")
    assert not config.exists()


def test_a_same_named_skill_in_another_project_keeps_its_override(home, project, tmp_path):
    (home / ".codex").mkdir()
    for folder in (project, tmp_path / "other"):
        skill("deploy", root=folder / ".agents/skills")
        git(folder, "init")
        sks("disable", "deploy", cwd=folder)
    sks("rm", "deploy", "--yes")
    [switch] = tomllib.loads((home / ".codex/config.toml").read_text())["skills"]["config"]
    assert Path(switch["path"]).is_relative_to(tmp_path / "other")


def test_settings_that_cannot_be_changed_stop_the_whole_removal(home):
    skill("deploy", root=home / ".codex/skills")
    sks("disable", "deploy")
    config = home / ".codex/config.toml"
    write(config, config.read_text() + "[unclosed")
    before = tree_of(home)
    assert "config.toml" in sks("rm", "deploy", "--yes", code=1).stderr
    assert (tree_of(home), listed()) == (before, ["deploy"])


def test_a_comment_beside_the_overrides_survives(home):
    skill("pdf", root=home / ".codex/skills")
    mine = '[skills]\nconfig = [{path = "/v/SKILL.md", enabled = false}]  # broke the build\n'
    config = write(home / ".codex/config.toml", mine)
    for command in ("disable pdf", "rm pdf --yes", "restore pdf"):
        sks(*command.split())
        assert "# broke the build" in config.read_text()
    sks("enable", "pdf")
    assert config.read_text() == mine


def test_unchangeable_settings_do_not_block_a_restore(home):
    skill("deploy", root=home / ".codex/skills")
    sks("disable", "deploy")
    sks("rm", "deploy", "--yes")
    write(home / ".codex/config.toml", "[unclosed")
    assert "disable deploy again" in sks("restore", "deploy").stderr
    assert listed() == ["deploy"]
