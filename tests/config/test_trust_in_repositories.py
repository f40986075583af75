"""Trust follows a repository, and what it tracks needs none."""

import os

from support import commit, git, listed, skill, sks, write


def test_worktrees_share_their_repositorys_trust_and_a_forged_worktree_does_not(project, tmp_path):
    skill("stripe", root=tmp_path / "team")
    write("skillscripts.yaml", f"scan_paths: [{tmp_path / 'team'}]")
    commit(project)
    for name in ("first", "second"):
        git(project, "worktree", "add", tmp_path / name)
    os.chdir(tmp_path / "first")
    assert listed() == []
    sks("trust", "--yes")
    for folder in (tmp_path / "second", project):
        os.chdir(folder)
        assert listed() == ["stripe"]
    for name in (".git", "skillscripts.yaml"):
        write(tmp_path / "download" / name, (tmp_path / "first" / name).read_text())
    os.chdir(tmp_path / "download")
    assert listed() == []
    os.chdir(tmp_path / "second")
    sks("trust", "--revoke", "--yes")
    os.chdir(project)
    assert listed() == []


def test_a_folder_needs_no_trust_if_one_repository_tracks_both(project):
    skill("shared", root="common")
    write("app/skillscripts.yaml", "scan_paths: [../common, ../private]")
    commit(project)
    skill("secret", root="private")
    write("download/skillscripts.yaml", "scan_paths: [../common]")
    os.chdir(project / "download")
    assert listed() == []
    os.chdir(project / "app")
    assert listed() == ["shared"]
    git(project, "add", "private")
    assert listed() == ["secret", "shared"]
    git(project, "rm", "-r", "--cached", "private")
    skill("draft", root=project / "common")
    assert os.path.join("common", "draft") in sks("list").stderr
    assert listed() == ["shared"]
    sks("trust", "--yes")
    assert "draft" in listed()
