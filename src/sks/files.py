"""Changes users' files so that a crash or a second `sks` can't damage them."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from sks import cache, places
from sks.errors import SksError

_LOCK_SECONDS = 60


def sibling(path: str) -> str:
    """A fresh name beside the path, which scans skip and from which a rename is atomic."""
    return os.path.join(os.path.dirname(path), places.PRIVATE_PREFIX + os.urandom(6).hex())


def write(path: str, data: bytes, mode: int | None = None) -> None:
    """Replace a file's bytes at once. Links to it, its owner and, by default, its mode stay."""
    real = os.path.realpath(path)
    os.makedirs(os.path.dirname(real), exist_ok=True)
    old = os.stat(real) if os.path.exists(real) else None
    if old and not os.access(real, os.W_OK):
        raise SksError(f"{path} is read-only.", "write_failed")
    staged = sibling(real)
    first_mode = 0o666 if old is None and mode is None else 0o600
    try:
        with open(
            staged, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)
        ) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(staged, old.st_uid, old.st_gid)
        if mode is not None:
            os.chmod(staged, mode)
        elif old:
            shutil.copymode(real, staged)
        if not old or old.st_nlink == 1:
            os.replace(staged, real)
            return
    except BaseException:
        discard(staged)
        raise
    # A rename would part hard links. If this write fails, the staged copy is left to mend it from.
    with open(real, "r+b") as file:
        file.write(data)
        file.truncate()
    if mode is not None:
        os.chmod(real, mode)
    discard(staged)


def discard(path: str) -> None:
    """Delete what `sks` itself staged, or a link. What a link points to is never touched."""
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError):
            os.remove(path)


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
    copy(source, target)
    os.rename(source, leaving := sibling(source))
    discard(leaving)


def copy(source: str, target: str) -> None:
    """Copy a file, folder or link, which appears whole or not at all."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    staged = sibling(target)
    try:
        if os.path.isdir(source) and not os.path.islink(source):
            shutil.copytree(source, staged, symlinks=True)
        else:
            shutil.copy2(source, staged, follow_symlinks=False)
        os.rename(staged, target)
    finally:
        discard(staged)


def private_folder(*parts: str) -> str:
    """A folder below the data folder, which only the user can enter."""
    os.makedirs(places.data_dir(), 0o700, exist_ok=True)
    folder = os.path.join(places.data_dir(), *parts)
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder


@contextmanager
def writing(dry_run: bool = False) -> Iterator[None]:
    """Keep every other `sks` from writing meanwhile, and make the next query look again."""
    if dry_run:
        yield
        return
    lock = FileLock(os.path.join(private_folder(), "write.lock"), timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise SksError("Another sks is still writing. Try again when it is done.", "busy") from None
    try:
        yield
    finally:
        with suppress(OSError):
            cache.announce_write()
        lock.release()
