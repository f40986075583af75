import pytest
from support import found, listed, skill, sks, sks_json, tree_of
from support.changing import lock_of


@pytest.fixture(autouse=True)
def skills(home, tmp_path):
    (home / ".codex").mkdir()
    for name in "ab":
        skill(name, root=tmp_path / "source")
    sks("add", tmp_path / "source", "--agent", "codex")
    sks("new", "c", "-d", "Does a thing", "--agent", "codex")
    skill("d")


@pytest.mark.needs_symlinks
def test_tags_select_the_union_of_their_sets(own):
    assert [one["tags"] for one in sks_json("tag", "a", "c", "--add", "x", "--json")["skills"]] == [
        ["x"]
    ] * 2
    sks("tag", "b", "--add", "y")
    assert len(sks_json("disable", "--tag", "X", "--tag", "y", "--json")["skills"]) == 3
    assert found("thing") == ["d"]
    sks("enable", "--tag", "y", "a")
    assert sorted(found("thing")) == ["a", "b", "d"]
    sks("install", "--global", "--check")


def test_one_unknown_name_changes_nothing(home):
    before = tree_of(home)
    sks("tag", "a", "gone", "--add", "x", code=1)
    sks("rm", "a", "gone", "--yes", code=1)
    assert tree_of(home) == before


@pytest.mark.needs_symlinks
def test_one_restore_undoes_the_removal_of_several(home, own):
    sks("tag", "a", "b", "c", "--add", "old")
    sks("disable", "a", "c")
    folders = [home / name for name in (".config", ".agents")]
    before = list(map(tree_of, folders))
    assert "3 skills" in sks("rm", "--tag", "old", "a", code=1).stderr
    batch = sks_json("rm", "--tag", "old", "a", "--yes", "--json")["batch"]
    assert listed() == ["d"]
    assert lock_of(own) == {"skills": {}, "version": 1}
    assert not (home / ".codex/config.toml").exists()
    sks("restore", batch)
    assert list(map(tree_of, folders)) == before
    assert (home / ".codex/config.toml").read_text().count("enabled = false") == 2


def test_a_skill_of_a_batch_can_be_restored_alone():
    sks("rm", "a", "b", "--yes")
    sks("restore", "b")
    assert listed() == ["b", "c", "d"]
