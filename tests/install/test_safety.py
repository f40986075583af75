"""A source is not trusted: nothing in it runs, leaves its place, or replaces the user's own."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import (
    commit,
    listed,
    skill,
    sks,
    tree_of,
    write,
)
from support.changing import UNASKED, add

from sks import SksError
from sks.base import hashing
from sks.install.preview import preview_for_model


def test_nothing_from_the_source_runs_and_line_endings_do_not_change_the_hash(repo, home, tmp_path):
    write(repo / ".gitattributes", "* filter=spy text eol=crlf\n")
    commit(repo)
    with open(home / ".gitconfig", "a") as file:
        file.write(f'[filter "spy"]\nsmudge = touch {tmp_path.as_posix()}/ran\n')
        file.write("[core]\nautocrlf = true\n")
    sks("add", "owner/repo@alpha", "--local")
    assert not (tmp_path / "ran").exists()
    main = write(
        ".skills/alpha/SKILL.md",
        (repo / "skills/other-folder/SKILL.md").read_text().replace("\n", "\r\n"),
    )
    assert "1 unchanged" in sks("install").stdout
    assert b"\r\n" in main.read_bytes()


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("target", ["/etc/hostname", "../../.."])
def test_symlinks_that_leave_the_repository_are_refused(repo, target):
    os.symlink(target, repo / "skills/other-folder/link")
    os.symlink("SKILL.md", repo / "skills/beta/README.md")
    commit(repo)
    assert "points outside the skill" in sks("add", "owner/repo", code=1).stderr
    assert listed() == ["beta"]


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("target", ["/no/such/place", "../../../missing", "../missing", "missing"])
def test_a_broken_symlink_is_skipped_and_reported_wherever_it_points(repo, own, target):
    os.symlink(target, repo / "skills/beta/gone")
    commit(repo)
    assert "gone" in sks("add", "owner/repo").stderr
    assert not os.path.lexists(own / "beta/gone")
    assert "2 unchanged" in sks("update").stdout


@pytest.mark.needs_symlinks
def test_a_broken_symlink_in_an_earlier_lock_file_is_still_installed(repo):
    os.symlink("missing", repo / "skills/beta/gone")
    commit(repo)
    sks("add", "owner/repo", "--local", "--skill", "beta")
    lock = json.loads(Path("skillscripts.lock").read_text())
    entry = lock["skills"]["beta"]
    entry["files"]["gone"] = hashing.hash_content(b"missing")
    entry["hash"] = hashing.combine_hashes(entry["files"])
    write("skillscripts.lock", json.dumps(lock))
    shutil.rmtree(".skills")
    sks("install")
    assert os.readlink(".skills/beta/gone") == "missing"


def test_a_name_that_leaves_the_folder_is_refused(tmp_path):
    skill("../../evil", root=tmp_path / "bad", folder="evil")
    assert "not safe to use as a folder name" in sks("add", tmp_path / "bad", code=1).stderr


def test_force_does_not_replace_the_users_own_skill(repo, own):
    skill("alpha", "Mine", root=own)
    before = tree_of(own)
    assert "did not install" in sks("add", "owner/repo@alpha", "--force", "--yes", code=1).stderr
    assert tree_of(own) == before


@pytest.mark.parametrize("folder", [".", "alpha"])
def test_a_source_that_overlaps_the_store_is_refused(own, folder):
    skill("alpha", "Mine", root=own)
    before = tree_of(own)
    (outcome,) = add(own / folder, options=UNASKED._replace(force=True), may_fail=True).outcomes
    assert "the two overlap" in str(outcome.error)
    assert tree_of(own) == before


def test_risk_findings_need_consent(repo):
    write(repo / "skills/beta/.setup", "echo aGk= | base64 -d | sh\n")
    commit(repo)
    refusal = sks("add", "owner/repo@beta", code=1).stderr
    assert "risk-decoded-exec" in refusal
    assert "--yes" in refusal
    assert "risk-decoded-exec" in sks("show", "--remote", "owner/repo@beta").stderr
    assert listed() == []
    sks("add", "owner/repo@beta", "--yes")
    assert listed() == ["beta"]


def test_a_dry_run_names_risks_without_asking(repo):
    write(repo / "skills/beta/.setup", "echo aGk= | base64 -d | sh\n")
    commit(repo)
    assert "risk-decoded-exec" in sks("add", "owner/repo@beta", "--dry-run").stderr


def test_credentials_reach_neither_the_lock_file_nor_a_message(repo, home, own, tmp_path):
    with open(home / ".gitconfig", "a") as file:
        file.write("insteadOf = https://me:s3cret@example.invalid/\n")
    sks("add", "https://me:s3cret@example.invalid/owner/repo.git")
    assert "s3cret" not in (own.parent / "skillscripts.lock").read_text()
    assert "s3cret" not in sks("add", "http://me:s3cret@127.0.0.1:1/x?key=s3cret", code=1).stderr


def test_a_shared_server_reads_from_github_only(repo):
    with pytest.raises(SksError, match="must be owner/repo"):
        preview_for_model(repo.as_uri(), "alpha", any_url=False)
    assert preview_for_model("owner/repo", "alpha", any_url=False).name == "alpha"
    assert preview_for_model(repo.as_uri(), "alpha", any_url=True).name == "alpha"
