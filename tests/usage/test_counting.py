"""The file of counts, and transcripts that are private, large or not understood."""

import json
import os
import shutil
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, skill, sks, sks_json, tree_of, write
from support.transcripts import Claude, Codex, Gemini, loads

from sks import Library
from sks.usage import counting
from sks.usage.transcripts.reader import MAX_ROW_BYTES

PLACES = {"claude-code": Claude.place, "codex": Codex.place, "gemini": Gemini.place}


@pytest.fixture
def counts(home):
    skill("a", root=home / ".claude/skills")
    return home / ".local/share/skillscripts/usage.json"


def test_counts_outlive_the_transcripts_until_they_are_forgotten(counts):
    claude = Claude().skill("a")
    assert loads() == {"a": 1}
    claude.path.unlink()
    assert loads() == {"a": 1}
    assert sks_json("usage", "--forget", "--json")["forgotten"]
    assert not counts.exists()
    assert loads() == {}
    assert sks("usage", "--forget").stdout == "There are no counts.\n"


def test_no_prompt_reply_or_command_is_kept_or_printed(counts, home):
    claude = Claude().skill("a").shell("sks show a; echo private", "private output")
    claude.shell("cd ~/.claude/skills/a; sed -n /private.txt/p SKILL.md; sks search private")
    claude.shell("sks show private || sks run ./private; sed s/private/SKILL.md/ notes")
    claude.call("Read", {"file_path": str(write(home / "skills/private.txt", "Notes"))})
    write(home / Codex.place.format(id="x"), '{"private": 1}\n')
    printed = [sks("usage", *options) for options in ([], ["--json"], ["--prune"])]
    assert "private" not in "".join(done.stdout + done.stderr for done in printed)
    for folder in (".local", ".cache"):
        files = filter(os.path.isfile, (home / folder).rglob("*"))
        assert not [path for path in files if b"private" in path.read_bytes()]
    assert os.name == "nt" or counts.stat().st_mode & 0o077 == 0


def test_no_other_command_reads_a_transcript(counts):
    Claude().skill("a")
    for command in (["list", "--table"], ["status"], ["export", "--format", "menu"]):
        sks(*command)
    sks("usage", "--dry-run")
    assert not counts.exists()


def test_counting_resumes_at_its_offset_unless_the_file_was_replaced(counts):
    claude = Claude().shell("sks show b").say("user", "x" * 1000)
    assert loads() == {}
    stored = counts.stat().st_mtime_ns
    assert loads() == {}
    assert counts.stat().st_mtime_ns == stored
    claude.path.write_text(claude.path.read_text().replace("show b", "show a"))
    claude.skill("a")
    assert loads() == {"a": 1}  # the changed row was not read again
    claude.path.write_text(Claude().skill("a").say("user", "y" * 5000).path.read_text())
    assert loads() == {"a": 2}


def test_ctrl_c_keeps_what_was_read(counts):
    for _ in range(3):
        Claude().skill("a")

    def interrupted(items, total, label):
        if label == "Reading transcripts":
            yield items[0]
            raise KeyboardInterrupt
        yield from items

    with pytest.raises(KeyboardInterrupt):
        counting.update_counts(Library(progress=interrupted))
    assert len(json.loads(counts.read_text())["transcripts"]) == 1
    assert loads() == {"a": 3}


def test_odd_lines_are_skipped(counts):
    claude = Claude()
    odd = [b'{"type": "new-kind"}', b'["tool_use"]', b'\xff"tool_use"', b'"tool_use"' + b"[" * 9999]
    with claude.path.open("ab") as file:
        file.write(b"\n".join([*odd, b'{"tool_use": "' + b"x" * MAX_ROW_BYTES + b'"}', b""]))
    claude.skill("a").skill("a\ud800").skill("a\0")
    done = sks("usage", "--json")
    assert (json.loads(done.stdout)[0]["loads"], "understand" in done.stderr) == (1, False)


@pytest.mark.parametrize("agent", PLACES)
def test_an_unparsable_file_is_reported_each_time(agent, counts, home):
    Claude().skill("b")
    first_row = (DATA / f"transcripts/{agent}.jsonl").read_text().partition("\n")[0]
    write(home / PLACES[agent].format(id="new"), f"{first_row}\n" + '{"turn": 1}\n' * 3)
    write(home / PLACES[agent].format(id="empty"), "")
    write(home / PLACES[agent].format(id="unanswered"), f"{first_row}\n")
    for _ in range(2):
        done = sks("usage")
        assert "could not parse 1 transcript," in done.stderr
        assert "new.jsonl" in done.stderr
        assert "Unused in those: 0 of" in done.stdout


def test_damaged_or_newer_counts_are_kept_and_block_only_usage(counts):
    Claude().skill("a")
    for text, cause in (("{", "damaged"), ('{"version": 2}', "Upgrade")):
        write(counts, text)
        assert cause in sks("usage", code=1).stderr
        assert "a" in sks("list", "--table").stdout
        assert counts.read_text() == text
    sks("usage", "--forget")
    assert loads() == {"a": 1}


def test_counts_that_cannot_be_saved_are_still_shown(counts, home):
    Claude().skill("a")
    write(home / ".local/share", "in the way")
    done = sks("usage", "--json")
    assert (json.loads(done.stdout)[0]["loads"], "can't be saved" in done.stderr) == (1, True)


def places_in(value):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in members:
        yield value, key
        if isinstance(member, dict | list):
            yield from places_in(member)


@settings(max_examples=40)
@given(st.sampled_from(list(PLACES)), st.integers())
def test_a_value_of_any_type_anywhere_does_no_harm(counts, home, agent, seed):
    lines = (DATA / f"transcripts/{agent}.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    odd = [None, 7, "", "\0", "\ud800", "/", [], {}, [None], [[]], "9999-12-31T23:59:59", 1e400]
    chance = Random(seed)
    for holder, key in chance.sample(list(places_in(rows)), 40):
        holder[key] = chance.choice(odd)
    write(home / PLACES[agent].format(id="odd"), "".join(f"{json.dumps(row)}\n" for row in rows))
    shutil.rmtree(counts.parent, ignore_errors=True)
    before = tree_of(home / ".claude")
    assert counting.update_counts(Library()) == counting.update_counts(Library())
    assert tree_of(home / ".claude") == before
