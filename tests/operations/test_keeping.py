"""Writing commands lose nothing: no bytes, no tags and no records."""

import errno
import os
import shutil
import subprocess
import sys

import pytest
from support import listed, skill, sks, sks_json, tree_of, write

from sks import Library
from sks.base import leftovers
from sks.operations.author import marks
from sks.storage import writing

ODD_TAGS = '["x, y", x, y, "two  spaces", Twin, twin, "a,b"]'


@pytest.mark.parametrize(("old_size", "new_size"), [(100, 300), (300, 250), (300, 400)])
def test_a_hard_linked_file_that_has_no_room_stays_old(tmp_path, old_size, new_size):
    resource = pytest.importorskip("resource")
    path = write(tmp_path / "files/file", b"o" * old_size)
    os.link(path, tmp_path / "files/twin")
    before = tree_of(tmp_path / "files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    code = f"from sks.base import files; files.write({str(path)!r}, b'n' * {new_size})"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1])),
        capture_output=True,
        text=True,
    )
    assert os.strerror(errno.EFBIG) in done.stderr
    assert tree_of(tmp_path / "files") == before


@pytest.mark.parametrize(("left", "expected"), [(b"newold", b"new"), (b"edited", b"edited")])
def test_a_torn_overwrite_is_completed_unless_the_file_was_edited(tmp_path, left, expected):
    path = write(tmp_path / "file", left)
    with writing.exclusively():
        leftovers.note_overwrite(str(path), b"oldold", b"new")
    assert path.read_bytes() == expected


def test_setting_a_skills_own_tags_again_changes_nothing():
    write("skillscripts.yaml", "scan_paths: [skills]\nallowed_tags: [other]")
    path = skill("a", more=f"tags: {ODD_TAGS}\n")
    before = path.read_bytes()
    library = Library()
    found = library.get("a")
    marks.replace_tags(library, found, found.tags[::-1])
    marks.replace_tags(library, found, marks.parse_tags(", ".join(found.tags), found.tags))
    sks("tag", "a", *(f"--add={tag}" for tag in found.tags))
    assert path.read_bytes() == before


def test_one_tag_changes_at_a_time():
    skill("a", more=f"tags: {ODD_TAGS}\n")
    library = Library()
    own = library.get("a").tags
    assert marks.parse_tags(", ".join([*own, "new"]), own) == [*own, "new"]
    assert sks_json("tag", "a", "--remove", "x, y", "--json")["tags"] == own[1:]
    assert marks.replace_tags(library, library.get("a"), ["twin", "p, q"]) == ["twin", "p, q"]


def test_restore_prefers_the_exact_name_then_its_twin(own):
    names = ["caf\u00e9", "cafe\u0301", "Caf\u00e9"]
    for number, name in enumerate(names):
        sks("rm", skill(name, root=own, folder=str(number)), "--yes")
    for number in range(3):
        assert sks_json("restore", names[0], "--json")["paths"] == [str(own / str(number))]


def test_restore_brings_back_every_record(home, tmp_path):
    skill("adopted", root=home / ".claude/skills")
    skill("installed", root=tmp_path / "source")
    sks("adopt", "adopted", "--yes")
    sks("add", tmp_path / "source", "--agent", "codex")
    (home / ".local/share/skillscripts/trash").mkdir()
    before = tree_of(home)
    for name in ("adopted", "installed"):
        sks("rm", name, "--yes")
        sks("restore", name)
    assert tree_of(home) == before


def test_a_forced_restore_takes_the_displaced_skills_entry_along(own, tmp_path):
    sks("rm", skill("a", "Mine", root=own), "--yes")
    skill("a", "Theirs", root=tmp_path / "source")
    sks("add", tmp_path / "source")
    sks("restore", "a", "--force")
    assert "Nothing to do" in sks("update").stdout
    sks("restore", "a", "--force")
    shutil.rmtree(own / "a")
    sks("install", "--global")
    assert listed() == ["a"]
