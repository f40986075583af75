import json
import os
import shutil
import subprocess
import sysconfig
import tomllib

import pytest
from support import SKS, skill, sks, sks_json, tree_of, write

from sks import Library, agents
from sks.formats import jsonc
from sks.operations.connect import hook_entry, mcp_entry
from sks.operations.setup.apply import set_up
from sks.operations.setup.undo import undo
from sks.skills import bridge

THREE = ["claude-code", "codex", "gemini"]
LONG = "Does one particular thing, and says so at some length. " * 18


@pytest.fixture(autouse=True)
def no_agents_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))


@pytest.fixture
def crowded(home):
    """Give three agents so many skills that adopting pays, and settings of their users' own."""
    for number in range(25):
        for folder in (".claude", ".agents"):
            skill(f"task-{number}", f"{LONG}{number}", root=home / folder / "skills")
    write(home / ".claude/settings.json", '\ufeff{"permissions":{"allow":[ "Read" ]}}')
    write(home / ".codex/config.toml", '# mine\r\nmodel = "x"')
    write(home / ".gemini/settings.json", '{\n\t// mine\n\t"skills": {"disabled": ["other"]},\n}')


def agents_files(home):
    files = tree_of(home)
    return {path: data for path, data in files.items() if not path.startswith(str(home / ".local"))}


def overrides(home):
    return json.loads((home / ".claude/settings.json").read_bytes()).get("skillOverrides", {})


def test_it_sets_up_each_installed_agent_and_undoes_that_to_the_byte(crowded, home):
    before = agents_files(home)
    costs = [Library().listing(agents.named(name)).tokens for name in THREE]
    result = sks_json("setup", "--yes", "--json")
    assert [one["agent"] for one in result["agents"]] == THREE
    for one, cost in zip(result["agents"], costs, strict=True):
        agent = agents.named(one["agent"])
        assert (one["parts"], len(one["adopted"])) == (["server", "hook", "skill"], 25)
        assert mcp_entry.is_present(agent, None)
        assert hook_entry.is_present(agent, None)
        now = Library().listing(agent)
        assert bridge.NAME in [heavy.name for heavy in now.heaviest]
        assert cost - now.tokens == pytest.approx(one["tokens_saved"], abs=150)
    assert "/hooks" in result["agents"][1]["steps"][0]
    assert "25 skills back" in sks("setup", "--undo", "--yes").stdout
    assert agents_files(home) == before
    assert "Nothing to undo" in sks("setup", "--undo").stdout


def test_undoing_leaves_no_folder_that_setup_made(home):
    assert not set_up(Library(), [*THREE, "opencode", "claude-desktop", "adal"]).failed
    undo(["codex"])
    assert not (home / ".codex").exists()
    assert (home / ".gemini").exists()
    undo()
    assert agents_files(home) == {}


def test_it_previews_and_writes_nothing_without_consent(crowded, home):
    before = tree_of(home)
    assert "Adopt 25 skills, which saves about" in sks("setup", "--dry-run").stdout
    refused = sks("setup", code=1).stderr
    assert "tokens in each conversation" in refused
    assert "pass --yes" in refused
    assert tree_of(home) == before


def test_a_rerun_takes_in_new_skills_and_changes_nothing_else(crowded, home):
    set_up(Library())
    before = tree_of(home)
    assert "Nothing to change" in sks("setup").stdout
    assert tree_of(home) == before
    skill("newcomer", root=home / ".claude/skills")
    claude, *others = set_up(Library()).agents
    assert (claude.parts, claude.adopted) == ([], ["newcomer"])
    assert [other.paths for other in others] == [[], []]


def test_a_cheap_listing_stays(home):
    skill("only", root=home / ".claude/skills")
    printed = sks("setup", "--yes").stdout
    assert "keeps its own listing, as it costs only" in printed
    assert "sks triggers generate" in printed
    assert overrides(home) == {}


def test_an_agent_without_a_working_hook_keeps_its_listing(crowded, home):
    write(home / ".claude/settings.json", '{"disableAllHooks": true}')
    claude, cursor = set_up(Library(), ["claude", "cursor"]).agents
    assert (claude.adopted, cursor.adopted, cursor.parts) == ([], [], ["server"])
    assert "disableAllHooks" in claude.steps[0]


def test_an_excepted_skill_stays_listed_from_then_on(crowded, home):
    set_up(Library(), ["claude"], keep=["task-1"])
    assert set_up(Library(), ["claude"], keep=["Task-2"]).agents[0].listed_again == ["task-2"]
    assert not set_up(Library(), ["claude"]).changed
    assert {"task-0", "task-1", "task-2"} & set(overrides(home)) == {"task-0"}
    assert "'tusk-1'" in sks("setup", "--except", "tusk-1", "--yes", code=1).stderr


def test_a_damaged_file_stops_only_its_own_agent(crowded, home):
    write(home / ".codex/hooks.json", "{broken")
    before = tree_of(home / ".codex")
    claude, codex, gemini = sks_json("setup", "--yes", "--json", code=1)["agents"]
    assert (claude["kind"], codex["kind"], gemini["kind"]) == (None, "damaged_file", None)
    assert "hooks.json" in codex["error"]
    assert tree_of(home / ".codex") == before
    write(home / ".gemini/settings.json", "{broken")
    assert undo().failed
    assert overrides(home) == {}


def test_undo_keeps_what_came_before_setup_and_after_it(crowded, home):
    entry = {"command": "/gone/sks", "args": ["mcp"]}
    old = write(home / ".claude.json", json.dumps({"mcpServers": {"sks": entry}})).read_bytes()
    hook_entry.add("codex", None)
    set_up(Library())
    assert os.path.exists(
        json.loads((home / ".claude.json").read_text())["mcpServers"]["sks"]["command"]
    )
    config = home / ".codex/config.toml"
    write(config, config.read_bytes() + b"\r\n# later\r\n[later]\r\nx = 1\r\n")
    undo()
    assert (home / ".claude.json").read_bytes() == old
    assert hook_entry.is_present(agents.named("codex"), None)
    assert tomllib.loads(config.read_text()) == {"model": "x", "later": {"x": 1}}
    assert "# later" in config.read_text()


def test_undo_names_an_entry_that_the_user_changed(home):
    set_up(Library(), ["cursor"])
    file = home / ".cursor/mcp.json"
    write(file, file.read_text().replace('"mcp"', '"mcp", "--offline"'))
    assert "mcpServers.sks" in undo().agents[0].steps[0]
    assert "--offline" in file.read_text()


def test_undo_copes_with_an_agent_that_was_removed(crowded, home):
    set_up(Library(), ["gemini"])
    shutil.rmtree(home / ".gemini")
    assert not undo().failed
    assert not (home / ".gemini").exists()
    assert undo().agents == []


@pytest.mark.parametrize(("answer", "is_sent"), [("n", False), ("y", True)])
def test_in_a_terminal_triggers_need_a_yes_of_their_own(answer, is_sent, home, monkeypatch):
    pty = pytest.importorskip("pty")
    skill("only", root=home / ".claude/skills")
    write(home / "bin/claude", f"#!/bin/sh\n: > '{home}/was-run'\nexit 1\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"y\n{answer}\n".encode())
    subprocess.run([*SKS, "setup"], stdin=terminal, stderr=terminal, timeout=120)
    os.close(terminal)
    os.close(keyboard)
    assert hook_entry.is_present(agents.named("claude"), None)
    assert (home / "was-run").exists() == is_sent


def test_with_no_agent_it_says_how_to_name_one():
    assert "sks setup claude-code" in sks("setup", code=2).stderr


def test_undo_keeps_a_link_that_has_taken_the_place_of_a_file_that_setup_made(home):
    (home / ".claude").mkdir()
    sks("setup", "claude-code", "--yes")
    settings = home / ".claude/settings.json"
    settings.symlink_to(settings.rename(home / "dotfile.json"))
    sks("setup", "--undo", "--yes")
    assert settings.is_symlink()
    assert json.loads(settings.read_text()) == {}


def test_an_agent_whose_hooks_were_switched_off_gets_its_listing_back(home, crowded):
    sks("setup", "claude-code", "--yes")
    settings = home / ".claude/settings.json"
    write(settings, json.dumps(json.loads(settings.read_bytes()) | {"disableAllHooks": True}))
    sks("setup", "claude-code", "--yes")
    assert "name-only" not in settings.read_text()


def test_comments_in_a_list_of_switches_stay(home, crowded):
    text = '{"skills": {"disabled": [\n  // noisy, and slow\n  "other" // gone, soon\n]}}'
    settings = write(home / ".gemini/settings.json", text)
    sks("setup", "gemini", "--yes")
    assert len(jsonc.loads(settings.read_text())["skills"]["disabled"]) == 26
    write(settings, settings.read_text() + "// changed")
    sks("setup", "--undo", "--yes")
    assert jsonc.loads(settings.read_text()) == jsonc.loads(text)
    assert "// noisy, and slow" in settings.read_text()
    assert "// gone, soon" in settings.read_text()


def test_removing_a_disabled_skill_removes_its_switch(home):
    skill("pdf", root=home / ".gemini/skills")
    sks("disable", "pdf")
    assert "pdf" in (home / ".gemini/settings.json").read_text()
    sks("rm", "pdf", "--yes")
    assert not (home / ".gemini/settings.json").exists()
