"""Installing gives the same lock file and files, whether or not symlinks can be created."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from support import REPOSITORY, commit, git, skill, sks, sks_json, write

from sks.install.source import tree


@pytest.fixture
def refused():
    """The environment of a command that can't create symlinks."""
    if os.name == "nt":
        pytest.skip("Windows would create a junction")
    return os.environ | {"PYTHONPATH": str(REPOSITORY / "tests/without_symlinks")}


def commit_symlinks(repo, **targets):
    """Commit without creating them, so that this works on any system. `__` stands for a slash."""
    for name, target in targets.items():
        git(repo, "add", "--force", write(repo / name.replace("__", "/"), target))
        blob = git(repo, "hash-object", name.replace("__", "/"))
        git(repo, "update-index", "--cacheinfo", f"120000,{blob},{name.replace('__', '/')}")
    git(repo, "commit", "--message=Link")


@pytest.fixture
def linked(repo):
    write(repo / "shared/style.md", "The guide\n")
    git(repo, "config", "core.symlinks", "false")
    commit(repo)
    git(repo, "update-index", "--chmod=+x", "skills/other-folder/scripts/run.sh")
    inner = {"style": "../../shared/style.md", "refs": "../../shared", "run": "scripts/run.sh"}
    inner |= {"bin": "./scripts/", "gone": "nowhere"}
    commit_symlinks(
        repo,
        **{f"skills__other-folder__{name}": inner[name] for name in inner},
        plugin__skills__alpha="../../skills/other-folder",
        circle=".",
    )
    return repo


def read_entry():
    return json.loads(Path("skillscripts.lock").read_text())["skills"]["alpha"]


@pytest.mark.parametrize("source", ["owner/repo", "owner/repo/plugin"])
def test_the_lock_is_the_same_and_installs_on_the_other_system(linked, refused, home, source):
    git(".", "config", "--global", "core.symlinks", "false")
    entries = []
    for env, other in ((os.environ, refused), (refused, os.environ)):
        assert "gone" in sks("add", source, "--skill", "alpha", "--local", env=env).stderr
        entries.append(read_entry())
        shutil.rmtree(".skills")
        sks("install", env=other)
        sks("install", "--check", env=other)
        for name in ("style", "refs/style.md"):
            assert Path(".skills/alpha", name).read_text() == "The guide\n"
        for name in ("run", "bin/run.sh"):
            assert Path(".skills/alpha", name).read_text() == "echo one\n"
        sks("rm", "alpha", "--yes", env=other)
    assert entries[0] == entries[1]
    assert entries[0]["executable"] == ["run", "scripts/run.sh"]


def test_a_copy_in_place_of_a_symlink_is_updated_restored_and_protected(linked, refused):
    sks("add", "owner/repo", "--skill", "alpha", "--local", env=refused)
    write(linked / "skills/other-folder/scripts/run.sh", "echo two\n")
    git(linked, "commit", "--message=Two", "skills/other-folder/scripts/run.sh")
    sks("update", "--local", env=refused)
    sks("rm", "alpha", "--yes", env=refused)
    sks("restore", "alpha", "--yes", env=refused)
    sks("install", "--check", env=refused)
    assert Path(".skills/alpha/bin/run.sh").read_text() == "echo two\n"
    write(".skills/alpha/bin/run.sh", "mine\n")
    assert sks_json("install", "--check", "--json", code=1)["skills"][0]["state"] == "edited"
    sks("install", env=refused, code=1)
    assert Path(".skills/alpha/bin/run.sh").read_text() == "mine\n"


def test_nothing_outside_the_recorded_files_is_copied(repo, refused, tmp_path, own):
    secret = write(tmp_path / "secret", "key")
    commit_symlinks(repo, skills__beta__a=str(secret), skills__beta__b="../../.git/HEAD")
    assert "a, b" in sks("add", "owner/repo", "--skill", "beta", env=refused).stderr
    assert os.listdir(own / "beta") == ["SKILL.md"]


def test_copies_of_copies_stop_at_the_limit(project, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "symlink", refuse)
    monkeypatch.setattr(tree, "MAX_FILES", 200)
    modes = {str(write("0/file", "x")): 0o644}
    for level in range(1, 30):
        modes |= {
            str(write(f"{level}/{name}", f"../{level - 1}")): tree.SYMLINK_MODE for name in "ab"
        }
    with pytest.raises(tree.SksError, match="over the limit"):
        tree.Tree(str(project), modes).create_symlinks()


def test_a_symlink_in_an_archive_becomes_a_copy(refused, own):
    with zipfile.ZipFile("kit.zip", "w") as archive:
        archive.writestr("kit/SKILL.md", "---\nname: kit\ndescription: Does a thing\n---\n")
        archive.writestr("kit/guide.md", "The guide")
        link = zipfile.ZipInfo("kit/README.md")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "guide.md")
    sks("add", "./kit.zip", env=refused)
    assert (own / "kit/README.md").read_text() == "The guide"
    sks("install", "--global", "--check")


def test_a_clone_whose_symlinks_are_text_files_is_refused(linked, own):
    assert "file://" in sks("add", linked, "--skill", "alpha", code=1).stderr
    assert not (own / "alpha").exists()


def test_new_skills_reach_the_agent_through_the_menu(repo, refused, home):
    (home / ".claude").mkdir()
    sks("setup", "claude-code", "--yes", env=refused)
    for command in (
        ("add", "owner/repo", "--skill", "beta"),
        ("new", "notes", "-d", "Takes notes"),
    ):
        done = sks(*command, env=refused)
        assert "through the menu" in done.stderr and "Developer Mode" in done.stderr
        assert ".claude" not in done.stdout
    sks("install", "--global", env=refused)
    menu = sks("export", "--format", "menu", "--agent", "claude-code").stdout
    assert "beta" in menu and "notes" in menu
    assert not (home / ".claude/skills").exists()


def test_commands_that_exist_to_make_symlinks_fail_and_change_nothing(refused, home, own):
    copies = [skill("pdf", root=home / folder / "skills") for folder in (".claude", ".codex")]
    skill("radio", root="mine")
    for command in (("link", "./mine"), ("tidy", "--yes")):
        said = sks(*command, env=refused, code=1).stderr
        assert "Can't create the symlink" in said and ".sks-" not in said
    assert all(copy.is_file() and not copy.parent.is_symlink() for copy in copies)
    assert not own.exists()


@pytest.mark.parametrize("stand_in", [".claude/skills/beta", ".claude/skills"])
def test_gits_text_file_in_place_of_an_agents_symlink_is_left_alone(repo, stand_in):
    write(stand_in, "../../.skills/beta")
    done = sks("add", "owner/repo", "--skill", "beta", "--local", "--agent", "claude-code")
    assert "core.symlinks" in done.stderr
    sks("install")
    sks("install", "--check")
    assert Path(stand_in).read_text() == "../../.skills/beta"
