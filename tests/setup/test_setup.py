import json
import os
import shutil
import subprocess
import sysconfig
import tomllib

import pytest
from support import SKS, open_terminal, skill, sks, sks_json, tree_of, write
from support.changing import AGREED, connect, do
from support.earlier import moved, set_up_by_2_1_0

from sks import Library
from sks.agent_view.agent_library import AgentLibrary
from sks.setup import hook_entry
from sks.setup.apply import set_up_agents, undo_setup
from sks.setup.mcp_entry import UserServers
from sks.skills.skill import BRIDGE_NAME, estimate_tokens

THREE = ["claude-code", "codex", "gemini"]
LONG = "Does one particular thing, and says so at some length. " * 18


@pytest.fixture(autouse=True)
def no_agents_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))


@pytest.fixture
def crowded(home):
    """Give three agents so many skills that a budget pays, and settings of their users' own."""
    for number in range(25):
        for folder in (".claude", ".agents"):
            skill(f"task-{number}", f"{LONG}{number}", root=home / folder / "skills")
    write(home / ".claude/settings.json", '\ufeff{"permissions":{"allow":[ "Read" ]}}')
    write(home / ".codex/config.toml", '# mine\r\nmodel = "x"')
    write(home / ".gemini/settings.json", '{\n\t// mine\n\t"skills": {"disabled": ["other"]},\n}')


def agents_files(home):
    files = tree_of(home)
    return {path: data for path, data in files.items() if not path.startswith(str(home / ".local"))}


def claudes_settings(home):
    return json.loads((home / ".claude/settings.json").read_bytes())


def budget(home):
    return claudes_settings(home).get("skillListingBudgetFraction")


def statuses():
    return {one["agent"]: one for one in sks_json("status", "--json")["agents"]}


def whole_cost(status):
    return status["tokens"] + status["menu_tokens"] + status["server_tokens"]


def menu(agent):
    return AgentLibrary(agent).get_agent_view().menu


def test_setup_covers_each_installed_agent_and_undo_restores_the_exact_bytes(crowded, home):
    before = agents_files(home)
    result = sks_json("setup", "--yes", "--json")
    assert {one["agent"]: one["parts"] for one in result["agents"]} == {
        "claude-code": ["server", "hook", "budget"],
        "codex": ["server", "hook"],
        "gemini": ["server", "hook"],
    }
    assert "/hooks" in result["agents"][1]["steps"][0]
    assert "Removed a budget" in sks("setup", "--undo", "--yes").stdout
    assert agents_files(home) == before
    assert "Nothing to undo" in sks("setup", "--undo").stdout


def test_every_agent_keeps_every_name_and_the_preview_gives_the_net_change(crowded, own):
    skill("only-here", root=own)
    before = statuses()
    preview = sks_json("setup", "--dry-run", "--json")["agents"]
    sks("setup", "--yes")
    after = statuses()
    saved = {name: whole_cost(before[name]) - whole_cost(after[name]) for name in THREE}
    # Codex gets the menu only once its hook is approved, and the preview counts it.
    saved["codex"] -= estimate_tokens(
        sks_json("export", "--format", "menu", "--agent", "codex", "--json")["menu"]
    )
    assert saved == {one["agent"]: one["tokens_saved"] for one in preview}
    assert saved["claude-code"] > 3000
    assert -600 < saved["gemini"] < saved["codex"] < 0
    assert [after[name]["skills"] for name in THREE] == [25, 25, 25]


def test_setup_serves_only_read_tools_until_connect_enables_all(home):
    def arguments():
        return json.loads((home / ".claude.json").read_text())["mcpServers"]["sks"]["args"]

    set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    assert arguments() == ["mcp", "--agent", "claude-code", "--read-only", "--offline"]
    sks("connect", "claude", "--global")
    set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    assert arguments() == ["mcp", "--agent", "claude-code"]


def test_only_an_agent_without_a_server_gets_the_bridge_skill(home):
    set_up_agents(Library(), AGREED, UserServers(), [*THREE, "cursor", "adal"])
    assert list(home.rglob(BRIDGE_NAME)) == [home / ".adal/skills" / BRIDGE_NAME]


def test_undoing_leaves_no_folder_that_setup_made(home):
    assert not set_up_agents(
        Library(), AGREED, UserServers(), [*THREE, "opencode", "claude-desktop", "adal"]
    ).failed
    do(undo_setup, ["codex"])
    assert not (home / ".codex").exists()
    assert (home / ".gemini").exists()
    do(undo_setup)
    assert agents_files(home) == {}


def test_it_previews_and_writes_nothing_without_consent(crowded, home):
    before = tree_of(home)
    assert "a budget for the descriptions" in sks("setup", "--dry-run").stdout
    refused = sks("setup", code=1).stderr
    assert "tokens per conversation" in refused
    assert "pass --yes" in refused
    assert tree_of(home) == before


def test_a_rerun_changes_only_the_budget_and_only_for_more_names(crowded, home):
    set_up_agents(Library(), AGREED, UserServers())
    before, first_budget = tree_of(home), budget(home)
    assert "Nothing to change" in sks("setup").stdout
    assert tree_of(home) == before
    for number in range(40):
        skill(f"newcomer-{number}", root=home / ".claude/skills")
    claude, *others = set_up_agents(Library(), AGREED, UserServers()).agents
    assert claude.added == ["budget"]
    assert budget(home) > first_budget
    assert [other.paths for other in others] == [[], []]


def test_a_small_listing_is_unchanged(home):
    skill("only", root=home / ".claude/skills")
    printed = sks("setup", "--yes").stdout
    assert "listing is unchanged, because it costs under 2,000" in printed
    assert "sks triggers generate" in printed
    assert budget(home) is None


@pytest.mark.parametrize(
    "own_budget",
    [{"skillListingBudgetFraction": 0.02}, {"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "50000"}}],
)
def test_a_budget_that_the_user_set_is_kept(crowded, home, own_budget):
    write(home / ".claude/settings.json", json.dumps(own_budget))
    assert (
        "yourself"
        in set_up_agents(Library(), AGREED, UserServers(), ["claude"]).agents[0].keeps_listing
    )
    assert budget(home) == own_budget.get("skillListingBudgetFraction")
    do(undo_setup)
    assert claudes_settings(home) == own_budget


def test_a_budget_that_the_user_changed_stays(crowded, home):
    set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    changed = claudes_settings(home) | {"skillListingBudgetFraction": 0.005}
    write(home / ".claude/settings.json", json.dumps(changed))
    set_up_agents(Library(), AGREED, UserServers(), ["claude"])
    do(undo_setup)
    assert budget(home) == 0.005


def test_an_agent_without_a_working_hook_keeps_its_listing(crowded, home):
    write(home / ".claude/settings.json", '{"disableAllHooks": true}')
    claude, cursor = set_up_agents(Library(), AGREED, UserServers(), ["claude", "cursor"]).agents
    assert (budget(home), cursor.added) == (None, ["server"])
    assert "disableAllHooks" in claude.remaining_steps[0]


def test_the_descriptions_of_excepted_skills_and_of_a_projects_reach_the_model(crowded, home):
    skill("teams", "The rules of this team", root=".claude/skills")
    assert "The rules of this team" not in menu("claude-code")
    set_up_agents(Library(), AGREED, UserServers(), ["claude"], keep=["task-1"])
    set_up_agents(Library(), AGREED, UserServers(), ["claude"], keep=["Task-2"])
    described = [line.split(":")[0] for line in menu("claude-code").splitlines()[2:]]
    assert sorted(described) == ["- task-1", "- task-2", "- teams (this project's)"]
    assert "'tusk-1'" in sks("setup", "--except", "tusk-1", "--yes", code=1).stderr


def test_skills_hidden_by_2_1_0_are_served_until_setup_removes_the_overrides(home):
    set_up_by_2_1_0()
    for name in ("codex", "gemini"):
        assert "pdf" in menu(name)
        assert statuses()[name]["faults"][-1] == {
            "cause": "An earlier version of sks hid 1 skill from it.",
            "remedy": f"sks setup {name}",
        }
    assert [one.listed_again for one in set_up_agents(Library(), AGREED, UserServers()).agents] == [
        ["pdf"]
    ] * 3
    assert [menu(name) for name in THREE] == ["", "", ""]
    assert [(one["skills"], one["connected"]) for one in statuses().values()] == [(1, True)] * 3
    assert "/old/sks" not in str(agents_files(home).values())
    do(undo_setup)
    assert not [data for data in agents_files(home).values() if data and b"sks" in data]


def test_a_damaged_file_stops_only_its_own_agent(crowded, home):
    write(home / ".codex/hooks.json", "{broken")
    before = tree_of(home / ".codex")
    claude, codex, gemini = sks_json("setup", "--yes", "--json", code=1)["agents"]
    assert (claude["kind"], codex["kind"], gemini["kind"]) == (None, "damaged_file", None)
    assert "hooks.json" in codex["error"]
    assert tree_of(home / ".codex") == before
    write(home / ".gemini/settings.json", "{broken")
    assert do(undo_setup).failed
    assert budget(home) is None


def test_undo_keeps_what_came_before_setup_and_after_it(crowded, home):
    entry = {"command": "/gone/sks", "args": ["mcp"]}
    old = write(home / ".claude.json", json.dumps({"mcpServers": {"sks": entry}})).read_bytes()
    connect(hook_entry.add_hook, "codex", None)
    set_up_agents(Library(), AGREED, UserServers())
    assert os.path.exists(
        json.loads((home / ".claude.json").read_text())["mcpServers"]["sks"]["command"]
    )
    config = home / ".codex/config.toml"
    write(config, config.read_bytes() + b"\r\n# later\r\n[later]\r\nx = 1\r\n")
    do(undo_setup)
    assert (home / ".claude.json").read_bytes() == old
    assert "hook codex" in (home / ".codex/hooks.json").read_text()
    assert tomllib.loads(config.read_text()) == {"model": "x", "later": {"x": 1}}
    assert "# later" in config.read_text()


def test_undo_names_an_entry_that_the_user_changed(home):
    set_up_agents(Library(), AGREED, UserServers(), ["cursor"])
    file = home / ".cursor/mcp.json"
    write(file, file.read_text().replace('"mcp"', '"mcp", "--allow-run"'))
    assert "mcpServers.sks" in do(undo_setup).agents[0].remaining_steps[0]
    assert "--allow-run" in file.read_text()


def test_undo_copes_with_an_agent_that_was_removed(crowded, home):
    set_up_agents(Library(), AGREED, UserServers(), ["gemini"])
    shutil.rmtree(home / ".gemini")
    assert not do(undo_setup).failed
    assert not (home / ".gemini").exists()
    assert do(undo_setup).agents == []


@pytest.mark.parametrize(("answer", "is_sent"), [("n", False), ("y", True)])
def test_in_a_terminal_generating_triggers_needs_separate_consent(
    answer, is_sent, home, monkeypatch
):
    skill("only", root=home / ".claude/skills")
    write(home / "bin/claude", f"#!/bin/sh\n: > '{home}/was-run'\nexit 1\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    keyboard, terminal = open_terminal()
    os.write(keyboard, f"y\n{answer}\n".encode())
    subprocess.run([*SKS, "setup"], stdin=terminal, stderr=terminal, timeout=120)
    os.close(terminal)
    os.close(keyboard)
    assert "hooks" in claudes_settings(home)
    assert (home / "was-run").exists() == is_sent


def test_with_no_agent_it_says_how_to_name_one():
    assert "sks setup claude-code" in sks("setup", code=2).stderr


@pytest.mark.needs_symlinks
def test_undo_keeps_a_symlink_that_has_taken_the_place_of_a_file_that_setup_made(home):
    (home / ".claude").mkdir()
    sks("setup", "claude-code", "--yes")
    settings = home / ".claude/settings.json"
    settings.symlink_to(settings.rename(home / "dotfile.json"))
    sks("setup", "--undo", "--yes")
    assert settings.is_symlink()
    assert json.loads(settings.read_text()) == {}


def test_an_agent_whose_hooks_were_turned_off_gets_its_listing_back(home, crowded):
    sks("setup", "claude-code", "--yes")
    settings = home / ".claude/settings.json"
    write(settings, json.dumps(json.loads(settings.read_bytes()) | {"disableAllHooks": True}))
    sks("setup", "claude-code", "--yes")
    assert budget(home) is None


def test_removing_a_disabled_skill_removes_its_override(home):
    skill("pdf", root=home / ".gemini/skills")
    sks("disable", "pdf")
    assert "pdf" in (home / ".gemini/settings.json").read_text()
    sks("rm", "pdf", "--yes")
    assert not (home / ".gemini/settings.json").exists()


def test_an_excepted_skill_is_described_even_where_it_is_not_listed(home, own):
    skill("house-style", "Apply it to all prose", root=own)
    skill("commits", "Apply it to each commit", root=home / ".agents/skills")
    set_up_agents(Library(), AGREED, UserServers(), THREE, keep=["house-style", "commits"])
    assert all("Apply it to all prose" in menu(name) for name in THREE)
    assert ["each commit" in menu(name) for name in THREE] == [True, True, False]


def test_setup_and_status_name_the_skills_that_an_earlier_release_moved(home):
    moved(skill("pdf", root=home / ".claude/skills").parent)
    assert (
        "sks adopt --undo"
        in set_up_agents(Library(), AGREED, UserServers()).agents[0].remaining_steps[0]
    )
    [fault] = statuses()["claude-code"]["faults"]
    sks(*fault["remedy"].split()[1:], "--yes")
    assert (statuses()["claude-code"]["faults"], statuses()["claude-code"]["skills"]) == ([], 1)
