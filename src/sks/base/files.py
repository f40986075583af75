"""Changes a file or folder so that a crash leaves the old one or the new, and never a part.

Only the steps in `storage/steps.py` use this on users' files, and they hold the write lock.
"""

import ctypes
import errno
import filecmp
import os
import shutil
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from io import FileIO
from typing import BinaryIO

from sks.base import places
from sks.base.paths import link_text

_AT_FDCWD = -100
_EXCHANGE = 2


def staging_name(path: str) -> str:
    """Return the hidden name beside a path under which its new version is made.

    It is always the same, so that what a killed process left there can be found.
    """
    digest = sha256(os.fsencode(path)).hexdigest()[:12]
    return os.path.join(os.path.dirname(path), places.PRIVATE_PREFIX + digest)


def create(path: str, mode: int) -> BinaryIO:
    """Open a new file, which never has a wider mode than this."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def discard(path: str) -> None:
    """Delete what `sks` itself made, if it is there. What a link points to is never touched."""
    if os.path.isdir(path) and not os.path.islink(path):
        _make_writable(path)
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.remove(path)


def _make_writable(folder: str) -> None:
    """Let the owner empty a folder and those below it, which a skill may have as read-only."""
    with suppress(OSError):
        os.chmod(folder, 0o700)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                _make_writable(entry.path)


def write(
    path: str, data: bytes, mode: int | None = None, last_check: Callable[[], None] = lambda: None
) -> None:
    """Replace a file's bytes at once. Its hard links, its owner and, by default, its mode stay.

    `last_check` runs after the slow part, just before the file is replaced, and may raise.
    """
    old = os.stat(path) if os.path.exists(path) else None
    if old and old.st_nlink > 1:
        if mode is not None:
            os.chmod(path, mode)
        _overwrite(path, data)
        return
    staged = staging_name(path)
    discard(staged)
    try:
        with create(staged, 0o666 if old is None and mode is None else 0o600) as file:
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
        last_check()
        os.replace(staged, path)
    finally:
        discard(staged)


def _overwrite(path: str, data: bytes) -> None:
    """Change a file in place, because a rename would separate it from its hard links.

    If that fails, the old bytes go back into the blocks that held them, which takes no new room.
    """
    with open(path, "r+b", buffering=0) as file:
        old = file.readall()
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


def link(path: str, text: str) -> None:
    """Make a link with this text, or replace the one that is there at once."""
    leads_to_file = os.path.isfile(os.path.join(os.path.dirname(path), text))
    staged = staging_name(path)
    discard(staged)
    try:
        os.symlink(text, staged, target_is_directory=not leads_to_file)
        os.replace(staged, path)
    finally:
        discard(staged)


def move(source: str, target: str) -> bool:
    """Move a file, folder or link. The target is either free or a whole copy of it already.

    Across file systems that takes a copy. If the source changes meanwhile, it stays where it is,
    and the result is False.
    """
    is_copied = os.path.lexists(target)
    if not is_copied:
        try:
            os.rename(source, target)
            return True
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
    stamp = stamp_of(source)
    if not is_copied:
        copy(source, target)
    # Rename before comparing, so that nothing can be saved between the check and the deletion.
    renamed = _renamed_source(source)
    os.rename(source, renamed)
    if stamp_of(renamed) == stamp:
        delete(renamed)
        return True
    cancel_move(source)
    delete(target)
    return False


def cancel_move(source: str) -> None:
    """Give the source of an unfinished move its name back, or delete what is left of it."""
    renamed = _renamed_source(source)
    discard(staging_name(renamed))
    if os.path.lexists(renamed):
        if os.path.lexists(source):
            raise OSError(f"{source} was made again during a move. The old one is in {renamed}.")
        os.rename(renamed, source)


def _renamed_source(source: str) -> str:
    """Return the hidden name that a move gives its source, until that is known to be unchanged."""
    return f"{staging_name(source)}-unchecked"


def stamp_of(path: str) -> str | None:
    """Return a hash of the names, modes and files' times at and below a path, if it exists."""
    if not os.path.lexists(path):
        return None
    digest = sha256()
    waiting = [path]
    while waiting:
        entry = waiting.pop()
        info = os.lstat(entry)
        is_folder = stat.S_ISDIR(info.st_mode)
        if is_folder:
            waiting += sorted(inner.path for inner in os.scandir(entry))
        modified = 0 if is_folder else info.st_mtime_ns
        digest.update(os.fsencode(f"{entry.removeprefix(path)}\0{info.st_mode}\0{modified}\0"))
    return digest.hexdigest()


def copy(source: str, target: str) -> None:
    """Copy a file, folder or link, which appears whole or not at all, and is private till then."""
    staged = staging_name(target)
    discard(staged)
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
    except shutil.Error as error:
        _, _, first_cause = error.args[0][0]
        raise OSError(f"Can't copy {source}: {first_cause}") from None
    finally:
        discard(staged)


def delete(path: str) -> None:
    """Delete one of two copies. Its name goes first, so that no part of it passes for the whole."""
    leaving = staging_name(path)
    discard(leaving)
    os.rename(path, leaving)
    discard(leaving)


def are_same(first: str, second: str) -> bool:
    """Tell whether two files, folders or links hold the same."""
    if os.path.islink(first) and os.path.islink(second):
        return link_text(first) == link_text(second)
    if os.path.islink(first) or os.path.islink(second):
        return False
    if not (os.path.isdir(first) and os.path.isdir(second)):
        return filecmp.cmp(first, second, shallow=False)
    names = sorted(os.listdir(first))
    if names != sorted(os.listdir(second)):
        return False
    return all(are_same(os.path.join(first, name), os.path.join(second, name)) for name in names)


def exchange(staged: str, path: str) -> None:
    """Swap two names, of which one may be free. Where the system can, it takes one step."""
    if not os.path.lexists(path):
        os.rename(staged, path)
    elif not os.path.lexists(staged):
        os.rename(path, staged)
    elif not _exchange_at_once(os.fsencode(staged), os.fsencode(path)):
        os.rename(path, f"{staged}-aside")
        finish_exchange(staged, path)


def finish_exchange(staged: str, path: str) -> None:
    """Complete an exchange that takes three renames, if one has begun."""
    if os.path.lexists(f"{staged}-aside"):
        if not os.path.lexists(path):
            os.rename(staged, path)
        os.rename(f"{staged}-aside", staged)


def _exchange_at_once(first: bytes, second: bytes) -> bool:
    """Swap two names in one step, and tell whether the system and the file system could."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    if hasattr(libc, "renamex_np"):
        return bool(libc.renamex_np(first, second, _EXCHANGE) == 0)
    return False


def private_folder(*parts: str) -> str:
    """Make and return a folder below the data folder, which only the user can enter."""
    os.makedirs(places.data_dir(), 0o700, exist_ok=True)
    folder = os.path.join(places.data_dir(), *parts)
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder
