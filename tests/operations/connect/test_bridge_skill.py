import pytest
import skills_ref
from support import sks, sks_json, write

from sks import SksError
from sks.operations.connect import bridge_skill


def test_it_is_a_valid_skill_that_adopt_leaves_alone(home):
    sks("connect", "claude", "--skill", "--global")
    assert skills_ref.validate(home / ".claude/skills/sks") == []
    assert sks_json("adopt", "--agent", "claude", "--yes", "--json")["moved"] == []


def test_removing_it_removes_its_folder(home):
    bridge_skill.add("claude", None)
    sks("connect", "claude", "--skill", "--global", "--remove")
    assert not (home / ".claude/skills/sks").exists()


def test_another_skill_of_that_name_is_left_alone(project):
    write(".claude/skills/sks/SKILL.md", "Mine")
    with pytest.raises(SksError, match="did not put it there"):
        bridge_skill.add("claude", str(project))
