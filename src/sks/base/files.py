"""Changes users' files so that a crash or a second `sks` can't damage them."""

import errno
import os
import shutil
from contextlib import suppress
from io import FileIO
from typing import BinaryIO

from sks.base import leftovers, places
from sks.base.errors import SksError
from sks.base.leftovers import discard as discard


def sibling(path: str) -> str:
    """Return a fresh name beside the path, which scans skip and from which a rename is atomic.

    Under the write lock, whatever a kill leaves at that name is deleted by the next writer.
    """
    staged = os.path.join(os.path.dirname(path), places.PRIVATE_PREFIX + os.urandom(6).hex())
    leftovers.note_staged(staged)
    return staged


def create(path: str, mode: int) -> BinaryIO:
    """Open a new file, which never has a wider mode than this."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def write(path: str, data: bytes, mode: int | None = None) -> None:
    """Replace a file's bytes at once. Links to it, its owner and, by default, its mode stay."""
    real = os.path.realpath(path)
    os.makedirs(os.path.dirname(real), exist_ok=True)
    old = os.stat(real) if os.path.exists(real) else None
    if old and not os.access(real, os.W_OK):
        raise SksError(f"{path} is read-only.", "write_failed")
    if old and old.st_nlink > 1:
        if mode is not None:
            os.chmod(real, mode)
        _overwrite(real, data)
    else:
        _replace(real, data, mode, old)


def _replace(path: str, data: bytes, mode: int | None, old: os.stat_result | None) -> None:
    """Write a file beside the path, and rename it to the path. `old` describes what is there."""
    staged = sibling(path)
    first_mode = 0o666 if old is None and mode is None else 0o600
    try:
        with create(staged, first_mode) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(staged, old.st_uid, old.st_gid)
        if mode is not None:
            os.chmod(staged, mode)
        elif old:
            shutil.copymode(path, staged)
        os.replace(staged, path)
    finally:
        discard(staged)


def _overwrite(path: str, data: bytes) -> None:
    """Change a file in place, because a rename would part its hard links.

    If that fails, the old bytes go back into the blocks that held them, which takes no new room.
    """
    with open(path, "r+b", buffering=0) as file:
        old = file.readall()
        leftovers.note_overwrite(path, old, data)
        file.seek(0)
        try:
            _write_all(file, data)
            file.truncate(len(data))
            os.fsync(file.fileno())
        except BaseException:
            was_cut = os.fstat(file.fileno()).st_size < len(old)
            reached = len(old) if was_cut else file.tell()
            file.truncate(len(old))
            file.seek(0)
            _write_all(file, old[:reached])
            raise


def _write_all(file: FileIO, data: bytes) -> None:
    while data:
        written = file.write(data)
        data = data[written:]


def move(source: str, target: str) -> None:
    """Move a file, folder or link to a free name. A whole copy exists at every moment."""
    if os.path.lexists(target):
        raise SksError(f"{target} already exists.", "skill_exists")
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        os.rename(source, target)
        return
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    leftovers.note_copy(source, target, holder=target)
    copy(source, target)
    leaving = sibling(source)
    os.rename(source, leaving)
    discard(leaving)


def copy(source: str, target: str) -> None:
    """Copy a file, folder or link, which appears whole or not at all, and is private till then."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    staged = sibling(target)
    try:
        if os.path.islink(source):
            shutil.copy2(source, staged, follow_symlinks=False)
        elif os.path.isdir(source):
            os.mkdir(staged, 0o700)
            shutil.copytree(source, staged, symlinks=True, dirs_exist_ok=True)
        else:
            create(staged, 0o600).close()
            shutil.copy2(source, staged)
        os.rename(staged, target)
    finally:
        discard(staged)


def private_folder(*parts: str) -> str:
    """Make and return a folder below the data folder, which only the user can enter."""
    os.makedirs(places.data_dir(), 0o700, exist_ok=True)
    folder = os.path.join(places.data_dir(), *parts)
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder
