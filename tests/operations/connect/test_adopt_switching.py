import json
import tomllib

import pytest
from support import found, skill, sks, sks_json, tree_of, write
from support.changing import adopt

from sks import Library, SksError, agents
from sks.operations.connect.adopt import switching
from sks.skills import bridge

FOLDERS = {"claude-code": ".claude", "codex": ".codex", "gemini": ".gemini"}


def switch(*names, **options):
    return adopt(*names, move=False, **options)


def overrides(home):
    return json.loads((home / ".claude/settings.json").read_text())["skillOverrides"]


@pytest.fixture
def claude(home):
    for name in ("pdf", "always"):
        skill(name, root=home / ".claude/skills")
    return home / ".claude/skills"


def test_each_agent_gets_its_kind_of_switch(home):
    paths = [
        skill("Pdf", root=home / folder / "skills", folder="dir") for folder in FOLDERS.values()
    ]
    switch("pdf")
    assert overrides(home) == {"dir": "name-only"}
    codex = tomllib.loads((home / ".codex/config.toml").read_text())
    assert codex == {"skills": {"config": [{"path": str(paths[1]), "enabled": False}]}}
    gemini = json.loads((home / ".gemini/settings.json").read_text())
    assert gemini == {"skills": {"disabled": ["Pdf"]}}


@pytest.mark.parametrize("agent", FOLDERS)
@pytest.mark.parametrize("start", [None, "", "\ufeff"])
def test_skills_stay_served_and_undo_restores_the_bytes(home, agent, start):
    folder = home / FOLDERS[agent]
    skill("pdf", root=folder / "skills")
    if start is not None and agent == "codex":
        write(folder / "config.toml", start + '# mine\r\nmodel = "m"\r\n')
    elif start is not None:
        write(folder / "settings.json", start + '{\r\n\t"theme": "dark"\r\n}')
    before = tree_of(folder)
    saved = switch(agent=agent).tokens_saved
    assert saved > 0
    assert found("pdf") == ["pdf"]
    assert not switch(agent=agent).new_switches
    assert switch(undo=True).tokens_saved == -saved
    assert tree_of(folder) == before


def test_switching_needs_consent(claude, home):
    assert "--yes" in sks("adopt", "--agent", "claude", code=1).stderr
    assert not (home / ".claude/settings.json").exists()


@pytest.mark.parametrize("value", ["on", "off", "name-only"])
def test_a_switch_of_the_users_is_neither_changed_nor_undone(claude, home, value):
    write(home / ".claude/settings.json", json.dumps({"skillOverrides": {"pdf": value}}))
    result = sks_json("adopt", "--agent", "claude", "--yes", "--json")
    assert list(result["left_listed"]) == [str(claude / "pdf/SKILL.md")]
    assert "has a switch" in sks("adopt", "pdf", "--yes", code=1).stderr
    switch(undo=True)
    assert overrides(home) == {"pdf": value}


def test_a_switch_that_the_user_turned_off_stays_off(claude, home):
    switch("pdf")
    write(home / ".claude/settings.json", '{"skillOverrides": {"pdf": "off"}}')
    assert found("pdf") == []
    assert "Your own switch" in switch(undo=True).warnings[0]
    assert overrides(home) == {"pdf": "off"}


def test_except_relists_and_is_remembered_until_the_skill_is_named(claude, home):
    switch(agent="claude")
    assert "Relisted 1 skill" in sks("adopt", "--except", "ALWAYS", "--yes").stdout
    switch(agent="claude")
    assert overrides(home) == {"pdf": "name-only"}
    assert switching.planned(Library(), agents.named("claude")) == []
    switch("always")
    switch(undo=True)
    assert switch(agent="claude").adopted == {"always", "pdf"}


def test_wrong_names_change_nothing(claude, home):
    for options in ({"keep": ["alwyas"], "agent": "claude"}, {"keep": ["pdf"], "undo": True}):
        with pytest.raises(SksError):
            switch(**options)
    with pytest.raises(SksError, match="No adopted skill"):
        switch("pdf", undo=True)
    assert not (home / ".claude/settings.json").exists()


def test_only_the_users_ordinary_skills_are_planned(home):
    folder = home / ".codex/skills"
    for name in ("plain", "explicit", bridge.NAME, bridge.FORMER_NAME):
        skill(name, root=folder)
    write(folder / "explicit/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    skill("slash", more="disable-model-invocation: true\n", root=folder)
    skill("built-in", root=folder / ".system")
    skill("teams", root=".agents/skills")
    [planned] = switching.planned(Library(), agents.named("codex"), by_setup=True)
    assert (planned.skill, planned.by_setup) == ("plain", True)


def test_undo_can_be_for_one_skill_or_one_agent(claude, home):
    skill("pdf", root=home / ".gemini/skills")
    switch("pdf", "always")
    switch("always", undo=True)
    switch(agent="gemini", undo=True)
    assert [(one.agent, one.skill) for one in switching.recorded()] == [("claude-code", "pdf")]


def test_it_warns_of_an_agent_that_could_not_reach_the_skills(home):
    skill("pdf", root=home / ".codex/skills")
    assert "sks setup codex" in sks("adopt", "--agent", "codex", "--dry-run").stderr
    sks("connect", "codex", "--global")
    assert switch(agent="codex").warnings == []


def test_a_projects_namesake_is_still_served(home):
    skill("pdf", "Mine", root=home / ".gemini/skills")
    switch("pdf")
    skill("pdf", "Theirs", root=".gemini/skills")
    assert [one.disabled for one in Library().skills()] == [False, False]


def test_damaged_settings_are_refused_before_the_question(claude, home):
    write(home / ".claude/settings.json", "{oops")
    assert "was left alone" in sks("adopt", "--agent", "claude", code=1).stderr
