import pytest
import skills_ref
from support import sks, write
from support.changing import connect

from sks import SksError
from sks.setup import bridge_skill
from sks.skills.skill import BRIDGE_NAME

FORMER = "---\nname: sks\ndescription: Old\nmetadata:\n  installed-by: sks connect\n---\n"


def test_it_is_a_valid_skill(home):
    sks("connect", "claude", "--skill", "--global")
    assert skills_ref.validate(home / ".claude/skills" / BRIDGE_NAME) == []


def test_removing_it_removes_the_folders_that_were_made_for_it(home):
    (home / ".claude").mkdir()
    connect(bridge_skill.add, "claude", None)
    sks("connect", "claude", "--skill", "--global", "--remove")
    assert list((home / ".claude").iterdir()) == []


def test_another_skill_of_that_name_is_left_alone(project):
    write(f".claude/skills/{BRIDGE_NAME}/SKILL.md", "Mine")
    with pytest.raises(SksError, match="did not put it there"):
        connect(bridge_skill.add, "claude", str(project))


@pytest.mark.parametrize("operation", [bridge_skill.add, bridge_skill.remove])
def test_the_copy_of_version_2_0_goes(operation, home):
    former = write(home / ".agents/skills/sks/SKILL.md", FORMER)
    assert connect(operation, "codex", None).changed
    assert not former.parent.exists()
    assert (home / ".codex/skills" / BRIDGE_NAME).exists() == (operation is bridge_skill.add)


def test_the_users_own_skill_named_sks_stays(home):
    mine = write(home / ".claude/skills/sks/SKILL.md", "Mine")
    connect(bridge_skill.add, "claude", None)
    assert mine.read_text() == "Mine"
