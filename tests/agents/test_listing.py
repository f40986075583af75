import json

import pytest
from support import skill, write

from sks import Library, agents
from sks.agents.listing import Listing
from sks.agents.settings import AgentSettings

LONG = "word " * 199 + "word"


def listing_of(agent):
    library, agent = Library(), agents.get_by_name(agent)
    loaded = library.make_skill_locator().find_skills_loaded_by(agent, library.config())
    return Listing(agent, loaded, AgentSettings(library.project))


def install(count, folder, description=LONG):
    return [skill(f"skill-{number:03}", description, root=folder) for number in range(count)]


def test_claude_code_keeps_every_name_and_drops_descriptions_past_its_cap(home):
    install(40, home / ".claude/skills")
    listing = listing_of("claude-code")
    assert (listing.skills, listing.dropped_descriptions) == (40, 17)
    assert 5500 < listing.tokens < 5900


@pytest.mark.parametrize(
    "settings",
    [{"skillListingBudgetFraction": 0.003}, {"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "9000"}}],
)
def test_claude_code_follows_its_budget(home, settings):
    install(40, home / ".claude/skills")
    write(home / ".claude/settings.json", json.dumps(settings))
    listing = listing_of("claude-code")
    assert (listing.skills, listing.dropped_descriptions) == (40, 38)


def test_codex_listing_includes_descriptions_where_the_user_enabled_them(home):
    install(2, home / ".agents/skills")
    write(home / ".codex/config.toml", "[features]\nomit_skill_descriptions = false\n")
    listing = listing_of("codex")
    assert (listing.tokens, listing.names_only) == (522, False)


def test_claude_code_cuts_a_long_description(home):
    skill("long", LONG * 3, root=home / ".claude/skills")
    assert 380 < listing_of("claude-code").tokens < 390


def test_claude_code_lists_only_the_name_of_a_name_only_skill(home):
    install(2, home / ".claude/skills")
    overrides = {"skill-000": "name-only", "skill-001": "off"}
    write(home / ".claude/settings.json", json.dumps({"skillOverrides": overrides}))
    listing = listing_of("claude-code")
    assert (listing.skills, listing.tokens, listing.dropped_descriptions) == (1, 3, 0)


def test_codex_listing_costs_only_names_and_paths(home):
    install(2, home / ".agents/skills")
    listing = listing_of("codex")
    assert (listing.tokens, listing.dropped_descriptions, listing.names_only) == (22, 0, True)


def test_codex_leaves_out_the_skills_past_its_cap(home):
    install(500, home / ".agents/skills", "Short")
    listing = listing_of("codex")
    assert 400 < listing.skills < 500


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("policy:\n  allow_implicit_invocation: false\n", 0),
        ("\ufeffpolicy:\r\n  allow_implicit_invocation: False\r\n", 0),
        ("policy:\n  allow_implicit_invocation: true\n", 1),
        ("policy: [\n", 1),
    ],
)
def test_codex_follows_a_skills_own_policy(home, text, listed):
    (path,) = install(1, home / ".agents/skills")
    write(path.parent / "agents/openai.yaml", text)
    assert listing_of("codex").skills == listed


def test_gemini_has_no_cap(home):
    install(40, home / ".gemini/skills")
    listing = listing_of("gemini")
    assert listing.tokens > 40 * 250
    assert listing.dropped_descriptions == 0


def test_an_override_applies_only_to_its_own_agent(home):
    first, _, _ = install(3, home / ".agents/skills")
    write(home / ".codex/config.toml", f"[[skills.config]]\npath = '{first}'\nenabled = false\n")
    disabled = {"skills": {"disabled": ["skill-001", "skill-002"]}}
    write(home / ".gemini/settings.json", json.dumps(disabled))
    assert (listing_of("codex").skills, listing_of("gemini").skills) == (2, 1)


@pytest.mark.parametrize(("agent", "listed"), [("claude-code", 0), ("codex", 1), ("gemini", 1)])
def test_only_some_agents_obey_the_header_that_hides_a_skill(home, agent, listed):
    for folder in (".claude", ".agents"):
        skill("hidden", more="disable-model-invocation: true\n", root=home / folder / "skills")
    assert listing_of(agent).skills == listed
