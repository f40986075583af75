"""After `setup`, a new skill is linked into the agents, so that it has its slash command."""

import pytest
from support import script, skill, sks, sks_json, write
from support.clients import call, in_process

COMMANDS = [["add", "../source"], ["link", "../source"], ["new", "a", "-d", "Text"]]


@pytest.fixture(autouse=True)
def source(tmp_path):
    skill("a", root=tmp_path / "source")
    script("tool", root=tmp_path / "source")
    sks("setup", "claude", "codex", "gemini", "--yes")


def links(home):
    return sorted(str(link.relative_to(home)) for link in home.glob(".*/skills/*"))


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("command", COMMANDS)
def test_each_agent_gets_the_skill_once_and_rm_removes_the_symlinks(command, home):
    assert ".claude/skills/a" in sks(*command).stdout
    assert links(home) == [".agents/skills/a", ".claude/skills/a"]
    assert [one["skills"] for one in sks_json("status", "--json")["agents"]] == [1, 1, 1]
    sks("rm", "a", "--yes")
    assert links(home) == []


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("option", ["--no-agents", "--local", "--dry-run"])
def test_some_options_make_no_symlink(command, option, home):
    sks(*command, option)
    assert links(home) == []


@pytest.mark.needs_symlinks
def test_an_agents_own_skill_of_that_name_stays(home):
    theirs = skill("other-name", root=home / ".claude/skills", folder="a")
    assert "which already has" in sks("add", "../source").stderr
    assert "other-name" in theirs.read_text()
    assert (home / ".agents/skills/a").is_symlink()


@pytest.mark.needs_symlinks
def test_an_agent_that_would_offer_a_slash_only_skill_gets_no_symlink(home, tmp_path):
    skill("a", more="disable-model-invocation: true\n", root=tmp_path / "source")
    sks("add", "../source")
    assert links(home) == [".claude/skills/a"]


def test_a_skill_that_only_codex_keeps_from_its_model_gets_no_symlink(home, tmp_path):
    write(tmp_path / "source/a/agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    sks("add", "../source")
    assert links(home) == []


@pytest.mark.parametrize("file", [".claude/skills", ".local/share/skillscripts/additions.json"])
def test_a_symlink_that_cannot_be_made_does_not_stop_the_command(home, own, file):
    write(home / file, "{oops")
    sks("new", "a", "-d", "Text")
    assert (own / "a/SKILL.md").exists()


@pytest.mark.needs_symlinks
def test_an_agent_whose_setup_was_undone_gets_no_symlink(home):
    sks("setup", "--undo", "claude", "--yes")
    sks("new", "a", "-d", "Text")
    assert links(home) == [".agents/skills/a"]


@pytest.mark.anyio
async def test_what_a_model_writes_gets_no_symlink(home):
    async with in_process() as client:
        made = await call(client, "create_new_skill", path="a", description="Text")
    assert made["ok"]
    assert links(home) == []
