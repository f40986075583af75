"""`--as` keeps two skills that have one name."""

import shutil

import pytest
from support import commit, git, listed, skill, sks, write
from support.changing import add, change, statuses, update


@pytest.mark.needs_symlinks
def test_a_name_clash_suggests_as_and_both_skills_are_usable(repo, tmp_path, home):
    skill("alpha", "Another", root=tmp_path / "other")
    add(tmp_path / "other")
    assert "--as" in sks("add", "owner/repo@alpha", code=1).stderr
    sks("add", "owner/repo@alpha", "--as", "second", "--agent", "claude-code")
    assert sorted(listed()) == ["alpha", "second"]
    assert "name: second\n" in (home / ".claude/skills/second/SKILL.md").read_text()


def test_two_same_named_skills_from_one_source(repo, own):
    skill("beta", "The other", root=repo / "more")
    commit(repo)
    sks("add", "owner/repo", "--subdir", "skills/beta")
    assert "--as" in sks("add", "owner/repo", "--subdir", "more", code=1).stderr
    sks("add", "owner/repo", "--subdir", "more", "--as", "beta2")
    assert statuses(update()) == ["unchanged", "unchanged"]
    assert "The other" in (own / "beta2/SKILL.md").read_text()


def test_the_new_name_survives_tagging_a_move_an_update_and_a_fresh_clone(repo, project, tmp_path):
    sks("add", "owner/repo@alpha", "--as", "second", "--local")
    sks("tag", "second", "--add", "mine")
    change(repo)
    git(repo, "mv", "skills/other-folder", "skills/moved")
    commit(repo)
    assert statuses(update("second")) == ["updated"]
    clone = tmp_path / "clone"
    git(tmp_path, "init", "clone")
    shutil.copy(project / "skillscripts.lock", clone)
    sks("install", cwd=clone)
    main = clone / ".skills/second/SKILL.md"
    assert all(text in main.read_text() for text in ("name: second", "mine", "Second version"))
    write(main, main.read_text() + "Edited\n")
    assert "local edits" in sks("install", cwd=clone, code=1).stderr


@pytest.mark.parametrize(
    "text",
    ["\ufeff---\r\nName: 'ui' # short\r\ndescription: D\r\n---\r\n", "---\ndescription: D\n---\n"],
)
def test_renaming_works_on_headers_with_bom_crlf_and_quotes(tmp_path, text):
    write(tmp_path / "source/ui/SKILL.md", text)
    sks("add", tmp_path / "source", "--as", "ui2")
    assert listed() == ["ui2"]
    assert statuses(update()) == ["unchanged"]


@pytest.mark.parametrize(
    ("source", "name"), [("owner/repo", "x"), ("owner/repo@beta", "../x"), ("owner/repo@beta", "")]
)
def test_as_needs_one_skill_and_a_plain_name(repo, source, name):
    assert "--as" in sks("add", source, "--as", name, code=2).stderr
    assert listed() == []


@pytest.mark.parametrize(
    ("source", "narrowing"), [("owner/repo/more", []), ("owner/repo", ["--subdir", "more"])]
)
def test_the_hint_for_a_duplicate_works_with_the_source_as_it_was_typed(repo, source, narrowing):
    skill("twin", "One", root=repo / "more", folder="twin")
    skill("twin", "Another", root=repo / "more", folder="other")
    commit(repo)
    hint = sks("add", source, *narrowing).stderr.split("`")[1]
    sks("add", source, *hint.split())
    assert len(listed()) == 2
