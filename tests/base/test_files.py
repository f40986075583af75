import errno
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from support import (
    tree_of,
    write,
)

from sks.storage.steps import ChangedError, Write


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
    os.link(path, tmp_path / "twin")
    with suppress(ChangedError):
        Write(path=str(path), old=b"oldold", new=b"new").take()
    assert path.read_bytes() == expected
