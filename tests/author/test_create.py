import os
from pathlib import Path

import pytest
import skills_ref
from support import (
    found,
    require_program,
    sks,
    sks_json,
    write,
)
from support.changing import do

from sks import Library, SksError
from sks.author.create import create_skill
from sks.author.draft import Draft


@pytest.mark.needs_symlinks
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
    with pytest.raises(SksError) as refusal:
        do(create_skill, Library(), Draft(name, "x"))
    assert refusal.value.exit_code == 2
    assert not list(tmp_path.rglob("SKILL.md"))


def test_new_script_runs():
    require_program("sh")
    sks("new", "my_tool", "-d", "A tool", "--lang", "sh", "--local")
    assert Path(Library().get("my_tool").path).match(".skills/my_tool.sh")
    assert sks("run", "my_tool").stdout == ""


def test_importing_markdown_keeps_the_text(own):
    sks("new", "--from", write("My Great_Notes.md", "# Notes\r\n\r\nHow to brew.\r\n"))
    data = (own / "my-great-notes/SKILL.md").read_bytes()
    assert data.endswith(b"---\r\n# Notes\r\n\r\nHow to brew.\r\n")
    assert skills_ref.validate(own / "my-great-notes") == []


def test_importing_a_script_keeps_its_bytes(own):
    code = b"#!/usr/bin/env python3\n# coding: latin-1\nprint('caf\xe9')\n"
    do(create_skill, Library(), Draft("cafe", "Prints", from_file=str(write("old.py", code))))
    lines = (own / "cafe.py").read_bytes().splitlines(keepends=True)
    assert lines[2] == b"\n"
    assert b"".join(lines[:2] + lines[7:]) == code
    assert sks("run", "cafe").stdout == "café\n"


@pytest.mark.needs_symlinks
def test_a_project_cannot_redirect_writes_outside_itself(tmp_path):
    (tmp_path / "outside").mkdir()
    os.symlink(tmp_path / "outside", ".skills")
    assert "is outside the project" in sks("new", "a", "-d", "x", "--local", code=1).stderr


@pytest.mark.parametrize("language", [None, "sh"])
@pytest.mark.parametrize("tags", [["x", "y"], ["x, y", "z"], ["[x]"], ["null"]])
def test_each_item_of_a_draft_is_one_tag(tags, language):
    do(create_skill, Library(), Draft("a", "Text", tags, language))
    assert Library().get("a").tags == tags


def test_the_command_line_splits_tags_at_commas(own):
    created = sks_json("new", "ops/a", "-d", "Text", "--tag", "x, y", "--json")
    assert Library().get("a").tags == ["x", "y"]
    path = str(own / "ops/a/SKILL.md")
    assert created == {
        "name": "a",
        "path": path,
        "categories": ["ops"],
        "links": [],
        "dry_run": False,
    }
