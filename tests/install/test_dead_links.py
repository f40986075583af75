import pytest
from support import skill, sks, write


@pytest.fixture
def source(tmp_path):
    root = tmp_path / "source/skills"
    skill(
        "signs", body="[Paint](../paint/colours.md) [Printers](../../shared/printers.md)", root=root
    )
    skill("paint", root=root)
    write(root / "paint/colours.md", "Red")
    write(root.parent / "shared/printers.md", "Three")
    return root.parent


def test_a_dead_link_is_named_with_the_sibling_that_would_supply_it(source):
    paint, printers = sks("add", source, "--skill", "signs").stderr.splitlines()
    assert "colours.md" in paint
    assert "add the skill paint" in paint
    assert "printers.md" in printers
    assert "add the skill" not in printers


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_link_to_a_skill_that_is_installed_too_is_alive(source, flags):
    assert "colours.md" not in sks("add", source, *flags).stderr


def test_names_that_differ_are_not_called_the_same(tmp_path):
    skill("Tide Table", root=tmp_path / "source", folder="tide-table")
    skill("tide_table", "Prints tides", root=tmp_path / "source")
    assert "too much like" in sks("add", tmp_path / "source", "--list").stderr
