"""The menu, the hook, the MCP server and `--agent` offer an agent the same skills."""

import json

import pytest
from support import global_config, skill, sks, sks_json, write
from support.clients import call, in_process

from sks.agent_view.agent_library import AgentLibrary

pytestmark = pytest.mark.anyio

NAME = "release-notes"
EVERYWHERE = {"menu or listing", "hook", "search", "show", "search_skills", "get_skill_details"}


async def offered_by(agent):
    """Return the ways by which the agent's model could come to the skill."""
    library = AgentLibrary(agent)
    sight = library.get_agent_view()
    event = json.dumps({"prompt": f"use the {NAME} skill"})
    searched = sks_json("search", NAME, "--agent", agent, "--json")
    async with in_process(agent=agent) as client:
        found = await call(client, "search_skills", query=NAME)
        details = await call(client, "get_skill_details", skill_id=NAME)
    ways = {
        "menu or listing": NAME in sight.menu or bool(sight.listed.keys() - sight.withheld),
        "hook": NAME in sks("hook", agent, stdin=event).stdout,
        "search": bool(searched),
        "show": not sks("show", NAME, "--agent", agent, code=0 if searched else 1).returncode,
        "search_skills": bool(found["results"]),
        "get_skill_details": details["ok"],
    }
    return {way for way, is_offered in ways.items() if is_offered}


@pytest.mark.parametrize("rule", [f"Skill({NAME})", f"Skill({NAME} *)", "Skill(release*)"])
async def test_what_an_agent_denies_is_withheld_from_that_agent(home, own, rule):
    skill(NAME, root=own)
    write(home / ".claude/settings.json", json.dumps({"permissions": {"deny": [rule]}}))
    assert await offered_by("claude-code") == set()
    assert await offered_by("codex") == EVERYWHERE


async def test_a_user_invoked_only_skill_is_withheld_from_all_agents(home):
    path = skill(NAME, root=home / ".agents/skills")
    write(path.parent / "agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    assert await offered_by("claude-code") == await offered_by("codex") == set()
    assert sks_json("search", NAME, "--json")


async def test_an_agents_built_in_skill_is_for_that_agent_alone(home):
    skill(NAME, root=home / ".codex/skills/.system")
    assert await offered_by("claude-code") == set()
    assert await offered_by("codex") == EVERYWHERE


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("", {"skillOverrides": {"folder": "off"}}),
        ("", {"permissions": {"deny": ["Skill(folder)"]}}),
        ("", {"permissions": {"deny": ["Skill"]}}),
        ("disable-model-invocation: true\n", {}),
    ],
)
async def test_denying_a_skill_also_withholds_its_other_versions(home, own, header, settings):
    skill(NAME, more=header, root=home / ".claude/skills", folder="folder")
    skill(NAME, "Another version", root=own)
    write(home / ".claude/settings.json", json.dumps(settings))
    assert await offered_by("claude-code") == set()


async def test_denying_the_agents_own_tool_leaves_the_other_skills(home, own):
    skill(NAME, root=own)
    write(home / ".claude/settings.json", '{"permissions": {"deny": ["Skill"]}}')
    assert await offered_by("claude-code") == EVERYWHERE


def test_a_projects_copy_cannot_hide_the_users_skill(own):
    skill(NAME, root=own)
    write(skill(NAME).parent / "agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    assert NAME in AgentLibrary("codex").get_agent_view().menu


@pytest.mark.parametrize(
    "config",
    [
        "scan_paths: [",
        "scan_paths: skills\nagent_skills: false",
        "ignore_patterns: ['*']",
        "max_file_size: 1",
    ],
)
async def test_a_projects_config_cannot_hide_the_users_skills(home, config):
    skill(NAME, root=home / ".agents/skills")
    write("skillscripts.yaml", config)
    assert await offered_by("claude-code") == EVERYWHERE


def test_a_projects_config_applies_to_its_own_folders(tmp_path):
    skill("wanted")
    skill("draft")
    skill("users", root=tmp_path / "collection")
    global_config(f"scan_paths: ['{tmp_path / 'collection'}']")
    write("skillscripts.yaml", "scan_paths: skills\nignore_patterns: [draft]")
    assert [one.name for one in AgentLibrary("codex").skills()] == ["users", "wanted"]
