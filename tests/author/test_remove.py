import os

import pytest
from support import (
    listed,
    script,
    skill,
    sks,
    sks_json,
    write,
)
from support.changing import do
from support.earlier import moved

from sks import Library, SksError
from sks.author.remove import remove_for_model


def test_rm_needs_consent():
    skill("a")
    assert "--yes" in sks("rm", "a", code=1, stdin="y\n").stderr
    sks("rm", "a", "--yes")
    assert os.listdir("skills") == []


def test_rm_never_removes_a_folder_that_is_shared_with_other_files():
    write("skills/SKILL.md", "---\nname: top\ndescription: x\n---\n")
    skill("outer")
    write("skills/.gitignore", "inner\n")
    inner = skill("inner", root="skills/outer")
    notes = write("skills/tools/notes.txt", "x")
    script("loose", root="skills/tools")
    for name in ("top", "outer", "loose"):
        assert sks_json("rm", name, "--yes", "--json")["kind"] == "file"
    assert inner.exists()
    assert notes.exists()


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("link", ["skills/team", ".skills", ".claude"])
def test_rm_never_removes_through_a_symlinked_parent(tmp_path, link):
    path = skill("a", root=tmp_path / "outside/skills")
    os.makedirs("skills")
    os.symlink(tmp_path / "outside", link)
    sks("trust", "--yes")
    assert "through the symlink" in sks("rm", "a", "--yes", code=1).stderr
    assert path.exists()


def test_the_trash_is_never_indexed(home, monkeypatch):
    monkeypatch.chdir(home)
    write("skillscripts.yaml", "scan_paths: [.]")
    skill("a")
    sks("rm", "a", "--yes")
    assert listed() == []


def test_rm_of_a_stray_skill_md_removes_only_the_file(home):
    path = skill("pdf", root=home, folder="Downloads")
    other = write(home / "Downloads/tax.txt", "x")
    sks("rm", path, "--yes")
    assert (path.exists(), other.exists()) == (False, True)


def test_a_model_removes_an_authored_skill_only_once_that_is_confirmed(own):
    path = skill("a", root=own)
    library = Library()
    assert do(remove_for_model, library, library.get("a"), dry_run=True).path == str(path.parent)
    assert path.exists()
    do(remove_for_model, library, library.get("a"))
    assert not path.exists()


def test_a_model_cannot_remove_an_adopted_skill(home):
    moved(skill("a", root=home / ".claude/skills").parent)
    with pytest.raises(SksError, match="not created with sks"):
        do(remove_for_model, Library(), Library().get("a"))
