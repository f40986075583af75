import os
import shutil
import subprocess
import sys

import pytest
from support import (
    found,
    skill,
    sks,
    tree_of,
    write,
)
from support.changing import add, change, do, restore, statuses, update

from sks import Library
from sks.author import tags


@pytest.fixture
def marked(repo):
    """`alpha` is installed, tagged and disabled, and its source has a newer version."""
    add("owner/repo")
    do(tags.edit_tags, Library(), ["alpha"], ["mine"], [])
    sks("disable", "alpha")
    change(repo)


@pytest.fixture
def edited(repo, own):
    """`alpha` is installed, edited by hand, and then tagged."""
    add("owner/repo@alpha")
    write(own / "alpha/scripts/run.sh", "echo mine\n")
    with open(own / "alpha/SKILL.md", "a") as file:
        file.write("Mine\n")
    do(tags.edit_tags, Library(), ["alpha"], ["x"], [])
    return tree_of(own)


def test_check_names_the_files_and_writes_nothing(marked, tmp_path):
    before = tree_of(tmp_path)
    assert "~ SKILL.md" in sks("update", "--check").stdout
    assert tree_of(tmp_path) == before


def test_update_preserves_tags_and_the_disabled_flag(marked):
    assert "1 unchanged, 1 updated" in sks("update").stdout
    alpha = Library().get("alpha")
    assert (alpha.description, alpha.tags, alpha.disabled) == ("Second version", ["mine"], True)


def test_local_edits_are_kept_when_there_is_no_update(edited, own):
    assert statuses(update()) == ["unchanged"]
    assert tree_of(own) == edited


def test_local_edits_stop_an_update(edited, repo, own):
    change(repo)
    assert "SKILL.md, scripts/run.sh" in sks("update", "--yes", code=1).stderr
    assert tree_of(own) == edited


def test_a_forced_update_keeps_local_edits_in_the_trash(edited, repo, own):
    change(repo)
    sks("update", "alpha", "--force")
    assert found("second") == ["alpha"]
    restore("alpha", force=True)
    assert tree_of(own) == edited


KILLED_AT = """
import os, sys
left = int(sys.argv.pop())
def count(event, arguments):
    global left
    writes = event in ("os.rename", "os.chmod", "shutil.rmtree") and ".config" in str(arguments)
    if writes and not (left := left - 1):
        os._exit(9)
sys.addaudithook(count)
from sks.__main__ import main
main()
"""


def test_an_interrupted_update_leaves_the_skill_whole_and_can_be_run_again(repo, own, tmp_path):
    sks("add", "owner/repo@alpha")
    shutil.copytree(own.parent, tmp_path / "start")
    old = tree_of(own / "alpha")
    write(repo / "skills/other-folder/scripts/run.sh", "echo two\n")
    change(repo)
    sks("update")
    new = tree_of(own / "alpha")
    for step in range(1, 30):
        shutil.rmtree(own.parent)
        shutil.copytree(tmp_path / "start", own.parent)
        code = subprocess.run([sys.executable, "-c", KILLED_AT, "update", str(step)]).returncode
        assert tree_of(own / "alpha") in (old, new)
        sks("update")
        assert (tree_of(own / "alpha"), os.listdir(own)) == (new, ["alpha"])
        if code == 0:
            break
    assert step > 3


def test_update_works_from_the_config_folder_and_makes_no_symlink_that_the_lock_file_lacks(
    repo, own, home
):
    sks("init")
    (home / ".claude/skills").mkdir(parents=True)
    sks("add", "owner/repo@alpha")
    change(repo)
    sks("update", cwd=own / "alpha")
    assert (found("second"), os.listdir(home / ".claude/skills")) == (["alpha"], [])


def test_a_folder_source_skips_secrets_and_trashes_old_versions(tmp_path, own):
    skill("a", root=tmp_path / "work")
    write(tmp_path / "work/a/.env", "secret")
    data = write(tmp_path / "work/a/data.txt", "only copy")
    sks("add", tmp_path / "work")
    data.unlink()
    sks("update")
    assert os.listdir(own / "a") == ["SKILL.md"]
    sks("restore", "a", "--force")
    assert (own / "a/data.txt").read_text() == "only copy"
