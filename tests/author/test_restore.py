import shlex
import shutil

import pytest
from support import (
    listed,
    skill,
    sks,
    sks_json,
    tree_of,
    write,
)
from support.changing import remove, restore
from support.earlier import moved

from sks import Library


def test_the_trash_is_listed(project):
    skill("a")
    remove("a")
    (trashed,) = sks_json("restore", "--json")
    assert list(trashed) == ["name", "removed", "path", "id", "kind"]
    assert (trashed["name"], trashed["path"]) == ("a", str(project / "skills/a"))


def test_restore_brings_every_file_back(project):
    skill("a")
    write("skills/a/scripts/.secret", "x")
    before = tree_of(project)
    remove("a")
    restore("a")
    assert tree_of(project) == before


def test_restore_refuses_while_the_path_is_taken():
    skill("a", "Old")
    remove("a")
    blocker = skill("a", "New")
    assert "already exists" in sks("restore", "a", code=1).stderr
    shutil.rmtree(blocker.parent)
    restore("a")
    assert Library().get("a").description == "Old"


def test_restore_prefers_the_exact_name_then_other_letter_case(own):
    names = ["caf\u00e9", "cafe\u0301", "Caf\u00e9"]
    for number, name in enumerate(names):
        sks("rm", skill(name, root=own, folder=str(number)), "--yes")
    for number in range(3):
        assert sks_json("restore", names[0], "--json")["paths"] == [str(own / str(number))]


def test_restore_brings_back_every_record(home, tmp_path):
    moved(skill("adopted", root=home / ".claude/skills").parent)
    skill("installed", root=tmp_path / "source")
    sks("add", tmp_path / "source", "--agent", "codex")
    (home / ".local/share/skillscripts/trash").mkdir()
    before = tree_of(home)
    for name in ("adopted", "installed"):
        sks("rm", name, "--yes")
        sks("restore", name)
    assert tree_of(home) == before


def test_a_forced_restore_also_trashes_the_replaced_skills_lock_entry(own, tmp_path):
    sks("rm", skill("a", "Mine", root=own), "--yes")
    skill("a", "Theirs", root=tmp_path / "source")
    sks("add", tmp_path / "source")
    sks("restore", "a", "--force")
    assert "Nothing to do" in sks("update").stdout
    sks("restore", "a", "--force")
    shutil.rmtree(own / "a")
    sks("install", "--global")
    assert listed() == ["a"]


@pytest.mark.parametrize("marker", [".git", "no-marker"])
def test_a_name_never_restores_another_projects_skill(tmp_path, marker):
    here, there = tmp_path / "project", tmp_path / "other"
    for project in (here, there):
        (project / marker).mkdir(parents=True)
        skill("deploy", project.name, root=project / ".skills")
        sks("rm", "deploy", "--yes", cwd=project)
    theirs = skill("deploy", "Written again", root=there / ".skills")
    sks("restore", "deploy", "--force")
    assert "project" in (here / ".skills/deploy/SKILL.md").read_text()
    assert str(theirs.parent) in sks("restore", "deploy", "--force", code=1).stderr
    assert "Written again" in theirs.read_text()
    sks("restore", theirs.parent, "--force")
    assert "other" in theirs.read_text()


def test_rm_prints_the_path_of_a_skill_that_its_name_would_not_restore(tmp_path):
    file = skill("stray", root=tmp_path / "downloads")
    assert f"`sks restore {shlex.quote(str(file.parent))}`" in sks("rm", file, "--yes").stdout
