import json
import os

import pytest
from support import found, read_sample, skill, sks, sks_json, tree_of, write
from support.changing import adopt, do, remove
from support.earlier import moved, set_up_by_2_1_0

from sks import Library, SksError
from sks.author.create import create_skill
from sks.author.draft import Draft
from sks.skills.skill import BRIDGE_NAME, FORMER_BRIDGE_NAME


def overrides(home):
    return json.loads((home / ".claude/settings.json").read_text())["skillOverrides"]


@pytest.fixture
def claude(home):
    for name in ("pdf", "always"):
        skill(name, root=home / ".claude/skills")
    return home / ".claude/skills"


def test_only_claude_code_gets_an_override_which_keeps_the_name_listed(home):
    for folder in (".claude", ".codex", ".gemini", ".cursor"):
        skill("Pdf", root=home / folder / "skills", folder="dir")
    before = tree_of(home)
    plan = adopt("pdf")
    assert overrides(home) == {"dir": "name-only"}
    assert [warning.split("'s")[0] for warning in plan.warnings] == [
        "Codex",
        "Gemini CLI",
        "Cursor",
    ]
    assert before.items() <= tree_of(home).items()
    assert not (home / ".codex/config.toml").exists()
    assert not (home / ".gemini/settings.json").exists()


@pytest.mark.parametrize("text", [None, '{\r\n\t"theme": "dark"\r\n}', '\ufeff{"theme": 1}'])
def test_skills_stay_served_and_undo_restores_the_bytes(home, text):
    skill("pdf", root=home / ".claude/skills")
    if text:
        write(home / ".claude/settings.json", text)
    before = tree_of(home / ".claude")
    saved = adopt(agent="claude").tokens_saved
    assert saved > 0
    assert found("pdf") == ["pdf"]
    assert not adopt(agent="claude").new_overrides
    assert adopt(undo=True).tokens_saved == -saved
    assert tree_of(home / ".claude") == before


def test_adopting_needs_consent(claude, home):
    assert "--yes" in sks("adopt", "--agent", "claude", code=1).stderr
    assert not (home / ".claude/settings.json").exists()


@pytest.mark.parametrize("value", ["on", "off", "name-only"])
def test_an_override_of_the_users_is_neither_changed_nor_undone(claude, home, value):
    write(home / ".claude/settings.json", json.dumps({"skillOverrides": {"pdf": value}}))
    result = sks_json("adopt", "--agent", "claude", "--yes", "--json")
    assert list(result["left_listed"]) == [str(claude / "pdf/SKILL.md")]
    assert "already have an override" in sks("adopt", "pdf", "--yes", code=1).stderr
    adopt(undo=True)
    assert overrides(home) == {"pdf": value}


def test_a_skill_that_the_user_turned_off_stays_off(claude, home):
    adopt("pdf")
    write(home / ".claude/settings.json", '{"skillOverrides": {"pdf": "off"}}')
    assert found("pdf") == []
    assert "Your own setting" in adopt(undo=True).warnings[0]
    assert overrides(home) == {"pdf": "off"}


def test_except_lists_a_skill_again_and_is_remembered(claude, home):
    adopt(agent="claude")
    assert "Relisted 1 skill" in sks("adopt", "--except", "ALWAYS", "--yes").stdout
    adopt(agent="claude")
    assert overrides(home) == {"pdf": "name-only"}
    adopt("always")
    adopt(undo=True)
    assert adopt(agent="claude").adopted == {"always", "pdf"}


def test_wrong_names_change_nothing(claude, home):
    for options in ({"keep": ["alwyas"], "agent": "claude"}, {"keep": ["pdf"], "undo": True}):
        with pytest.raises(SksError):
            adopt(**options)
    with pytest.raises(SksError, match="No adopted skill"):
        adopt("pdf", undo=True)
    assert not (home / ".claude/settings.json").exists()


def test_only_the_users_ordinary_skills_are_adopted(home):
    folder = home / ".claude/skills"
    for name in ("plain", BRIDGE_NAME, FORMER_BRIDGE_NAME):
        skill(name, root=folder)
    skill("slash", more="disable-model-invocation: true\n", root=folder)
    skill("teams", root=".claude/skills")
    skill("plugged", root=home / ".claude/plugins/cache/m/p/1.0/skills")
    assert adopt(agent="claude").adopted == {"plain"}
    with pytest.raises(SksError, match="not in any agent's user-level folder"):
        adopt("plugged")


def test_undo_can_be_for_one_skill(claude, home):
    adopt("pdf", "always")
    adopt("always", undo=True)
    assert overrides(home) == {"pdf": "name-only"}


def test_damaged_settings_are_refused_before_the_question(claude, home):
    write(home / ".claude/settings.json", "{oops")
    assert "was not changed" in sks("adopt", "--agent", "claude", code=1).stderr


def test_undo_removes_the_overrides_of_2_1_0_in_one_agent_or_all(home):
    set_up_by_2_1_0()
    adopt(agent="gemini", undo=True)
    assert "disabled" not in (home / ".gemini/settings.json").read_text()
    assert "enabled = false" in (home / ".codex/config.toml").read_text()
    adopt(undo=True)
    assert "enabled = false" not in (home / ".codex/config.toml").read_text()
    assert "name-only" not in (home / ".claude/settings.json").read_text()


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("asked", [{"undo": True}, {"keep": ["shared"]}])
def test_a_moved_skill_comes_back_with_its_symlinks(home, own, asked):
    folder = skill("shared", root=home / ".agents/skills").parent
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/shared").symlink_to("../../.agents/skills/shared")
    before = tree_of(home / ".agents") | tree_of(home / ".claude")
    moved(folder, [home / ".claude/skills/shared"])
    assert adopt(**asked).tokens_saved < 0
    assert tree_of(home / ".agents") | tree_of(home / ".claude") == before
    assert os.listdir(own) == []


def test_undo_overwrites_nothing_that_has_taken_a_moved_skills_place(home, own):
    moved(skill("a", "Old", root=home / ".claude/skills").parent)
    skill("a", "New", root=home / ".claude/skills")
    assert "already exists" in sks("adopt", "--undo", "--yes", code=1).stderr
    assert "Old" in (own / "a/SKILL.md").read_text()


def test_undo_keeps_a_new_skill_at_the_path_of_a_removed_one(home, own):
    moved(skill("a", root=home / ".claude/skills").parent)
    remove("a")
    do(create_skill, Library(), Draft("a", "Unrelated"))
    assert not adopt(undo=True).skipped
    assert (own / "a").exists()


@pytest.mark.needs_symlinks
def test_undo_restores_the_symlinks_that_version_2_0_dropped(home, own):
    sample = read_sample("linked-adoption/adopted.json")
    write(home / ".local/share/skillscripts/adopted.json", sample)
    skill("shared", root=own)
    assert not adopt(undo=True).skipped
    assert (home / ".claude/skills/shared").resolve() == home / ".agents/skills/shared"
    assert os.listdir(own) == []
