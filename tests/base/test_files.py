import errno
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from support import (
    skill,
    sks,
    tree_of,
    write,
)
from support.changing import AGREED

from sks import Library
from sks.author.remove import remove_selection
from sks.author.selection import SkillSelection
from sks.base import files
from sks.changes.execute import execute
from sks.changes.steps import FileChangedError, Write


@pytest.mark.parametrize(("old_size", "new_size"), [(100, 300), (300, 250), (300, 400)])
def test_a_hard_linked_file_keeps_its_content_when_the_disk_is_full(tmp_path, old_size, new_size):
    resource = pytest.importorskip("resource")
    path = write(tmp_path / "files/file", b"o" * old_size)
    os.link(path, tmp_path / "files/twin")
    before = tree_of(tmp_path / "files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    code = f"from sks.base import files; files.write_atomically({str(path)!r}, b'n' * {new_size})"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1])),
        capture_output=True,
        text=True,
    )
    assert os.strerror(errno.EFBIG) in done.stderr
    assert tree_of(tmp_path / "files") == before


@pytest.mark.parametrize(("left", "expected"), [(b"newold", b"new"), (b"edited", b"edited")])
def test_an_interrupted_overwrite_is_completed_unless_the_file_was_edited(tmp_path, left, expected):
    path = write(tmp_path / "file", left)
    os.link(path, tmp_path / "twin")
    with suppress(FileChangedError):
        Write(path=str(path), old=b"oldold", new=b"new").run()
    assert path.read_bytes() == expected


def test_a_file_that_is_saved_during_a_move_to_another_disk_reaches_the_trash(monkeypatch):
    folder = skill("big").parent
    rename, copy = os.rename, files.copy_atomically

    def rename_within_a_disk(source, target):
        if ("trash" in source) != ("trash" in target):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    def copy_and_save(source, target):
        copy(source, target)
        if not (folder / "notes.md").exists():
            write(folder / "notes.md", "New work")

    with monkeypatch.context() as two_disks:
        two_disks.setattr(os, "rename", rename_within_a_disk)
        two_disks.setattr(files, "copy_atomically", copy_and_save)
        execute(AGREED, remove_selection, Library(), SkillSelection(["big"]))
    assert not list(folder.parent.iterdir())
    sks("restore", "big")
    assert (folder / "notes.md").read_text() == "New work"
