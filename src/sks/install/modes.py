"""Brings a changed executable bit to an installed skill, and keeps the modes that the user set.

A file's bit follows the source only when the source has changed it since `sks` last looked.
"""

import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from sks.storage import receipts
from sks.storage.lockfile import Difference, LockEntry
from sks.storage.plan import Plan

_HAS_MODES = os.name != "nt"


class Modes(NamedTuple):
    """Which files of the skill in `folder` its source had as executable, and which it has now."""

    folder: str
    before: list[str] | None
    """None if that was not recorded. The bit is then only given, and never taken away."""
    now: list[str] | None

    @classmethod
    def of(cls, folder: str, entry: LockEntry, old: LockEntry | None = None) -> "Modes":
        """Return the modes for a folder that is to hold `entry`, in place of `old` if any."""
        receipt = receipts.of(folder)
        before = receipt.executable if receipt else None
        if before is None and old:
            before = old.executable
        return cls(folder, before, entry.executable)

    def pending(self) -> dict[str, bool]:
        """Return the installed files whose bit must change, and whether each is to be set."""
        if self.now is None or not _HAS_MODES:
            return {}
        now = set(self.now)
        changes = {}
        for name in sorted(now.symmetric_difference(self.before or [])):
            mode = _mode_of(self.folder, name)
            should_run = name in now
            if mode is not None and _is_executable(mode) != should_run:
                changes[name] = should_run
        return changes

    def as_differences(self) -> dict[str, Difference]:
        """Return the files whose bit must change, in the form in which outcomes list files."""
        return dict.fromkeys(self.pending(), "changed")

    def apply(self, plan: Plan) -> None:
        """Change the bits of the installed files."""
        for name, should_run in self.pending().items():
            path = os.path.join(self.folder, name)
            mode = stat.S_IMODE(os.stat(path).st_mode)
            plan.set_mode(path, mode, _with_bit(mode, should_run))

    def carry_to(self, staged: str, names: Iterable[str]) -> None:
        """Give these files of a staged copy the modes of the installed files that they replace."""
        if not _HAS_MODES:
            return
        pending = self.pending()
        now = set(self.now or [])
        for name in names:
            fresh = _mode_of(staged, name)
            if fresh is None:
                continue
            installed = _mode_of(self.folder, name)
            if installed is None:
                mode = fresh if self.now is None else _with_bit(fresh, name in now)
            else:
                mode = as_private_as(fresh, installed)
            if name in pending:
                mode = _with_bit(mode, pending[name])
            if mode != fresh:
                os.chmod(os.path.join(staged, name), mode)


def executable_among(names: Iterable[str], folder: str) -> list[str] | None:
    """Return those of a folder's files that are executable, or None if the system can't tell."""
    if not _HAS_MODES:
        return None
    paths = {name: os.path.join(folder, name) for name in names}
    files = [name for name, path in paths.items() if os.path.isfile(path)]
    return sorted(name for name in files if _is_executable(os.stat(paths[name]).st_mode))


def _mode_of(folder: str, name: str) -> int | None:
    """Return the mode of a regular file below the folder, if no link leads to it.

    The name may come from a cloned lock, which must not reach any other file.
    """
    parent, folder_name = os.path.split(folder)
    path = os.path.join(os.path.realpath(parent), folder_name, *name.split("/"))
    if not os.path.isfile(path) or os.path.realpath(path) != path:
        return None
    return os.stat(path).st_mode & 0o777


def _is_executable(mode: int) -> bool:
    return bool(mode & stat.S_IXUSR)


def _with_bit(mode: int, should_run: bool) -> int:
    """Return the mode with the right to run given to all who may read, or taken from all."""
    if should_run == _is_executable(mode):
        return mode
    readers = mode & 0o444
    return mode | readers >> 2 if should_run else mode & ~0o111


def as_private_as(original: int, mode: int) -> int:
    """Return the mode less all rights of those who can't read the original."""
    if not original & stat.S_IRGRP:
        mode &= ~stat.S_IRWXG
    if not original & stat.S_IROTH:
        mode &= ~stat.S_IRWXO
    return mode
