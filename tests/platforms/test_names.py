"""Letter case, Unicode forms, and names that Windows reserves."""

import os
import unicodedata
from pathlib import Path

import pytest
from support import commit, git, listed, skill, sks, write

from sks.base import platforms


@pytest.fixture
def source(tmp_path):
    skill("kiln", root=tmp_path / "source")
    commit(tmp_path / "source")
    return tmp_path / "source"


def commit_names(source, *names):
    """Commit files that this disk may be unable to hold."""
    blob = git(source, "hash-object", "-w", "kiln/SKILL.md")
    for name in names:
        entry = f"100644,{blob},kiln/{name}"
        git(source, "-c", "core.protectNTFS=false", "update-index", "--add", "--cacheinfo", entry)
    git(source, "commit", "--message=More")


@pytest.mark.parametrize(
    "name", ["aux", "NUL.txt", "com1.tar.gz", "con .md", "why?", "end.", "a:b"]
)
def test_reserved_names(name):
    assert platforms.is_reserved_on_windows(name)


@pytest.mark.parametrize("name", ["auxiliary", "com10", "console.md", ".env", "my aux", "图片"])
def test_ordinary_names(name):
    assert not platforms.is_reserved_on_windows(name)


def test_no_new_skill_gets_a_reserved_name():
    assert "Windows" in sks("new", "aux", "--local", "-d", "Starts the generator", code=2).stderr
    assert not Path(".skills").exists()


@pytest.mark.needs_posix
def test_reserved_names_are_named_by_check_and_add(source):
    skill("aux", "Starts the auxiliary power unit")
    assert "Windows reserves" in sks("check").stdout
    commit_names(source, "docs/con.md")
    assert "kiln/docs/con.md" in sks("add", source.as_uri()).stderr


@pytest.mark.parametrize("names", [("README.md", "readme.md"), ("Docs/a.md", "docs/b.md")])
def test_colliding_names_are_refused_or_named_and_never_dropped(source, own, names):
    commit_names(source, *names)
    is_folded = platforms.ignores_case(str(source))
    said = sks("add", source.as_uri(), code=int(is_folded)).stderr
    assert all(f"kiln/{name.partition('/')[0]}" in said for name in names)
    assert [(own / "kiln" / name).exists() for name in names] == [not is_folded] * 2


def test_a_name_in_another_unicode_form_is_no_edit(source, own):
    write(source / "kiln/café.md", "menu")
    sks("add", source)
    (own / "kiln/café.md").rename(own / "kiln" / unicodedata.normalize("NFD", "café.md"))
    sks("install", "--global", "--check")
    write(source / "kiln/café.md", "new menu")
    sks("update")
    assert [path.read_text() for path in (own / "kiln").glob("caf*")] == ["new menu"]


@pytest.mark.needs_case_insensitive_disk
def test_a_name_in_another_case_is_no_edit_and_a_users_file_is_not_overwritten(source, own):
    write(source / "kiln/guide.md", "guide")
    sks("add", source)
    (own / "kiln/guide.md").rename(own / "kiln/GUIDE.md")
    sks("install", "--global", "--check")
    mine = write(own / "kiln/notes.md", "mine")
    write(source / "kiln/NOTES.md", "theirs")
    assert "local edits" in sks("update", code=1).stderr
    assert mine.read_text() == "mine"


@pytest.mark.needs_case_insensitive_disk
def test_a_path_typed_in_another_case_is_the_same_skill():
    write(skill("kiln", "Fires pottery at the right heat").parent / "notes.md", "mine")
    sks("check", "Skills/KILN")
    sks("rm", "SKILLS/KILN", "--yes")
    assert os.listdir("skills") == []
    sks("restore", "SKILLS/kiln", "--yes")
    assert sorted(os.listdir("skills/kiln")) == ["SKILL.md", "notes.md"]


def test_ignore_patterns_ignore_case_and_unicode_form_like_git():
    git(".", "init")
    git(".", "config", "core.ignorecase", "true")
    write(".gitignore", "Private/\ncafé/\n")
    for name, folder in (("a", "private"), ("b", unicodedata.normalize("NFD", "café")), ("c", "c")):
        skill(name, folder=folder)
    assert listed() == ["c"]
