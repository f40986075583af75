import os
import subprocess

import pytest
import skills_ref
from support import SKS, found, listed, script, skill, sks, sks_json, tree_of, write

from sks import Library


def test_new_makes_a_skill_that_passes_the_reference_validator(own, home):
    description = 'Use when: "x" --- y # z\nand more'
    sks("new", "ops/rotate", "-d", description, "--tag", "a", "--scripts", "--agent", "claude")
    assert skills_ref.validate(own / "ops/rotate") == []
    assert skills_ref.read_properties(own / "ops/rotate").description == description
    assert (own / "ops/rotate/scripts").is_dir()
    assert (home / ".claude/skills/rotate").resolve() == own / "ops/rotate"
    assert found("rotate", tags=["a"]) == ["rotate"]
    assert "already exists" in sks("new", "ops/rotate", "-d", "Other", code=1).stderr


@pytest.mark.parametrize("name", ["../out", "/abs", "Bad Name", ".hidden/a", "node_modules/a", ""])
def test_new_refuses_bad_names(tmp_path, name):
    sks("new", name, "-d", "x", code=2)
    assert not list(tmp_path.rglob("SKILL.md"))


def test_new_script_runs():
    sks("new", "my_tool", "-d", "A tool", "--lang", "sh", "--local")
    assert Library().get("my_tool").path.endswith(".skills/my_tool.sh")
    assert sks("run", "my_tool").stdout == ""


def test_importing_keeps_the_text(own):
    sks("new", "--from", write("My Great_Notes.md", "# Notes\r\n\r\nHow to brew.\r\n"))
    assert (
        (own / "my-great-notes/SKILL.md")
        .read_bytes()
        .endswith(b"---\r\n# Notes\r\n\r\nHow to brew.\r\n")
    )
    assert skills_ref.validate(own / "my-great-notes") == []
    code = b"#!/usr/bin/env python3\n# coding: latin-1\nprint('caf\xe9')\n"
    sks("new", "cafe", "-d", "Prints", "--from", write("old.py", code))
    lines = (own / "cafe.py").read_bytes().splitlines(keepends=True)
    assert b"".join(lines[:2] + lines[6:]) == code
    assert sks("run", "cafe").stdout == "café\n"


def test_a_project_can_not_steer_writes_outside_itself(tmp_path):
    (tmp_path / "outside").mkdir()
    os.symlink(tmp_path / "outside", ".skills")
    assert "leads out of the project" in sks("new", "a", "-d", "x", "--local", code=1).stderr


def test_concurrent_edits_are_all_kept():
    skill("a")
    running = [
        subprocess.Popen([*SKS, "tag", "a", "--add", tag], stdout=-3, stderr=-3) for tag in "vwxyz"
    ]
    assert [process.wait() for process in running] == [0] * 5
    assert sorted(Library().get("a").tags) == list("vwxyz")


def test_link_shows_edits_at_once_and_rm_removes_only_the_link(tmp_path, own):
    path = skill("a", root=tmp_path / "work/deep")
    script("b", root=tmp_path / "work")
    sks("link", tmp_path / "work", "--agent", "codex")
    assert not any(it["new"] for it in sks_json("link", tmp_path / "work", "--json")["skills"])
    skill("a", "Walrus", root=tmp_path / "work/deep")
    assert found("walrus") == ["a"]
    sks("rm", "a", "--yes")
    assert (listed(), path.exists()) == (["b"], True)
    sks("restore", "a")
    assert (own / "a").is_symlink()
    assert len(Library().locations(Library().get("a"))) == 2


def test_rm_needs_consent_and_restore_brings_everything_back(project):
    skill("a")
    write("skills/a/scripts/.secret", "x")
    before = tree_of(project)
    assert "--yes" in sks("rm", "a", code=1, stdin="y\n").stderr
    sks("rm", "a", "--yes")
    assert os.listdir("skills") == []
    assert [it["name"] for it in sks_json("restore", "--json")] == ["a"]
    blocker = skill("a", "New")
    assert "exists again" in sks("restore", "a", code=1).stderr
    blocker.unlink()
    blocker.parent.rmdir()
    sks("restore", "a")
    assert tree_of(project) == before


def test_rm_takes_no_folder_that_is_not_the_skills_own():
    write("skills/SKILL.md", "---\nname: top\ndescription: x\n---\n")
    skill("outer")
    write("skills/.gitignore", "inner\n")
    inner = skill("inner", root="skills/outer")
    notes = write("skills/tools/notes.txt", "x")
    script("loose", root="skills/tools")
    for name in ("top", "outer", "loose"):
        assert sks_json("rm", name, "--yes", "--json")["kind"] == "file"
    assert inner.exists()
    assert notes.exists()


@pytest.mark.parametrize("link", ["skills/team", ".skills", ".claude"])
def test_rm_never_reaches_through_a_linked_parent(tmp_path, link):
    path = skill("a", root=tmp_path / "outside/skills")
    os.makedirs("skills")
    os.symlink(tmp_path / "outside", link)
    sks("trust", "--yes")
    assert "through the link" in sks("rm", "a", "--yes", code=1).stderr
    assert path.exists()


def test_the_trash_is_never_indexed(home, monkeypatch):
    monkeypatch.chdir(home)
    write("skillscripts.yaml", "scan_paths: [.]")
    skill("a")
    sks("rm", "a", "--yes")
    assert listed() == []


def test_adopt_saves_tokens_and_undo_puts_everything_back(home, own):
    claude, shared = home / ".claude/skills", home / ".agents/skills"
    skill("plain", root=claude)
    skill("taken", root=claude)
    skill("taken", "Mine", root=own)
    skill("shared", root=shared)
    (claude / "shared").symlink_to("../../.agents/skills/shared")
    skill("plugged", root=home / ".claude/plugins/cache/m/p/1.0/skills")
    before = {**tree_of(home / ".claude"), **tree_of(home / ".agents"), **tree_of(own)}
    names = listed()
    assert "--yes" in sks("adopt", "--agent", "claude-code", code=1).stderr

    result = sks_json("adopt", "--agent", "claude-code", "--yes", "--json", code=1)
    assert [it["name"] for it in result["moved"]] == ["plain", "shared"]
    assert result["tokens_saved"] > 0
    assert (os.listdir(claude), listed()) == (["taken"], names)
    sks("adopt", "--undo", "--yes")
    assert {**tree_of(home / ".claude"), **tree_of(home / ".agents"), **tree_of(own)} == before

    sks("adopt", "shared", "--yes")
    assert not (claude / "shared").is_symlink()
    sks("adopt", "--undo", "--yes")
    sks("adopt", "--agent", "codex", "--yes")
    assert (claude / "shared").resolve() == own / "shared"
    sks("adopt", "--undo", "--yes")
    sks("adopt", "--agent", "claude", "--yes", code=1)
    sks("adopt", "--agent", "codex", "--yes")
    assert not (own / "shared").is_symlink()
    assert "stays" in sks("adopt", "plugged", "--yes", code=1).stderr
    sks("adopt", "--undo", "--yes")
    assert {**tree_of(home / ".claude"), **tree_of(home / ".agents"), **tree_of(own)} == before


def test_dry_runs_write_nothing(tmp_path, home):
    skill("a")
    skill("b", root=home / ".claude/skills")
    skill("c", root=tmp_path / "work")
    before = tree_of(tmp_path)
    for command in (
        ["new", "x", "-d", "x", "--agent", "codex"], ["disable", "a"], ["rm", "a"], ["adopt", "b"],
        ["link", tmp_path / "work"], ["add", tmp_path / "work"], ["connect", "cursor"],
        ["servers", "add", "x", "--url", "http://127.0.0.1:1"],
    ):  # fmt: skip
        assert sks_json(*command, "--dry-run", "--json")["dry_run"]
    assert tree_of(tmp_path) == before


def test_rm_of_a_stray_skill_md_takes_only_the_file(home):
    path = skill("pdf", root=home, folder="Downloads")
    other = write(home / "Downloads/tax.txt", "x")
    sks("rm", path, "--yes")
    assert (path.exists(), other.exists()) == (False, True)


def test_dangling_links_can_be_replaced_or_removed(tmp_path, own):
    for name in "ab":
        skill(name, root=tmp_path / "work")
    sks("link", tmp_path / "work")
    os.rename(tmp_path / "work", tmp_path / "moved")
    sks("link", tmp_path / "moved/a")
    assert "dangling-link" in sks("check").stdout
    sks("rm", "b", "--yes")
    assert (listed(), os.listdir(own)) == (["a"], ["a"])


def test_adopt_neither_writes_through_links_nor_undoes_what_was_removed(tmp_path, home, own):
    skill("ops", root=tmp_path / "work")
    sks("link", tmp_path / "work")
    deploy = skill("deploy", root=home / ".claude/skills/ops")
    skill("a", root=home / ".claude/skills")
    sks("adopt", "--agent", "claude", "--yes", code=1)
    assert deploy.exists()
    sks("rm", "a", "--yes")
    sks("new", "a", "-d", "Unrelated")
    sks("adopt", "--undo", "--yes")
    assert (own / "a").exists()
