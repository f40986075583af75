"""Tells an installed skill's own files from those that the user added, and finds local edits.

A local edit is a change to a file that was installed, or a new file that git tracks. Any other new
file, such as `.env` or `node_modules`, is the user's: it blocks no update, and survives it.
"""

import os
from contextlib import suppress

from sks.base import git, places
from sks.base.errors import SksError
from sks.base.paths import relative
from sks.base.walk import is_generated, walk
from sks.storage import receipts
from sks.storage.lockfile import Hashes, hashes_of


class InstalledFiles:
    """What a skill's folder holds now."""

    def __init__(self, folder: str, *versions: Hashes) -> None:
        """`versions` are what `sks` may have put there, besides what the folder's receipt says."""
        self.folder = folder
        self.receipt = receipts.of(folder)
        self._versions = [*versions, *([self.receipt.files] if self.receipt else [])]
        installed = {name for version in self._versions for name in version}
        paths = self._walk(installed)
        has_new_files = not paths.keys() <= installed
        tracked = _tracked_in(folder) - installed if has_new_files else set()
        if tracked:
            paths = self._walk(installed | tracked)  # git may track a file in `node_modules`
        own_paths = (path for name, path in paths.items() if name in installed or name in tracked)
        self.hashes = hashes_of(own_paths, folder)
        """Of the files that were installed, or that git tracks."""
        self.added = sorted(paths.keys() - installed - self.hashes.keys())
        """The user's files. A folder such as `node_modules` is one item."""

    @property
    def is_as_installed(self) -> bool:
        return self.receipt is not None and self.receipt.files == self.hashes

    @property
    def edited(self) -> list[str]:
        """The files that match none of the versions, deleted ones included."""
        names = set(self.hashes).union(*self._versions)
        return sorted(
            name
            for name in names
            if all(version.get(name) != self.hashes.get(name) for version in self._versions)
        )

    def conflicts_with(self, new: Hashes) -> list[str]:
        """Return the user's files that block a new version: a file `data` blocks `data/x`."""
        folders = {folder for name in new for folder in _folders_above(name)}
        clashing = []
        for name in self.added:
            path = os.path.join(self.folder, name)
            is_file = os.path.islink(path) or not os.path.isdir(path)
            if (is_file and name in folders) or new.keys() & _folders_above(name):
                clashing.append(name)
        return clashing

    def _walk(self, names: set[str]) -> dict[str, str]:
        """Map each name to its path. It enters a generated folder only to reach one of `names`."""

        def enters(path: str) -> bool:
            name = relative(path, self.folder)
            if is_generated(path) and not any(one.startswith(f"{name}/") for one in names):
                return False
            return not os.path.islink(path)

        return {relative(path, self.folder): path for path in walk(self.folder, enters)}


def _folders_above(name: str) -> set[str]:
    """Return `a` and `a/b` for `a/b/c`."""
    return {name[:end] for end, letter in enumerate(name) if letter == "/"}


def _tracked_in(folder: str) -> set[str]:
    real = os.path.realpath(folder)
    with suppress(SksError):  # then every new file is the user's, and none is lost
        if top := places.git_root(real):
            return set(git.tracked_below(real, top))
    return set()
