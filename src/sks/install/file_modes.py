"""Updates executable bits from a source, while keeping the modes that the user set.

A file's bit is changed only when it has changed in the source since the last install.
"""

import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from sks.base.hashing import Difference
from sks.base.platforms import HAS_FILE_MODES
from sks.changes.plan import Plan
from sks.install.source.tree import Tree
from sks.install.state import receipts
from sks.install.state.lockfile import LockEntry


class ExecutableBits(NamedTuple):
    """The files that were executable in the source at the last install, and those that are now."""

    folder: str
    before: list[str] | None
    """None if not recorded. The bit is then only ever set, and never cleared."""
    now: list[str] | None

    @classmethod
    def for_entry(
        cls, folder: str, entry: LockEntry, old: LockEntry | None = None
    ) -> "ExecutableBits":
        """Return the bits for installing `entry` in a folder, replacing `old` if given."""
        receipt = receipts.load(folder)
        before = receipt.executable if receipt else None
        if before is None and old:
            before = old.executable
        return cls(folder, before, entry.executable)

    def find_pending_changes(self) -> dict[str, bool]:
        """Map each installed file whose bit must change to its new value."""
        if self.now is None or not HAS_FILE_MODES:
            return {}
        now = set(self.now)
        changes = {}
        for name in sorted(now.symmetric_difference(self.before or [])):
            mode = _read_mode_if_regular_file(self.folder, name)
            executable = name in now
            if mode is not None and _is_executable(mode) != executable:
                changes[name] = executable
        return changes

    def as_differences(self) -> dict[str, Difference]:
        """Return the pending files in the form that outcomes use."""
        return dict.fromkeys(self.find_pending_changes(), "changed")

    def apply(self, plan: Plan) -> None:
        for name, executable in self.find_pending_changes().items():
            path = os.path.join(self.folder, name)
            mode = stat.S_IMODE(os.stat(path).st_mode)
            plan.set_mode(path, mode, _set_executable(mode, executable))

    def copy_modes_to(self, staged: str, names: Iterable[str]) -> None:
        """Give the files in a staged copy the modes of the installed files that they replace."""
        if not HAS_FILE_MODES:
            return
        pending = self.find_pending_changes()
        now = set(self.now or [])
        for name in names:
            fresh = _read_mode_if_regular_file(staged, name)
            if fresh is None:
                continue
            installed = _read_mode_if_regular_file(self.folder, name)
            if installed is None:
                mode = fresh if self.now is None else _set_executable(fresh, name in now)
            else:
                mode = restrict_mode_to_match(fresh, installed)
            if name in pending:
                mode = _set_executable(mode, pending[name])
            if mode != fresh:
                os.chmod(os.path.join(staged, name), mode)


def find_executables(names: Iterable[str], folder: str, tree: Tree) -> list[str] | None:
    """Return the executable ones among a source's files, or None for a plain folder on Windows."""
    paths = {name: os.path.normpath(os.path.join(folder, name)) for name in names}
    if modes := tree.modes:
        return sorted(
            name
            for name, path in paths.items()
            if _is_executable(modes.get(tree.find_original(path), 0))
        )
    if not HAS_FILE_MODES:
        return None
    files = [name for name, path in paths.items() if os.path.isfile(path)]
    return sorted(name for name in files if _is_executable(os.stat(paths[name]).st_mode))


def _read_mode_if_regular_file(folder: str, name: str) -> int | None:
    """Return the mode of a regular file in the folder, or None if a symlink is involved.

    The name may come from a cloned lock file, which must not reach other files.
    """
    parent, folder_name = os.path.split(folder)
    path = os.path.join(os.path.realpath(parent), folder_name, *name.split("/"))
    if not os.path.isfile(path) or os.path.realpath(path) != path:
        return None
    return os.stat(path).st_mode & 0o777


def _is_executable(mode: int) -> bool:
    return bool(mode & stat.S_IXUSR)


def _set_executable(mode: int, executable: bool) -> int:
    """Grant execute permission to everyone who can read, or remove it from all."""
    if executable == _is_executable(mode):
        return mode
    readers = mode & 0o444
    return mode | readers >> 2 if executable else mode & ~0o111


def restrict_mode_to_match(original: int, mode: int) -> int:
    """Remove all permissions of the group or others if they can't read `original`."""
    if not original & stat.S_IRGRP:
        mode &= ~stat.S_IRWXG
    if not original & stat.S_IROTH:
        mode &= ~stat.S_IRWXO
    return mode
