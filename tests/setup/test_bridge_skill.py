import skills_ref
from support import sks, write

BRIDGE_NAME = "search-my-skills-before-any-task"


def test_it_is_a_valid_skill(home):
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


def test_the_users_own_skill_named_sks_stays(home):
    mine = write(home / ".claude/skills/sks/SKILL.md", "Mine")
    sks("connect", "claude", "--skill", "--global")
    assert mine.read_text() == "Mine"
