"""A copy from a folder takes nothing that git ignores, and opens nothing up."""

import os
import stat

import pytest
from support import commit, git, listed, require_program, skill, sks, sks_json, write


@pytest.fixture
def source(tmp_path):
    require_program("git")
    skill("a", root=tmp_path / "source")
    return tmp_path / "source"


def files_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return sorted(path.relative_to(folder).as_posix() for path in files)


def test_every_kind_of_ignore_rule_holds_and_nothing_runs(source, own, home, tmp_path):
    write(source / "a/tracked.key", "x")
    commit(source)
    write(source / ".gitignore", "*.key\n")
    write(source / "a/deep/.gitignore", "nested\n")
    write(source / ".git/info/exclude", "excluded\n")
    write(home / ".config/git/ignore", "global\n")
    write(source / "a/inner/.gitignore", "own\n")
    commit(source / "a/inner")
    ignored = ["deep/nested", "excluded", "global", "inner/own", "new.key"]
    for name in [*ignored, "untracked"]:
        write(source / "a" / name, "x")
    write(tmp_path / "spy", f"#!/bin/sh\ntouch {tmp_path}/ran\n").chmod(0o755)
    git(source, "config", "core.fsmonitor", str(tmp_path / "spy"))

    assert sks_json("add", source, "--json")["skills"][0]["left_behind"] == ignored
    write(source / "a/later.key", "x")
    assert "later.key" in sks("update").stderr
    kept = ["SKILL.md", "deep/.gitignore", "inner/.gitignore", "tracked.key", "untracked"]
    assert files_in(own / "a") == kept
    assert not (tmp_path / "ran").exists()


def test_a_gitignore_counts_outside_a_repository(source, own):
    write(source / ".gitignore", "secret\n")
    write(source / "a/secret", "x")
    sks("add", source)
    assert files_in(own / "a") == ["SKILL.md"]


@pytest.mark.parametrize("named", [["build/b"], ["build"], [".", "--skill", "b"]])
def test_an_ignored_skill_is_installed_only_when_named(source, own, named):
    write(source / ".gitignore", "build/\n*.key\n")
    skill("b", root=source / "build")
    for name in ("notes.txt", "private.key"):
        write(source / "build/b" / name, "x")
    commit(source)
    assert "--skill b" in sks("add", source).stderr
    assert listed() == ["a"]
    sks("add", source / named[0], *named[1:])
    assert "2 unchanged" in sks("update").stdout
    assert files_in(own / "b") == ["SKILL.md", "notes.txt"]


def test_a_folder_works_in_a_repository_that_ignores_everything(source, own, tmp_path):
    write(tmp_path / ".gitignore", "*\n*.key\n")
    git(tmp_path, "init")
    for name in ("notes.txt", "private.key"):
        write(source / "a" / name, "x")
    sks("add", source)
    assert files_in(own / "a") == ["SKILL.md", "notes.txt"]


@pytest.mark.needs_posix
def test_file_permissions_are_never_widened(source, own, home):
    write(source / "a/private/key", "x")
    modes = {".": 0o700, "SKILL.md": 0o600, "private": 0o750, "private/key": 0o400}
    for name, mode in modes.items():
        os.chmod(source / "a" / name, mode)
    sks("add", source)
    sks("tag", "a", "--add", "mine")
    skill("a", "Newer", root=source).chmod(0o644)
    sks("update")
    (trashed,) = (home / ".local/share/skillscripts/trash").rglob("0-a")
    for copy in (own / "a", trashed):
        assert {name: stat.S_IMODE(os.stat(copy / name).st_mode) for name in modes} == modes
