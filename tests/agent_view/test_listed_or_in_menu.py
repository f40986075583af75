"""A skill is left out of the menu only if the agent plainly loads it from where it was started."""

import json

import pytest
from support import commit, skill, sks, sks_json, write

from sks import Library
from sks.agent_view.agent_library import AgentLibrary
from sks.check.report import run_check

PLAIN = "---\nname: notes\ndescription: Takes notes of meetings\n---\nBody.\n"


def view(agent, start=None):
    return AgentLibrary(agent, start).get_agent_view()


def crowd(home):
    for number in range(80):
        skill(f"register-{number}", "Keeps a register in order. " * 6, root=home / ".claude/skills")


@pytest.mark.parametrize(
    ("relative", "data", "skipped_by"),
    [
        ("notes/SKILL.md", PLAIN.replace("\n", "\r\n").encode(), None),
        ("notes/SKILL.md", PLAIN.encode("utf-8-sig"), "Codex, because it starts with a byte"),
        ("notes/SKILL.md", PLAIN.encode() + b"\xe9", "Codex, because it is not valid UTF-8"),
        ("notes/SKILL.md", b"\n" + PLAIN.encode(), "Codex, Gemini CLI, because"),
        ("notes/skill.md", PLAIN.encode(), "Codex, Gemini CLI, because it is not named"),
        (".old/notes/SKILL.md", PLAIN.encode(), "Codex, Gemini CLI, because it is in a hidden"),
    ],
)
def test_an_awkward_file_is_in_the_menu_and_check_names_who_skips_it(
    home, relative, data, skipped_by
):
    for agent in (".codex", ".gemini"):
        (home / agent).mkdir()
    write(home / ".agents/skills" / relative, data)
    assert ("notes" in view("codex").menu) == bool(skipped_by)
    findings = [one for one in run_check(Library()).problems if one.rule == "skipped-by-agent"]
    assert [skipped_by in one.cause for one in findings] == ([True] if skipped_by else [])


def test_a_parent_folders_skill_is_in_the_menu_unless_the_agent_is_known_to_look_there(project):
    skill("seed", root=".agents/skills")
    commit(project)
    (project / "api").mkdir()
    in_menu = {agent: "seed" in view(agent, "api").menu for agent in ("codex", "gemini", "cursor")}
    assert in_menu == {"codex": False, "gemini": True, "cursor": True}
    assert view("gemini").menu == ""


def test_settings_count_where_claude_code_reads_them(home, own, project):
    skill("zork", root=own)
    skill("deploy", root=home / ".claude/skills")
    commit(project)
    sks("connect", "claude-code", "--hook")
    write("api/.claude/settings.json", '{"permissions": {"deny": ["Skill(deploy)"]}}')
    assert view("claude-code").menu_for_server == ""
    assert "zork" in view("claude-code", "api").menu_for_server
    sks("show", "deploy", "--agent", "claude-code")
    sks("show", "deploy", "--agent", "claude-code", cwd=project / "api", code=1)


def test_the_servers_menu_fits_what_claude_code_passes_on(own):
    for number in range(250):
        skill(f"convert-ledger-{number}-tables", root=own)
    found = view("claude-code")
    assert len(found.menu_for_server) < 3950 < len(found.menu)
    assert "not named here" in found.menu_for_server


@pytest.mark.needs_symlinks
def test_a_budget_takes_no_description_from_a_command_or_a_projects_skill(home, project):
    crowd(home)
    write(home / ".claude/commands/ops/ship.md", "Ships the release\n\nSteps.")
    write(".claude/commands/pr.md", "---\ndescription: Opens a pull request\n---\n")
    write(
        ".claude/commands/mine.md",
        "---\ndescription: Only mine\ndisable-model-invocation: true\n---\n",
    )
    (project / ".claude/commands/leak.md").symlink_to(write(home / "private.md", "A secret"))
    skill("ledger", more="when_to_use: For refunds\n", root=".claude/skills")
    assert "million tokens" in sks("setup", "claude-code", "--yes").stdout
    menu = view("claude-code").menu
    assert all(text in menu for text in ("ops:ship", "Ships the", "Opens a pull", "For refunds"))
    assert not any(text in menu for text in ("Only mine", "secret"))
    write(".claude/commands/pr.md", "Opens a draft")
    assert "Opens a draft" in view("claude-code").menu


def test_no_budget_is_set_if_the_menu_could_not_describe_the_commands(home):
    crowd(home)
    for number in range(40):
        write(home / f".claude/commands/{number}.md", "Runs one of many commands. " * 6)
    assert "from your commands" in sks("setup", "claude-code", "--yes").stdout


@pytest.mark.parametrize(
    ("model", "is_small"),
    [
        ("claude-haiku-4-5", True),
        ("claude-sonnet-4-20250514", True),
        ("us.anthropic.claude-opus-4-6-v1:0", True),
        ("claude-sonnet-4-6[1m]", False),
        ("claude-opus-4-7", False),
        ("opus", False),
        ("haiku", True),
    ],
)
def test_a_model_with_a_small_window_gets_no_budget_and_no_promise(home, model, is_small):
    crowd(home)
    write(home / ".claude/settings.json", json.dumps({"model": model}))
    [outcome] = sks_json("setup", "claude-code", "--yes", "--json")["agents"]
    assert ("budget" in outcome["parts"], outcome["tokens_saved"] > 0) == (not is_small,) * 2


def test_copilot_gets_the_menu_from_a_hook_file_of_its_own(home, own, project):
    skill("zork", root=own)
    (home / ".copilot").mkdir()
    sks("setup", "copilot", "--yes")
    event = json.dumps({"hook_event_name": "SessionStart", "source": "new", "cwd": str(project)})
    assert "zork" in sks_json("hook", "copilot", stdin=event)["additionalContext"]
    sks("setup", "--undo", "--yes")
    assert list((home / ".copilot").iterdir()) == []


def test_a_plugin_that_is_one_skill_is_called_and_denied_by_that_skills_name(home):
    plugin = home / ".claude/plugins/cache/market/kit"
    skill("forms", root=plugin, folder="1.2.0")
    assert "kit:forms" in " ".join(view("claude-code").listed.values())
    write(home / ".claude/settings.json", '{"permissions": {"deny": ["Skill(kit:forms)"]}}')
    sks("show", "forms", "--agent", "claude-code", code=1)


def test_a_projects_config_does_not_change_what_status_says_an_agent_lists(home):
    skill("pdf", root=home / ".claude/skills")
    write("skillscripts.yaml", "discover_agents: false")
    assert sks_json("status", "--json")["agents"][0]["skills"] == 1


def test_a_plugin_enabled_only_at_the_top_is_in_the_menu_in_a_subfolder(home, project):
    plugin = home / ".claude/plugins/cache/market/kit/1.0"
    skill("review", root=plugin / "skills")
    registry = {"plugins": {"kit@market": [{"installPath": str(plugin)}]}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(registry))
    write(".claude/settings.json", '{"enabledPlugins": {"kit@market": true}}')
    commit(project)
    (project / "sub").mkdir()
    assert "review" not in view("claude-code").menu
    assert "review" in view("claude-code", project / "sub").menu


def test_gemini_has_no_server_from_a_parent_folders_settings(home, project):
    (home / ".gemini").mkdir()
    commit(project)
    sks("connect", "gemini", "--yes")
    (project / "sub").mkdir()
    for folder, is_connected in ((project, True), (project / "sub", False)):
        agents = sks_json("status", "--json", cwd=folder)["agents"]
        assert [one["connected"] for one in agents if one["agent"] == "gemini"] == [is_connected]
