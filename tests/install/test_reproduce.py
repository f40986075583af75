import json
import os
import shutil

import pytest
from support import (
    listed,
    skill,
    sks,
    tree_of,
    write,
)
from support.changing import change


@pytest.mark.needs_symlinks
def test_install_reproduces_a_fresh_clone_exactly(repo, project):
    sks("add", "owner/repo", "--local", "--agent", "claude-code")
    sks("tag", "alpha", "--add", "mine")
    before = tree_of(project)
    change(repo)
    for folder in (".skills", ".claude"):
        shutil.rmtree(folder)
    sks("install")
    assert tree_of(project) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sha256:', '"sha256:0', "does not match"),
        ('"alpha": {', '"../alpha": {', "not a valid folder name"),
        ('"version": 1', '"version": 2', "Upgrade sks"),
        ('"source": "', '"source": "--upload-pack=', "looks like an option"),
        ("{", "<<<<", "damaged"),
    ],
)
def test_a_bad_lock_file_installs_nothing(repo, project, old, new, message):
    sks("add", "owner/repo@alpha", "--local")
    shutil.rmtree(".skills")
    lock = project / "skillscripts.lock"
    lock.write_text(text := lock.read_text().replace(old, new))
    assert message in sks("install", code=1).stderr
    assert (listed(), lock.read_text()) == ([], text)


def test_install_follows_a_pulled_lock_file(repo, project, tmp_path):
    sks("add", "owner/repo@alpha", "--local")
    (clone := tmp_path / "clone").mkdir()
    change(repo)
    for command in (["list"], ["update"], ["disable", "alpha"], ["enable", "alpha"]):
        sks(*command)
        shutil.copy("skillscripts.lock", clone)
        sks("install", cwd=clone)
        main = ".skills/alpha/SKILL.md"
        assert (clone / main).read_text() == (project / main).read_text()


def test_a_cloned_lock_file_cannot_copy_the_users_skills_without_asking(home):
    skill("private", root=home / ".claude/skills")
    entry = {"source": "~/.claude/skills", "path": "private/SKILL.md", "hash": "x", "files": {}}
    write("skillscripts.lock", json.dumps({"version": 1, "skills": {"private": entry}}))
    for command in ("install", "update"):
        sks(command, code=1)
    assert not os.path.exists(".skills/private")
