import pytest
import skills_ref
from support import sks, sks_json, write

BRIDGE_NAME = "search-my-skills-before-any-task"
FORMER = "---\nname: sks\ndescription: Old\nmetadata:\n  installed-by: sks connect\n---\n"


def test_the_bridge_skill_is_a_valid_skill(home):
    sks("connect", "claude", "--skill", "--global")
    assert skills_ref.validate(home / ".claude/skills" / BRIDGE_NAME) == []


def test_removing_it_removes_the_folders_that_were_made_for_it(home):
    (home / ".claude").mkdir()
    sks("connect", "claude", "--skill", "--global")
    sks("connect", "claude", "--skill", "--global", "--remove")
    assert list((home / ".claude").iterdir()) == []


def test_another_skill_of_that_name_is_left_alone():
    write(f".claude/skills/{BRIDGE_NAME}/SKILL.md", "Mine")
    assert "did not put it there" in sks("connect", "claude", "--skill", code=1).stderr


@pytest.mark.parametrize("options", [[], ["--remove"]])
def test_the_bridge_skill_of_version_2_0_is_replaced(options, home):
    former = write(home / ".agents/skills/sks/SKILL.md", FORMER)
    assert sks_json("connect", "codex", "--skill", "--global", "--json", *options)["changed"]
    assert not former.parent.exists()
    assert (home / ".codex/skills" / BRIDGE_NAME).exists() == (not options)


def test_the_users_own_skill_named_sks_stays(home):
    mine = write(home / ".claude/skills/sks/SKILL.md", "Mine")
    sks("connect", "claude", "--skill", "--global")
    assert mine.read_text() == "Mine"
