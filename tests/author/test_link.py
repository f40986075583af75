import os

import pytest
from support import found, listed, script, skill, sks, sks_json

from sks import Library

pytestmark = pytest.mark.needs_symlinks


@pytest.fixture
def work(tmp_path):
    """A folder with a skill and a script, which is linked into the library and given to Codex."""
    skill("a", root=tmp_path / "work/deep")
    script("b", root=tmp_path / "work")
    sks("link", tmp_path / "work", "--agent", "codex")
    return tmp_path / "work"


def test_linking_again_makes_nothing_new(work):
    skills = sks_json("link", work, "--agent", "codex", "--json")["skills"]
    assert [linked["new"] for linked in skills] == [False, False]


def test_edits_show_at_once(work):
    assert found("walrus") == []
    skill("a", "Walrus", root=work / "deep")
    assert found("walrus") == ["a"]


def test_rm_removes_only_the_link(work):
    sks("rm", "a", "--yes")
    assert listed() == ["b"]
    assert (work / "deep/a/SKILL.md").exists()


def test_restore_brings_back_the_links(work, own):
    sks("rm", "a", "--yes")
    sks("restore", "a")
    assert (own / "a").is_symlink()
    assert len(Library().locations(Library().get("a"))) == 2


def test_broken_symlinks_can_be_replaced_or_removed(tmp_path, own):
    for name in "ab":
        skill(name, root=tmp_path / "work")
    sks("link", tmp_path / "work")
    os.rename(tmp_path / "work", tmp_path / "moved")
    sks("link", tmp_path / "moved/a")
    assert "dangling-link" in sks("check").stdout
    sks("rm", "b", "--yes")
    assert (listed(), os.listdir(own)) == (["a"], ["a"])
