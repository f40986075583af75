import os

import pytest
from support import script, skill, sks, sks_json
from support.changing import lock_of


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("by_path", [False, True])
@pytest.mark.parametrize("is_installed", [False, True])
def test_a_skill_is_given_to_an_agent_and_taken_away(home, own, tmp_path, is_installed, by_path):
    skill("pdf", root=tmp_path / "source" if is_installed else own)
    if is_installed:
        sks("add", tmp_path / "source")
    link = home / ".claude/skills/pdf"
    command = ("link", own / "pdf" if by_path else "pdf", "--agent", "claude", "--json")
    assert [one["new"] for one in sks_json(*command)["skills"]] == [True]
    assert [one["new"] for one in sks_json(*command)["skills"]] == [False]
    link.unlink()
    sks("install", "--global")
    assert link.resolve() == own / "pdf"
    assert sks_json(*command, "--remove")["removed"] == [str(link)]
    sks("install", "--global")
    assert not os.path.lexists(link)
    assert (own / "pdf/SKILL.md").exists()
    assert "linked" not in lock_of(own)


@pytest.mark.needs_symlinks
def test_only_a_symlink_is_removed_and_other_agents_keep_theirs(home, own):
    real = skill("real", root=home / ".claude/skills")
    assert "sks rm" in sks("link", "real", "--agent", "claude", "--remove", code=1).stderr
    sks("link", "real", "--agent", "codex")
    chained = home / ".cursor/skills/real"
    chained.parent.mkdir(parents=True)
    chained.symlink_to(home / ".agents/skills/real")
    (home / ".gemini").mkdir()
    assert (
        "Gemini CLI reads the same folder"
        in sks("link", "real", "--agent", "codex", "--remove").stderr
    )
    assert (chained / "SKILL.md").samefile(real)


@pytest.mark.needs_symlinks
def test_a_projects_skill_is_linked_inside_the_project(home, project):
    skill("seed")
    sks("link", "seed", "--agent", "claude-code")
    assert os.readlink(project / ".claude/skills/seed") == "../../skills/seed"
    assert not (home / ".claude").exists()


def test_a_script_or_a_taken_path_is_refused(home, own):
    script("tool", root=own)
    sks("link", "tool", "--agent", "codex", code=2)
    skill("pdf", root=own)
    theirs = skill("other", root=home / ".claude/skills", folder="pdf")
    assert sks_json("link", "pdf", "--agent", "claude", "--json", code=1)["error"] == "skill_exists"
    assert not theirs.parent.is_symlink()


@pytest.mark.needs_symlinks
def test_an_unrelated_folder_does_not_hide_a_name(home, own, project):
    skill("docs", "Writes the manual of a library", root=own)
    (project / "docs").mkdir()
    sks("link", "docs", "--agent", "codex")
    sks("check", "docs")
    assert (home / ".agents/skills/docs").resolve() == own / "docs"
