import os
import shutil
import subprocess

import pytest
from support import SKS, commit, open_terminal, skill, sks, sks_json, tree_of, write

STEPS = "".join(f"Step {number}.\n" for number in range(1, 21))


def replace(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


@pytest.fixture(params=["repository", "folder", "repository, on another machine"])
def sides(request, home, own, tmp_path):
    """Our folder, the source's, and a function that publishes the source's changes."""
    theirs = skill("pdf", body=STEPS, root=tmp_path / "source").parent
    for name in ("notes.md", "ours.md", "theirs.md"):
        write(theirs / name, STEPS)
    write(theirs / "logo.png", b"\0one")
    commit(theirs.parent)
    sks("add", theirs.parent if request.param == "folder" else theirs.parent.as_uri())
    if "another machine" in request.param:
        shutil.rmtree(home / ".local/share/skillscripts")
    return own / "pdf", theirs, lambda: commit(theirs.parent)


def test_edits_survive_update_after_update(sides):
    ours, theirs, publish = sides
    replace(ours / "SKILL.md", "Step 20.", "My last step.")
    sks("tag", "pdf", "--add", "mine")
    (ours / "ours.md").unlink()
    write(ours / "logo.png", b"\0mine")
    write(ours / ".env", "KEY=secret")
    write(ours / "notes.md", (STEPS + "My note.\n").replace("\n", "\r\n"))
    (theirs / "theirs.md").unlink()
    for number in (2, 8):
        for name in ("SKILL.md", "notes.md"):
            replace(theirs / name, f"Step {number}.", f"Better step {number}.")
        publish()
        assert "--merge" in sks("update", code=1).stderr
        [outcome] = sks_json("update", "--merge", "--json")["skills"]
        assert outcome["kept_edits"] == ["SKILL.md", "logo.png", "notes.md", "ours.md"]
    text = (ours / "SKILL.md").read_text()
    assert all(
        part in text for part in ("mine", "Better step 2.", "Better step 8.", "My last step.")
    )
    assert (ours / "notes.md").read_bytes() == (
        (theirs / "notes.md").read_bytes() + b"My note.\n"
    ).replace(b"\n", b"\r\n")
    assert (ours / "logo.png").read_bytes() == b"\0mine"
    assert sorted(os.listdir(ours)) == [".env", "SKILL.md", "logo.png", "notes.md"]
    assert sks("update").stdout == "1 unchanged.\n"


@pytest.mark.parametrize(
    ("name", "our_text", "their_text", "shown"),
    [
        ("notes.md", "Mine.\n", "Theirs.\x1b\n", "Theirs.<U+001B>"),
        ("logo.png", "\0mine", "\0theirs", "binary"),
        ("new.md", "Mine.\n", "Theirs.\n", "added or deleted"),
        ("notes.md", "Mine.\n", None, "added or deleted"),
    ],
)
def test_a_conflict_is_shown_and_changes_nothing(sides, own, name, our_text, their_text, shown):
    ours, theirs, publish = sides
    write(ours / name, our_text)
    write(theirs / name, their_text) if their_text else (theirs / name).unlink()
    replace(theirs / "SKILL.md", "Step 2.", "Better.")
    publish()
    before = tree_of(own.parent)
    assert shown in sks("update", "--merge", code=1).stderr
    assert tree_of(own.parent) == before


def test_the_diff_tells_the_users_edits_from_the_sources(sides):
    ours, theirs, publish = sides
    replace(ours / "SKILL.md", "Step 20.", "Mine.")
    replace(theirs / "SKILL.md", "Step 2.", "Theirs.")
    publish()
    yours, _, sources = sks("update", "--diff", "--merge").stdout.partition("The source's changes")
    assert ("+Mine." in yours, "Theirs." in yours) == (True, False)
    assert ("+Theirs." in sources, "Mine." in sources) == (True, False)


def test_a_terminal_offers_to_merge(sides):
    ours, theirs, publish = sides
    replace(ours / "SKILL.md", "Step 20.", "Mine.")
    replace(theirs / "SKILL.md", "Step 2.", "Theirs.")
    publish()
    typing, terminal = open_terminal()
    os.write(typing, b"y\n")
    subprocess.run([*SKS, "update"], stdin=terminal, stderr=terminal, check=True, timeout=60)
    assert {"Mine.", "Theirs."} <= set((ours / "SKILL.md").read_text().split())


def test_a_lock_file_that_is_ahead_of_the_files_does_not_pass_old_text_off_as_edits(
    project, tmp_path
):
    theirs = skill("pdf", body=STEPS, root=tmp_path / "source")
    commit(tmp_path / "source")
    teammate = tmp_path / "teammate"
    teammate.mkdir()
    for folder in (project, teammate):
        sks("add", (tmp_path / "source").as_uri(), "--local", cwd=folder)
    ours = project / ".skills/pdf/SKILL.md"
    replace(ours, "Step 20.", "Mine.")
    replace(theirs, "Step 2.", "Theirs.")
    commit(tmp_path / "source")
    sks("update", cwd=teammate)
    shutil.copy(teammate / "skillscripts.lock", project)
    sks("update", "--merge")
    assert {"Mine.", "Theirs."} <= set(ours.read_text().split())
