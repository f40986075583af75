import json

import pytest
from support import skill, write
from support.earlier import set_up_by_2_1_0

from sks import Library
from sks.agent_view.agent_library import AgentLibrary


def disabled():
    return [one.name for one in Library().skills() if one.disabled]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"dir": "off"}, ["pdf"]),
        ({"dir": "user-invocable-only"}, ["pdf"]),
        ({"dir": "name-only"}, []),
        ({"pdf": "off"}, []),
        ({"dir": ["off"]}, []),
        ("off", []),
    ],
)
def test_claude_code_overrides_match_the_folder_name(home, overrides, expected):
    skill("pdf", root=home / ".claude/skills", folder="dir")
    assert disabled() == []
    write(home / ".claude/settings.json", json.dumps({"skillOverrides": overrides}))
    assert disabled() == expected


def test_a_projects_settings_override_the_users(home):
    skill("pdf", root=home / ".claude/skills")
    write(home / ".claude/settings.json", '{"skillOverrides": {"pdf": "off"}}')
    write(".claude/settings.local.json", '{"skillOverrides": {"pdf": "on"}}')
    assert disabled() == []


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("way", ["link", "real", "name"])
def test_codex_overrides_match_either_path_or_the_name(home, tmp_path, way):
    real = skill("pdf", root=tmp_path / "elsewhere")
    link = home / ".codex/skills/tools/pdf"
    link.parent.mkdir(parents=True)
    link.symlink_to(real.parent)
    key = {"link": f"path = '{link}/SKILL.md'", "real": f"path = '{real}'", "name": "name = 'pdf'"}
    write(home / ".codex/config.toml", f"[[skills.config]]\n{key[way]}\nenabled = false\n")
    assert disabled() == ["pdf"]


def test_a_skill_that_another_agent_loads_stays_enabled(home):
    skill("pdf", root=home / ".agents/skills")
    write(home / ".gemini/settings.json", '\ufeff{"skills": {"disabled": ["PDF"]}} // mine\r\n')
    assert disabled() == ["pdf"]
    write(home / ".codex/config.toml", "")
    assert disabled() == []


def off_in_gemini():
    library = AgentLibrary("gemini")
    return "pdf" not in [one.name for one in library.list_offered_skills(library.skills())]


@pytest.mark.parametrize("names", [["pdf", "PDF"], ["PDF", "pdf"], ["pdf", "pdf"]])
def test_a_users_override_next_to_one_from_sks_counts_as_the_users(home, names):
    set_up_by_2_1_0()
    assert not off_in_gemini()
    write(home / ".gemini/settings.json", json.dumps({"skills": {"disabled": names}}))
    assert off_in_gemini()


def test_a_projects_override_is_not_mistaken_for_one_from_sks(home):
    set_up_by_2_1_0()
    write(".gemini/settings.json", '{"skills": {"disabled": ["pdf"]}}')
    assert off_in_gemini()


@pytest.mark.parametrize("text", ["[", "skills = 3", "[skills]\nconfig = [1, {path = 2}]"])
def test_malformed_settings_disable_nothing(home, text):
    skill("pdf", root=home / ".codex/skills")
    write(home / ".codex/config.toml", text)
    write(home / ".claude/settings.json", "[1]")
    assert [one.disabled for one in Library().skills()] == [False]
