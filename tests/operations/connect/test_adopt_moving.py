import os

import pytest
from support import (
    DATA,
    listed,
    skill,
    sks,
    sks_json,
    tree_of,
    write,
)
from support.changing import adopt, remove

from sks import Library, SksError
from sks.operations.author.create import create
from sks.operations.author.draft import Draft
from sks.operations.author.link import link


@pytest.fixture
def claude(home, own):
    """Claude Code's folder, with a plain skill, one whose name is taken, and a link to Codex's."""
    folder = home / ".claude/skills"
    skill("plain", root=folder)
    skill("taken", root=folder)
    skill("taken", "Mine", root=own)
    skill("shared", root=home / ".agents/skills")
    (folder / "shared").symlink_to("../../.agents/skills/shared")
    skill("plugged", root=home / ".claude/plugins/cache/m/p/1.0/skills")
    return folder


def all_skill_files(home, own):
    return tree_of(home / ".claude") | tree_of(home / ".agents") | tree_of(own)


def test_adopt_needs_consent(claude):
    assert "--yes" in sks("adopt", "--move", "--agent", "claude-code", code=1).stderr
    assert (claude / "plain").exists()


def test_adopt_saves_tokens_and_leaves_a_skill_whose_name_is_taken(claude):
    names = listed()
    result = sks_json("adopt", "--move", "--agent", "claude-code", "--yes", "--json", code=1)
    assert [move["name"] for move in result["moved"]] == ["plain", "shared"]
    assert result["tokens_saved"] > 0
    assert (os.listdir(claude), listed()) == (["taken"], names)


def test_a_named_skill_leaves_every_agent(claude):
    adopt("shared")
    assert not (claude / "shared").is_symlink()


def test_another_agents_link_follows_the_skill(claude, own):
    adopt(agent="codex")
    assert (claude / "shared").resolve() == own / "shared"


def test_an_adopted_link_gives_way_to_its_folder(claude, own):
    assert adopt(agent="claude").skipped
    assert not adopt(agent="codex").skipped
    assert not (own / "shared").is_symlink()


def test_a_plugins_skill_stays(claude):
    with pytest.raises(SksError, match="stays"):
        adopt("plugged")


@pytest.mark.parametrize("agents", [["claude-code"], ["codex"], ["claude", "codex"]])
def test_undo_puts_agents_skills_back(claude, home, own, agents):
    before = all_skill_files(home, own)
    for agent in agents:
        adopt(agent=agent)
    assert not adopt(undo=True).skipped
    assert all_skill_files(home, own) == before


def test_undo_puts_a_named_skill_back(claude, home, own):
    before = all_skill_files(home, own)
    adopt("shared")
    assert sks_json("adopt", "--undo", "--yes", "--json")["tokens_saved"] < 0
    assert all_skill_files(home, own) == before


def test_adopt_does_not_write_through_a_link(tmp_path, home):
    skill("ops", root=tmp_path / "work")
    link(Library(), str(tmp_path / "work"))
    deploy = skill("deploy", root=home / ".claude/skills/ops")
    assert list(adopt(agent="claude").skipped) == [str(deploy.parent)]
    assert deploy.exists()


def test_undo_spares_a_new_skill_in_the_place_of_a_removed_one(home, own):
    skill("a", root=home / ".claude/skills")
    adopt(agent="claude")
    remove("a")
    create(Library(), Draft("a", "Unrelated"))
    assert not adopt(undo=True).skipped
    assert (own / "a").exists()


@pytest.mark.parametrize("alias", ["alias", "second-name"])
def test_a_link_to_a_sibling_goes_with_it_and_comes_back(home, own, alias):
    folder = skill("real", root=home / ".claude/skills").parent.parent
    (folder / alias).symlink_to("real")
    before = tree_of(folder)
    assert not adopt(agent="claude").skipped
    assert (os.listdir(folder), os.listdir(own)) == ([], ["real"])
    assert not adopt(undo=True).skipped
    assert tree_of(folder) == before


@pytest.mark.parametrize("links", [{"b": "real", "c": "b"}, {"inner": "real/inner"}])
def test_no_link_is_left_dangling(home, own, links):
    folder = skill("real", root=home / ".claude/skills").parent.parent
    skill("inner", root=folder / "real")
    for name, text in links.items():
        (folder / name).symlink_to(text)
    assert "would break" in adopt(agent="claude").skipped[str(folder / "real")]
    assert all(path.exists() for path in [*folder.iterdir(), *own.glob("*")])


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        ("Run `sh ~/.claude/skills/dbq/q.sh`.", True),
        ('cd "$HOME/.claude/skills/dbq"', True),
        ('"${CLAUDE_CONFIG_DIR}"/skills/dbq/q.sh', True),
        (r"%USERPROFILE%\.claude\skills\dbq\q.cmd", True),
        ('Path.home() / ".claude" / "skills" / "dbq"', True),
        ("~/.claude/skills/dbq-two/q.sh", False),
        ("https://example.com/someone/skills/dbq", False),
        ("${CLAUDE_SKILL_DIR}/q.sh", False),
    ],
)
@pytest.mark.parametrize("file", ["dbq/scripts/run", "other/notes.md"])
def test_a_skill_whose_path_is_cited_stays(home, file, text, stays):
    folder = home / ".claude/skills"
    path = skill("dbq", root=folder)
    skill("other", root=folder)
    write(folder / file, text)
    assert bool(adopt(agent="claude").skipped) == stays
    assert path.exists() == stays


def test_slash_only_switched_off_and_excepted_skills_stay(home):
    folder = home / ".claude/skills"
    skill("slash", more="disable-model-invocation: true\n", root=folder)
    for name in ("off", "always", "plain"):
        skill(name, root=folder)
    write(home / ".claude/settings.json", '{"skillOverrides": {"off": "off"}}')
    plan = adopt(agent="claude", keep=["always"])
    assert sorted(os.listdir(folder)) == ["always", "off", "slash"]
    assert list(plan.skipped) == [str(folder / "off"), str(folder / "slash")]


def test_except_brings_a_moved_skill_back(home):
    path = skill("always", root=home / ".claude/skills")
    adopt(agent="claude")
    adopt(keep=["always"], move=False)
    adopt(agent="claude")
    assert path.exists()


def test_an_agent_without_switches_needs_move(home):
    path = skill("a", root=home / ".cursor/skills")
    assert "--move" in sks("adopt", "--agent", "cursor", "--yes", code=2).stderr
    assert "--move" in sks("adopt", "a", "--yes", code=1).stderr
    assert path.exists()
    sks("adopt", "--agent", "cursor", "--move", "--yes")
    assert not path.exists()


def test_undo_restores_the_links_that_version_2_0_dropped(home, own):
    sample = (DATA / "stored/linked-adoption/adopted.json").read_text()
    write(home / ".local/share/skillscripts/adopted.json", sample.replace("@HOME@", str(home)))
    skill("shared", root=own)
    assert not adopt(undo=True).skipped
    assert (home / ".claude/skills/shared").resolve() == home / ".agents/skills/shared"
    assert os.listdir(own) == []
