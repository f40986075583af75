import json

import pytest
from support import found, skill, sks, sks_json, tree_of, write
from support.changing import adopt, do
from support.earlier import set_up_by_2_1_0

from sks import Library
from sks.author import disabling
from sks.author.selection import SkillSelection
from sks.formats import jsonc


def switch(*names, disabled=True):
    return do(disabling.set_disabled, Library(), SkillSelection(list(map(str, names))), disabled)


def disabled_in_gemini(folder):
    return json.loads((folder / ".gemini/settings.json").read_text())["skills"]["disabled"]


@pytest.fixture
def shared(home):
    """The folder that Codex and Gemini CLI both read, with both installed."""
    write(home / ".codex/config.toml", "# mine\n")
    write(home / ".gemini/settings.json", "{}\n")
    for name in ("a", "b"):
        skill(name, root=home / ".agents/skills")
    return home / ".agents/skills"


def test_the_result_says_whether_anything_changed():
    path = str(skill("a"))
    expected = {"name": "a", "path": path, "disabled": True, "changed": True}
    assert expected.items() <= sks_json("disable", "a", "--json").items()
    assert "already disabled" in sks("disable", "a").stdout


def test_several_skills_are_hidden_from_both_agents_and_come_back(shared, home):
    folders = [home / name for name in (".codex", ".gemini", ".agents")]
    before = list(map(tree_of, folders))
    sks("disable", "a", "b", "--dry-run")
    sks("disable", "a", "missing", code=1)
    assert list(map(tree_of, folders)) == before
    assert len(sks_json("disable", "a", "b", "--json")["skills"]) == 2
    assert disabled_in_gemini(home) == ["a", "b"]
    assert (home / ".codex/config.toml").read_text().count("enabled = false") == 2
    sks("enable", "a", "b")
    assert list(map(tree_of, folders)) == before


def test_disabling_reuses_an_override_from_an_earlier_release(home):
    set_up_by_2_1_0()
    paths = [home / folder / "skills/pdf" for folder in (".claude", ".agents")]
    switch(*paths)
    switch(*paths, disabled=False)
    assert (disabled_in_gemini(home), found("pdf")[0]) == (["pdf"], "pdf")
    switch(*paths)
    adopt(undo=True)
    assert disabled_in_gemini(home) == ["pdf"]


def test_a_projects_skill_gets_its_override_in_the_project(shared, home, project):
    skill("teams", root=".gemini/skills")
    switch("teams")
    assert disabled_in_gemini(project) == ["teams"]
    assert (home / ".gemini/settings.json").read_text() == "{}\n"
    switch("teams", disabled=False)
    assert not (project / ".gemini/settings.json").exists()


@pytest.mark.needs_symlinks
def test_a_project_cannot_redirect_the_override_outside_itself(shared, project, tmp_path):
    skill("teams", root=".gemini/skills")
    outside = write(tmp_path / "outside.json", "{}")
    (project / ".gemini/settings.json").symlink_to(outside)
    assert "is outside the project" in switch("teams")[0].warnings[0]
    assert outside.read_text() == "{}"


def test_another_skill_with_the_same_name_is_not_hidden(shared):
    skill("a", "Another", root=".gemini/skills")
    [result] = switch(shared / "a")
    assert "another skill with that name" in result.warnings[0]


def test_a_later_skill_with_the_same_name_is_still_served(shared):
    switch("a")
    path = skill("a", "Another", root=".gemini/skills")
    assert [one.path for one in Library().find("a") if not one.disabled] == [str(path)]


def test_it_warns_where_it_cannot_hide_a_skill(shared, home):
    write(home / ".codex/config.toml", "not toml")
    (home / ".config/opencode").mkdir(parents=True)
    said = sks("disable", "a").stderr
    assert "Codex may still list a" in said
    assert "OpenCode may still list a" in said
    assert disabled_in_gemini(home) == ["a"]


def test_enable_says_where_the_user_turned_a_skill_off(shared, home):
    settings = write(home / ".gemini/settings.json", '{"skills": {"disabled": ["A"]}}')
    assert str(settings) in sks("enable", "a").stderr
    write(home / ".codex/config.toml", '[[skills.config]]\nname = "a"\nenabled = false\n')
    switch("a")
    assert "still disabled" in sks("enable", "a", code=1).stdout
    assert disabled_in_gemini(home) == ["A"]


def test_comments_in_a_list_of_overrides_stay(shared, home):
    text = '{"skills": {"disabled": [\n  // noisy, and slow\n  "other" // gone, soon\n]}}'
    settings = write(home / ".gemini/settings.json", text)
    switch("a", "b")
    assert jsonc.loads(settings.read_text())["skills"]["disabled"] == ["other", "a", "b"]
    write(settings, settings.read_text() + "// changed")
    switch("a", "b", disabled=False)
    assert jsonc.loads(settings.read_text()) == jsonc.loads(text)
    assert "// noisy, and slow" in settings.read_text()
    assert "// gone, soon" in settings.read_text()


def test_it_warns_that_a_plugin_update_enables_the_skill_again(home):
    skill("plugged", root=home / ".claude/plugins/cache/market/kit/1.0/skills")
    assert "disable the plugin in Claude Code" in sks("disable", "plugged").stderr
