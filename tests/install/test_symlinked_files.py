"""A link that stays in its repository is installed as a copy. One to anything private is not."""

import os
import shutil

import pytest
from support import commit, listed, skill, sks, write
from support.changing import add, statuses, update

from sks.install import symlinked_files

pytestmark = pytest.mark.needs_symlinks


@pytest.fixture
def linking(repo):
    write(repo / "docs/api.md", "api\n")
    write(repo / "LICENSE", "free\n")
    os.symlink("../LICENSE", repo / "docs/nested")
    os.symlink("../../docs", repo / "skills/beta/docs")
    os.symlink("../../LICENSE", repo / "skills/beta/LICENSE")
    os.symlink("SKILL.md", repo / "skills/beta/README.md")
    commit(repo)
    return repo


@pytest.mark.parametrize(
    "source", ["owner/repo@beta", "owner/repo/skills/beta", "/", "/skills/beta"]
)
def test_symlinks_become_copies_that_install_and_update_reproduce(linking, project, source):
    add(f"{linking}{source}" if source.startswith("/") else source, local=True)
    installed = project / ".skills/beta"
    shutil.rmtree(project / ".skills")
    sks("install")
    assert [path.name for path in installed.rglob("*") if path.is_symlink()] == ["README.md"]
    assert (installed / "docs/nested").read_text() == "free\n"
    assert statuses(update("beta")) == ["unchanged"]
    write(linking / "docs/api.md", "newer\n")
    commit(linking)
    assert update("beta").outcomes[0].differences == {"docs/api.md": "changed"}
    assert (installed / "docs/api.md").read_text() == "newer\n"


def test_what_a_symlink_brings_is_checked_for_risks(linking):
    write(linking / "docs/setup.sh", "echo aGk= | base64 -d | sh\n")
    commit(linking)
    assert "beta/docs/setup.sh" in sks("add", "owner/repo@beta", code=1).stderr
    assert listed() == []


def test_circular_and_broken_symlinks_are_skipped_and_reported(linking):
    os.symlink("../skills/beta", linking / "docs/back")
    os.symlink(".", linking / "docs/here")
    os.symlink("loop", linking / "docs/loop")
    os.symlink("../..", linking / "skills/beta/top")
    os.symlink("../../gone", linking / "skills/beta/gone")
    commit(linking)
    (outcome,) = add("owner/repo@beta").outcomes
    assert outcome.left_behind == ["docs/back", "docs/here", "docs/loop", "gone", "top"]


def test_exponentially_expanding_symlinks_are_stopped(repo, monkeypatch):
    monkeypatch.setattr(symlinked_files, "MAX_FILES", 100)
    for level in range(30):
        write(repo / f"level{level}/file", "x")
        for name in "ab":
            os.symlink(f"../level{level + 1}", repo / f"level{level}" / name)
    os.symlink("../../level0", repo / "skills/beta/many")
    commit(repo)
    (outcome,) = add("owner/repo@beta", may_fail=True).outcomes
    assert "over 100 files" in str(outcome.error)


@pytest.mark.parametrize("source", ["", "skills/beta"])
@pytest.mark.parametrize("target", [".git/config", ".git", ".env", "my.key", "build", "docs/out"])
def test_a_symlink_to_something_private_is_refused(repo, own, tmp_path, source, target):
    write(repo / ".gitignore", "*.key\nbuild/\n")
    for name in (".env", "my.key", "build/file", "docs/file"):
        write(repo / name, "made-up\n")
    os.symlink(write(tmp_path / "outside", "made-up\n"), repo / "docs/out")
    os.symlink(f"../../{target}", repo / "skills/beta/link")
    commit(repo)
    assert add(repo / source, may_fail=True).outcomes[-1].error.code == "unsafe"
    assert not (own / "beta").exists()


def test_private_files_in_a_symlinked_folder_are_skipped(linking, own):
    write(linking / ".gitignore", "*.key\n")
    write(linking / "docs/my.key", "x")
    write(linking / "docs/.env", "x")
    assert add(linking).outcomes[-1].left_behind == ["docs/.env", "docs/my.key"]
    assert sorted(os.listdir(own / "beta/docs")) == ["api.md", "nested"]


def test_a_download_does_not_reach_into_the_repository_around_it(linking):
    skill("guest", root=linking / "download")
    os.symlink("../../LICENSE", linking / "download/guest/link")
    assert add(linking / "download", may_fail=True).outcomes[0].error.code == "unsafe"


def test_a_clones_lock_file_follows_symlinks_only_to_tracked_files(project, tmp_path):
    skill("guide", root=project / "skills")
    write(project / "docs/api.md", "api\n")
    os.symlink("../../docs", project / "skills/guide/docs")
    commit(project)
    add(project, local=True)
    clone = shutil.copytree(project, tmp_path / "clone", symlinks=True)
    shutil.rmtree(clone / ".skills")
    sks("install", cwd=clone)
    write(clone / "docs/notes.txt", "private\n")
    assert "does not track" in sks("update", cwd=clone, code=1).stderr
    assert os.listdir(clone / ".skills/guide/docs") == ["api.md"]


def test_a_main_file_may_be_a_symlink(repo, own):
    (repo / "skills/beta/SKILL.md").rename(repo / "beta.md")
    os.symlink("../../beta.md", repo / "skills/beta/SKILL.md")
    commit(repo)
    add("owner/repo/skills/beta")
    assert (own / "beta/SKILL.md").read_text() == (repo / "beta.md").read_text()
    assert statuses(update()) == ["unchanged"]
