import os
from pathlib import Path

import pytest
from support import found, listed, script, skill, sks, write

from sks import Library


@pytest.mark.needs_symlinks
def test_file_folder_and_root_symlinks_are_followed(tmp_path):
    os.makedirs("skills/a")
    os.symlink(skill("a", root=tmp_path / "x"), "skills/a/SKILL.md")
    os.symlink(skill("b", root=tmp_path / "y").parent, "skills/b")
    os.symlink(skill("c", root=tmp_path / "z").parent.parent, ".skills")
    sks("trust", "--yes")
    assert listed() == ["a", "b", "c"]


@pytest.mark.needs_symlinks
def test_cycles_broken_symlinks_and_fifos_are_survived():
    skill("a")
    skill("beside", root="other")
    for target, link in (("..", "a/up"), ("..", "out"), ("nowhere", "gone"), ("self", "self")):
        os.symlink(target, f"skills/{link}")
    os.makedirs("skills/pipe")
    os.mkfifo("skills/pipe/SKILL.md")
    assert listed() == ["a"]


@pytest.mark.needs_symlinks
def test_two_roots_linked_to_one_folder_give_one_skill_with_two_locations(home):
    real = skill("a", root=home / ".agents/skills")
    (home / ".claude").mkdir()
    (home / ".claude/skills").symlink_to(home / ".agents/skills")
    library = Library()
    (only,) = library.skills()
    assert library.locations(only) == [str(real), str(home / ".claude/skills/a/SKILL.md")]


def test_dependency_folders_are_pruned():
    for folder in ("node_modules", ".git", ".venv", "env", "vendor", "x/vendor"):
        skill("a", root=f"skills/{folder}")
    write("skills/env/pyvenv.cfg", "")
    write("skills/vendor/modules.txt", "")
    [kept] = Library().skills()
    assert Path(kept.path).match("skills/x/vendor/a/SKILL.md")


@pytest.mark.needs_symlinks
def test_a_linked_skill_md_cannot_expose_a_private_file(home):
    os.makedirs("skills/key")
    os.symlink(write(home / ".ssh/id_rsa", "PRIVATE KEY\n"), "skills/key/SKILL.md")
    sks("trust", "--yes")
    assert listed() == []
    assert "PRIVATE" not in sks("show", "skills/key", code=1).stderr
    assert [it.rule for it in Library().problems()] == ["suspect-link"]


def test_ignore_files_apply_in_configured_paths_only(own):
    write(".git/HEAD", "")
    write(".gitignore", "draft*\n")
    write("skills/.ignore", b"\xef\xbb\xbf*.py\r\n!kept.py\r\n")
    for name in ("draft-1", "plain"):
        skill(name)
    script("kept")
    script("dropped")
    for name, root in (("draft-2", own), ("draft-3", ".claude/skills")):
        skill(name, root=root)
        write(f"{root}/.gitignore", "*\n")
    assert listed() == ["draft-2", "draft-3", "kept", "plain"]
    write("skillscripts.yaml", "scan_paths: [.]\nignore_patterns: [plain]\n")
    assert listed() == ["draft-2", "draft-3", "kept"]


def test_an_ignore_file_never_hides_a_root():
    write(".git/HEAD", "")
    skill("a")
    for pattern in ("skills/", "skills/*", "*", "/skills/**"):
        write(".gitignore", pattern)
        assert listed() == ["a"]
    write(".gitignore", "skills/a/")
    assert listed() == []


def test_strict_lists_every_problem_but_agents_user_folders_do_not_fail_it(home):
    theirs = skill("theirs", "Use when: x", root=home / ".claude/skills")
    assert f"{theirs}:3:" in sks("sync", "--strict").stderr
    write("skillscripts.yaml", "scan_paths: skills\nmax_file_size: 1K")
    large = skill("large", body="x" * 2000)
    write("skills/data.txt", "x" * 2000)
    script("one", more="tool_name: Same Name")
    script("two", more="tool_name: same_name")
    done = sks("sync", "--strict", code=1)
    assert f"{large}:1: error [too-large]" in done.stderr
    assert "duplicate-tool-name" in done.stderr
    assert "data.txt" not in done.stderr
    done = sks("sync")
    assert done.stderr.startswith("Found 3 problems")
    assert done.stdout == "Scanned 5 files, indexed 3 skills.\n"


@pytest.mark.needs_posix
def test_a_file_name_that_is_not_utf8_harms_nothing():
    write(os.fsdecode(b"skills/caf\xe9/SKILL.md"), "Brews coffee\n")
    assert len(found("coffee")) == 1
    assert "caf\\udce9" in sks("search", "coffee").stdout


def test_odd_patterns_harm_nothing():
    write(".git/HEAD", "")
    write(".gitignore", "[a-Z]*.tmp\n" + "*a" * 12 + "*b\nskills/*\ndraft\n")
    write("skills/.gitignore", "*\n")
    skill("a" * 60)
    skill("draft")
    assert listed() == ["a" * 60]


def test_backups_are_not_skills():
    path = skill("a")
    for suffix in ("~", ".bak", ".orig"):
        write(f"{path}{suffix}", path.read_text() + "Old")
    assert listed() == ["a"]


@pytest.mark.needs_symlinks
def test_a_skill_that_the_project_links_to_is_the_projects(own):
    skill("lib", "Other", root=own, folder="aaa")
    os.makedirs(".skills")
    os.symlink(skill("lib", "Chosen", root=own).parent, ".skills/lib")
    assert Library().get("lib").description == "Chosen"


@pytest.mark.needs_symlinks
def test_a_project_scoped_library_excludes_everything_outside(home):
    write("skillscripts.yaml", "scan_paths: [skills, '~']")
    skill("shared")
    os.symlink(skill("personal", root=home / "notes").parent, "skills/linked")
    assert [it.name for it in Library(scope="project").skills()] == ["shared"]


@pytest.mark.parametrize("command", ["sync", "check"])
def test_a_strict_run_that_finds_no_skill_fails_and_says_where_they_seem_to_be(command):
    skill("a", root="plugins/p/skills")
    script("b", root="tools")
    skill("dependency", root="node_modules/x")
    said = sks(command, "--strict", code=1).stderr
    assert said.endswith(f"\n  {Path('plugins/p/skills')}\n  tools\n")
    sks(command)


def test_a_folder_whose_ignore_file_cannot_be_read_is_left_out_and_reported():
    skill("private")
    write("skills/.gitignore", "#" * (2 << 20) + "\nprivate\n")
    assert listed() == []
    assert "ignore file" in Library().problems()[0].cause
