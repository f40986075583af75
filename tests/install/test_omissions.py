"""What `add` says of a source's odd files, the other commands say too."""

import json
import shutil

import pytest
from support import commit, listed, skill, sks, sks_json, write

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{0:064d}\nsize 1\n"


def test_update_install_and_check_report_an_lfs_pointer(repo):
    sks("add", "owner/repo@beta", "--local")
    pointer = write(repo / "skills/beta/model.bin", POINTER)
    commit(repo)
    assert "Git LFS pointer" in sks("update").stderr
    shutil.rmtree(".skills")
    assert "Git LFS pointer" in sks("install").stderr
    assert "Git LFS pointer" in sks("check", pointer, code=1).stdout


@pytest.mark.needs_symlinks
def test_a_skill_that_would_be_refused_is_not_listed(repo):
    (skill("out", root=repo / "skills").parent / "link").symlink_to("/etc")
    commit(repo)
    listing = sks("add", "owner/repo", "--list")
    assert "out" not in listing.stdout.split()
    assert "points outside the skill and its repository" in listing.stderr


@pytest.mark.needs_symlinks
def test_tags_and_flags_on_a_symlinked_main_file_are_not_local_edits(repo):
    main = skill("linked", root=repo / "skills")
    main.symlink_to(main.rename(main.with_name("README.md")).name)
    commit(repo)
    sks("add", "owner/repo@linked", "--local")
    sks("disable", "linked")
    assert sks_json("install", "--check", "--json")["ok"]


def test_install_names_the_files_that_a_pulled_lock_file_changes(repo, project):
    sks("add", "owner/repo@beta", "--local")
    lock = project / "skillscripts.lock"
    earlier = lock.read_text()
    write(repo / "skills/beta/notes.md", "More")
    commit(repo)
    sks("update")
    write(lock, earlier)
    assert sks_json("install", "--json")["skills"][0]["changes"] == {"notes.md": "removed"}


@pytest.mark.parametrize(
    ("declared", "coming"),
    [
        (["./skills/main/triage"], ["triage"]),
        (["./skills/plain"], ["plain"]),
        (["./extra"], ["more", "plain"]),
        (["./moved"], ["plain"]),
    ],
)
def test_a_skill_missing_from_the_manifest_is_installed_only_when_named(tmp_path, declared, coming):
    source = tmp_path / "kit"
    places = {
        "triage": "skills/main",
        "old": "skills/deprecated",
        "plain": "skills",
        "more": "extra",
    }
    for name, place in places.items():
        skill(name, root=source / place)
    write(source / ".claude-plugin/plugin.json", json.dumps({"skills": declared}))
    assert "old is skipped: the source's manifest doesn't list it" in sks("add", source).stderr
    assert listed() == coming
    sks("add", source, "--skill", "old")
    assert "old" in listed()


@pytest.mark.parametrize("name", ["SKILL.md.tmpl", "SKILL.md.j2"])
def test_a_skills_template_is_not_a_second_skill(name):
    main = skill("ship")
    write(main.with_name(name), main.read_text() + "{{PREAMBLE}}")
    assert listed() == ["ship"]
