"""Distinguishes an installed skill's files from those that the user added, and finds local edits.

A local edit is a change to an installed file, or a new file that git tracks. Any other new file,
such as `.env` or `node_modules`, is the user's: it doesn't block an update, and survives it.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from sks.base import app_paths, git
from sks.base.errors import SksError
from sks.base.hashing import FileHashes, hash_files, pop_below
from sks.base.paths import relative_posix_path
from sks.base.platforms import is_same_file, is_symlink
from sks.base.text import fold_case, to_nfc
from sks.base.walk import is_generated, walk
from sks.install.state import receipts


class InstalledFiles:
    """The current content of an installed skill's folder."""

    def __init__(self, folder: str, *versions: FileHashes) -> None:
        """`versions` are the hashes that sks may have installed, in addition to the receipt's."""
        self.folder = folder
        self.receipt = receipts.load(folder)
        self._versions = [*versions, *([self.receipt.files] if self.receipt else [])]
        copies = (self.receipt and self.receipt.copied_symlinks) or {}
        installed = {name for version in (*self._versions, *copies.values()) for name in version}
        paths = self._map_names_to_paths(installed)
        has_new_files = not paths.keys() <= installed
        tracked = _list_git_tracked_files(folder) - installed if has_new_files else set()
        if tracked:
            # git may track a file in `node_modules`.
            paths = self._map_names_to_paths(installed | tracked)
        own = {
            relative_posix_path(paths[name], folder): name
            for name in paths.keys() & (installed | tracked)
        }
        on_disk = hash_files((paths[name] for name in own.values()), folder)
        self.hashes = {own[spelling]: on_disk[spelling] for spelling in sorted(on_disk)}
        """The hashes of the files that were installed or that git tracks."""
        self.added = sorted(paths.keys() - installed - self.hashes.keys())
        """The user's files. A folder such as `node_modules` is one item."""
        for link, copy in copies.items():
            found = pop_below(self.hashes, link)
            link_hash = self.receipt.files.get(link) if self.receipt and found == copy else None
            self.hashes |= {link: link_hash} if link_hash else found

    @property
    def matches_receipt(self) -> bool:
        return self.receipt is not None and self.receipt.files == self.hashes

    @property
    def is_tracked_by_git(self) -> bool:
        return bool(_list_git_tracked_files(self.folder))

    @property
    def edited(self) -> list[str]:
        """The files that match none of the versions, including deleted ones."""
        names = set(self.hashes).union(*self._versions)
        return sorted(
            name
            for name in names
            if all(version.get(name) != self.hashes.get(name) for version in self._versions)
        )

    def find_files_blocking(self, new: FileHashes, kept: Sequence[str] = ()) -> list[str]:
        """Return the added or `kept` files that block a new version: `data` blocks `data/x`."""
        folders = {folder for name in new for folder in _list_parent_folders(name)}
        clashing = []
        for name in [*self.added, *self.hashes.keys() & kept]:
            path = os.path.join(self.folder, name)
            is_file = is_symlink(path) or not os.path.isdir(path)
            if (is_file and name in folders) or new.keys() & _list_parent_folders(name):
                clashing.append(name)
        return clashing

    def _map_names_to_paths(self, names: set[str]) -> dict[str, str]:
        """Map each name to its path. Enter a generated folder only to reach one of `names`."""

        def should_enter(path: str) -> bool:
            name = relative_posix_path(path, self.folder)
            if is_generated(path) and not any(one.startswith(f"{name}/") for one in names):
                return False
            return not is_symlink(path)

        paths = {
            relative_posix_path(path, self.folder): path for path in walk(self.folder, should_enter)
        }
        missing = {fold_case(name): name for name in names - paths.keys()}
        for found in paths.keys() - names if missing else ():
            name = missing.get(fold_case(found))
            if name and name not in paths and self._is_one_name(name, found):
                paths[name] = paths.pop(found)
        return paths

    def _is_one_name(self, first: str, second: str) -> bool:
        """A disk may change a name's Unicode form, and may ignore its case."""
        paths = (os.path.join(self.folder, name) for name in (first, second))
        return to_nfc(first) == to_nfc(second) or is_same_file(*paths)


def _list_parent_folders(name: str) -> set[str]:
    """Return `a` and `a/b` for `a/b/c`."""
    return {name[:end] for end, letter in enumerate(name) if letter == "/"}


def _list_git_tracked_files(folder: str) -> set[str]:
    real = os.path.realpath(folder)
    with suppress(SksError):  # then every new file is the user's, and none is lost
        if top := app_paths.git_root(real):
            return set(git.list_tracked_files(real, top))
    return set()
