"""Atomic file operations: a crash leaves the old version or the new one, never a partial one.

Only the steps in `changes/steps.py` call these on users' files, while holding the write lock.
"""

import errno
import filecmp
import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from io import FileIO
from typing import BinaryIO

from sks.base import app_paths
from sks.base.message import Message
from sks.base.platforms import (
    IS_WINDOWS,
    NoSymlinksError,
    create_symlink,
    is_junction,
    is_symlink,
    read_symlink,
    try_atomic_swap,
)


def temp_path_for(path: str) -> str:
    """Return the hidden sibling path where a new version of `path` is prepared.

    It is deterministic, so that the leftovers of a killed process can be found.
    """
    digest = sha256(os.fsencode(path)).hexdigest()[:12]
    return os.path.join(os.path.dirname(path), app_paths.TEMP_PREFIX + digest)


def create_new(path: str, mode: int) -> BinaryIO:
    """Open a new file for writing, with at most these permissions from the start."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def remove_if_exists(path: str) -> None:
    """Delete a file or folder that `sks` created. Symlinks are not followed."""
    if os.path.isdir(path) and not is_symlink(path):
        _make_writable(path)
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        _make_writable(path)
        os.remove(path)


def _make_writable(path: str) -> None:
    """Let the owner delete a tree. That needs writable folders, and on Windows writable files."""
    with suppress(OSError):
        if is_symlink(path):
            return
        if os.path.isdir(path):
            os.chmod(path, 0o700)
            for entry in list(os.scandir(path)):
                _make_writable(entry.path)
        elif IS_WINDOWS:
            os.chmod(path, 0o600)


def write_atomically(
    path: str, data: bytes, mode: int | None = None, last_check: Callable[[], None] = lambda: None
) -> None:
    """Replace a file's content, keeping its hard links, its owner and by default its mode.

    `last_check` runs just before the rename, and may raise to cancel it.
    """
    old = os.stat(path) if os.path.exists(path) else None
    if old and old.st_nlink > 1:
        _overwrite_in_place(path, data, mode)
        return
    staged = temp_path_for(path)
    remove_if_exists(staged)
    try:
        with create_new(staged, 0o666 if old is None and mode is None else 0o600) as file:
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
    except OSError as error:
        if old is None or error.errno != errno.EBUSY:
            raise
        _overwrite_in_place(path, data, mode)
    finally:
        remove_if_exists(staged)


def _overwrite_in_place(path: str, data: bytes, mode: int | None) -> None:
    """Write in place, because a rename would break hard links, and can't replace a bind mount.

    On failure the old bytes are written back over the same blocks, which works on a full disk.
    """
    if mode is not None:
        os.chmod(path, mode)
    with open(path, "r+b", buffering=0) as file:
        old = file.readall()
        file.seek(0)
        try:
            _write_all(file, data)
            file.truncate(len(data))
            os.fsync(file.fileno())
        except BaseException:
            was_truncated = os.fstat(file.fileno()).st_size < len(old)
            reached = len(old) if was_truncated else file.tell()
            file.truncate(len(old))
            file.seek(0)
            _write_all(file, old[:reached])
            raise


def _write_all(file: FileIO, data: bytes) -> None:
    while data:
        written = file.write(data)
        data = data[written:]


def symlink_atomically(path: str, target: str) -> None:
    """Create a symlink to `target`, replacing any existing one."""
    is_file = os.path.isfile(os.path.join(os.path.dirname(path), target))
    staged = temp_path_for(path)
    remove_if_exists(staged)
    try:
        create_symlink(staged, target, is_folder=not is_file)
        if IS_WINDOWS and is_symlink(path):
            os.remove(path)  # a rename can't replace a symlink to a folder there
        os.replace(staged, path)
    except NoSymlinksError as error:
        raise NoSymlinksError(path, error.cause) from None
    finally:
        remove_if_exists(staged)


def move(source: str, target: str) -> bool:
    """Move a file, folder or symlink. The target must be missing, or already a complete copy.

    Across file systems this copies. If the source changes during the copy, it stays where it is and
    the result is False.
    """
    is_copied = os.path.lexists(target)
    if not is_copied:
        try:
            os.rename(source, target)
            return True
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
    stamp = hash_tree_metadata(source)
    if not is_copied:
        copy_atomically(source, target)
    # Rename before comparing, so that nothing can be saved between the check and the deletion.
    renamed = _get_hidden_name_during_move(source)
    os.rename(source, renamed)
    if hash_tree_metadata(renamed) == stamp:
        delete_atomically(renamed)
        return True
    cancel_move(source)
    delete_atomically(target)
    return False


def cancel_move(source: str) -> None:
    """Restore the source of an interrupted move, or delete what is left of it."""
    renamed = _get_hidden_name_during_move(source)
    remove_if_exists(temp_path_for(renamed))
    if os.path.lexists(renamed):
        if os.path.lexists(source):
            raise OSError(
                Message(
                    "{source} was recreated while it was being moved. The original is at "
                    "{renamed}.",
                    source=source,
                    renamed=renamed,
                )
            )
        os.rename(renamed, source)


def _get_hidden_name_during_move(source: str) -> str:
    """Return the hidden name that a source has while it is checked for changes."""
    return f"{temp_path_for(source)}-unchecked"


def hash_tree_metadata(path: str) -> str | None:
    """Hash the names, modes and mtimes at and below a path. Return None if it is missing."""
    if not os.path.lexists(path):
        return None
    digest = sha256()
    waiting = [path]
    while waiting:
        entry = waiting.pop()
        info = os.lstat(entry)
        is_folder = stat.S_ISDIR(info.st_mode) and not is_junction(entry)
        if is_folder:
            waiting += sorted(inner.path for inner in os.scandir(entry))
        modified = 0 if is_folder else info.st_mtime_ns
        digest.update(os.fsencode(f"{entry.removeprefix(path)}\0{info.st_mode}\0{modified}\0"))
    return digest.hexdigest()


def copy_atomically(source: str, target: str) -> None:
    """Copy a file, folder or symlink. The copy is private until it is complete."""
    staged = temp_path_for(target)
    remove_if_exists(staged)
    try:
        if is_junction(source):
            create_symlink(staged, read_symlink(source), is_folder=True)
        elif is_symlink(source):
            shutil.copy2(source, staged, follow_symlinks=False)
        elif os.path.isdir(source):
            os.mkdir(staged, 0o700)
            shutil.copytree(source, staged, symlinks=True, dirs_exist_ok=True)
        else:
            create_new(staged, 0o600).close()
            shutil.copy2(source, staged)
        os.rename(staged, target)
    except shutil.Error as error:
        _, _, first_cause = error.args[0][0]
        raise OSError(
            Message("Can't copy {source}: {cause}", source=source, cause=first_cause)
        ) from None
    finally:
        remove_if_exists(staged)


def delete_atomically(path: str) -> None:
    """Rename before deleting, so that a crash can't leave a half-deleted folder."""
    renamed = temp_path_for(path)
    remove_if_exists(renamed)
    os.rename(path, renamed)
    remove_if_exists(renamed)


def have_same_content(first: str, second: str) -> bool:
    if is_symlink(first) and is_symlink(second):
        return read_symlink(first) == read_symlink(second)
    if is_symlink(first) or is_symlink(second):
        return False
    if not (os.path.isdir(first) and os.path.isdir(second)):
        return filecmp.cmp(first, second, shallow=False)
    names = sorted(os.listdir(first))
    if names != sorted(os.listdir(second)):
        return False
    return all(
        have_same_content(os.path.join(first, name), os.path.join(second, name)) for name in names
    )


def swap_paths(staged: str, path: str) -> None:
    """Swap two paths, of which one may be missing. This is atomic where the system allows."""
    if not os.path.lexists(path):
        os.rename(staged, path)
    elif not os.path.lexists(staged):
        os.rename(path, staged)
    elif not try_atomic_swap(staged, path):
        os.rename(path, f"{staged}-aside")
        finish_swap(staged, path)


def finish_swap(staged: str, path: str) -> None:
    """Complete an interrupted swap that needed three renames."""
    if os.path.lexists(f"{staged}-aside"):
        if not os.path.lexists(path):
            os.rename(staged, path)
        os.rename(f"{staged}-aside", staged)


def make_data_folder(*parts: str) -> str:
    """Create and return a subfolder of the data folder, accessible only to the user."""
    os.makedirs(app_paths.data_dir(), 0o700, exist_ok=True)
    folder = os.path.join(app_paths.data_dir(), *parts)
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder
