"""Between a kill and the next `sks`, the user goes on working. Recovery loses none of that."""

import errno
import json
import os
import shutil
import subprocess
import sys
from base64 import b64encode

import pytest
from support import commit, git, listed, skill, sks, sks_json, write
from support.changing import UNASKED, add, do, remove, restore, statuses, update

from sks.author.tags import edit_tags
from sks.changes import jobs, steps
from sks.install.from_lock import install_from_lock
from sks.library import Library


class Killed(BaseException):
    pass


@pytest.fixture
def kill(monkeypatch):
    """Stop an action just before or after a kind of step, with no chance to undo anything."""

    def run(action, kind, *, after, skip=0):
        apply = kind.apply
        met = []

        def dying(step):
            met.append(step)
            if after or len(met) <= skip:
                apply(step)
            if len(met) > skip:
                raise Killed

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(kind, "apply", dying)
            for method in ("undo", "remove_journal"):
                patch.setattr(jobs._Progress, method, lambda *_, **__: None)
            action()

    return run


def next_write():
    return sks("new", "unrelated", "-d", "Text").stderr


def test_replaced_edits_stay_in_the_trash_if_the_new_version_is_edited(kill, own, tmp_path):
    add(skill("a", "One", root=tmp_path / "source").parent)
    write(own / "a/notes.md", "Mine")
    skill("a", "Two", root=tmp_path / "source")
    kill(lambda: update(force=True), steps.ReplaceFolder, after=True)
    skill("a", "Two, edited", root=own)
    assert "could not be finished" in next_write()
    assert "edited" in (own / "a/SKILL.md").read_text()
    restore("a", force=True)
    assert (own / "a/notes.md").read_text() == "Mine"


def test_a_removed_skill_can_be_restored_after_another_took_its_place(kill, own):
    path = skill("a", "First", root=own)
    kill(lambda: remove("a"), steps.Move, after=True)
    skill("a", "Second", root=own)
    next_write()
    assert "Second" in path.read_text()
    restore("a", force=True)
    assert "First" in path.read_text()


def test_files_that_git_restored_meanwhile_are_kept(kill, project):
    skill("a", root=".skills")
    commit(project)
    remove("a")
    kill(lambda: restore("a"), steps.Move, after=False)
    git(project, "checkout", ".")
    next_write()
    assert git(project, "status", "--short") == ""


def test_a_skill_is_kept_if_its_staged_version_was_deleted(kill, own, tmp_path):
    for description in ("One", "Two"):
        for name in "ab":
            skill(name, description, root=tmp_path / "source")
        if description == "One":
            add(tmp_path / "source")
    kill(update, steps.ReplaceFolder, after=False, skip=1)
    for staged in own.glob(".sks-*"):
        shutil.rmtree(staged)
    next_write()
    assert "One" in (own / "b/SKILL.md").read_text()
    update()
    assert "Two" in (own / "b/SKILL.md").read_text()


@pytest.mark.needs_symlinks
def test_a_folder_that_replaced_a_symlink_is_not_mistaken_for_it(kill, home):
    sks("new", "a", "-d", "Text", "--agent", "claude-code")
    kill(lambda: remove("a"), steps.Move, after=False, skip=1)
    (home / ".claude/skills/a").unlink()
    mine = skill("a", "Mine", root=home / ".claude/skills")
    assert "could not be finished" in next_write()
    assert mine.exists()


def test_a_job_that_the_user_reverted_is_not_finished(kill, project, tmp_path):
    add(skill("a", root=tmp_path / "source").parent, local=True)
    commit(project)
    kill(lambda: remove("a"), steps.Write, after=False, skip=1)
    git(project, "checkout", ".")
    assert "could not be finished" in next_write()
    assert git(project, "status", "--short") == ""


def test_an_abandoned_add_can_be_repeated(kill, own, tmp_path):
    for name in "abc":
        skill(name, root=tmp_path / "source")
    kill(lambda: add(tmp_path / "source"), steps.ReplaceFolder, after=False, skip=2)
    write(own / "a/notes.md", "Mine")
    assert statuses(add(tmp_path / "source")) == ["unchanged", "unchanged", "installed"]
    assert (own / "a/notes.md").exists()


@pytest.mark.needs_posix
def test_an_abandoned_update_keeps_new_modes_and_can_be_repeated(kill, own, tmp_path):
    add(skill("a", "One", root=tmp_path / "source").parent)
    skill("a", "Two", root=tmp_path / "source")
    kill(update, steps.ReplaceFolder, after=False)
    (own / "a/SKILL.md").chmod(0o600)
    assert statuses(update()) == ["updated"]
    assert "Two" in (own / "a/SKILL.md").read_text()
    assert (own / "a/SKILL.md").stat().st_mode & 0o777 == 0o600


def test_a_skill_edited_after_the_kill_is_not_trashed_without_consent(kill, own, tmp_path):
    for name in "ab":
        skill(name, root=tmp_path / "source")
    add(tmp_path / "source")
    write(own.parent / "skillscripts.lock", '{"skills": {}}')
    kill(
        lambda: install_from_lock(Library(), UNASKED, local=False), steps.Move, after=False, skip=1
    )
    edited = skill("b", "Edited", root=own)
    next_write()
    assert edited.exists()


@pytest.mark.needs_symlinks
def test_a_job_that_keeps_failing_blocks_no_later_write(kill, own, monkeypatch, caplog):
    sks("new", "a", "-d", "Text", "--agent", "claude-code")
    kill(lambda: remove("a"), steps.Move, after=False, skip=1)

    def full(step):
        raise OSError(errno.ENOSPC, "No space left on device")

    skill("b", root=own)
    monkeypatch.setattr(steps.Move, "remove_temp_files", full)
    assert do(edit_tags, Library(), ["b"], ["x"], [])[0].changed
    assert "No space left" in caplog.text


def test_only_the_same_command_line_counts_as_a_repeat(home, project):
    job = {"version": 2, "command": ["new", "a", "-d", "Text"], "steps": []}
    write(home / ".local/share/skillscripts/unfinished-job", json.dumps(job) + "\n")
    assert "path" in sks_json("new", "a", "-d", "Text", "--local", "--json")


def test_a_job_interrupted_in_2_2_0_is_cleaned_up(home, own):
    new, old = b"---\nname: a\ndescription: New\n---\n", b"x" * 60
    path = write(own / "a/SKILL.md", new + old[len(new) :])
    os.link(path, home / "backup")
    staged = write(own / ".sks-1234/SKILL.md", "").parent
    versions = {"old": b64encode(old).decode(), "new": b64encode(new).decode()}
    notes = [{"kind": "overwrite", "path": str(path), **versions}]
    notes += [{"kind": "staged", "path": str(one)} for one in (staged, path)]
    lines = "".join("\n" + json.dumps({"version": 1, **note}) for note in notes)
    write(home / ".local/share/skillscripts/leftovers.jsonl", lines)
    next_write()
    assert ((home / "backup").read_bytes(), staged.exists()) == (new, False)


@pytest.mark.needs_symlinks
def test_a_trash_on_another_disk_works_and_is_private(home, own, tmp_path):
    (tmp_path / "big").mkdir()
    (home / ".local/share/skillscripts").mkdir(parents=True)
    (home / ".local/share/skillscripts/trash").symlink_to(tmp_path / "big")
    skill("a", root=own)
    remove("a")
    assert [entry.stat().st_mode & 0o077 for entry in (tmp_path / "big").iterdir()] == [0]
    restore("a")
    assert listed() == ["a"]


@pytest.mark.needs_posix
def test_a_skill_that_cannot_be_written_stops_no_other(own, tmp_path):
    for name in "abc":
        skill(name, "One", root=tmp_path / "source")
    add(tmp_path / "source")
    for name in "abc":
        skill(name, "Two", root=tmp_path / "source")
    os.mkfifo(own / "b/pipe")
    assert statuses(update(may_fail=True)) == ["updated", "failed", "updated"]


@pytest.mark.needs_posix
def test_a_temp_folder_with_read_only_subfolders_is_removed(project):
    code = """
import os
from sks.base import files
if os.getuid() == 0:  # root may write to any folder
    os.setuid(65534)
os.makedirs("staged/references/deep")
os.chmod("staged/references", 0o555)
files.remove_if_exists("staged")
"""
    project.chmod(0o777)
    subprocess.run([sys.executable, "-c", code], check=True)
    assert list(project.iterdir()) == []
