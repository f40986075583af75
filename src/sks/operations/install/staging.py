"""Copies a skill to a hidden folder beside its place, ready to be swapped in."""

import os
import shutil
import stat
from contextlib import suppress
from typing import NamedTuple

from sks.base import files
from sks.base.paths import link_text
from sks.operations.install import vet
from sks.skills.source.offer import Offer


def copy_skill(
    offer: Offer, main_data: bytes, staged: str, target: str, is_from_folder: bool
) -> None:
    """Copy the skill to the `staged` folder, with `main_data` in its main file.

    Each file and folder is made with its final mode, so that none is ever open to more people.
    """
    original, main_name = os.path.split(offer.path)
    copier = _Copier(original, staged, target, is_from_folder)
    for path in vet.files_to_copy(offer):
        copier.copy(os.path.relpath(path, original), as_link=vet.stays_link(offer, path))
    staged_main = os.path.join(staged, main_name)
    vet.require_safe(offer._replace(path=staged_main, linked=frozenset()))
    _set_bytes(os.path.realpath(staged_main), main_data)


class _Copier(NamedTuple):
    """Copies from the `original` folder to the `staged` one. Its methods take relative paths."""

    original: str
    staged: str
    installed: str
    is_from_folder: bool

    def copy(self, path: str, as_link: bool) -> None:
        self._make_folder(os.path.dirname(path))
        original = os.path.join(self.original, path)
        copy = os.path.join(self.staged, path)
        if as_link:
            os.symlink(link_text(original), copy)
            return
        mode = self._mode(path) & 0o755
        with open(original, "rb") as reader, files.create(copy, mode) as writer:
            shutil.copyfileobj(reader, writer)

    def _make_folder(self, path: str) -> None:
        """Make a folder of the copy, and those above it. Their owner can always write to them."""
        folder = os.path.join(self.staged, path)
        if not os.path.isdir(folder):
            if path:
                self._make_folder(os.path.dirname(path))
            os.mkdir(folder, self._mode(path) | 0o700)

    def _mode(self, path: str) -> int:
        """Return the original's mode, less all rights of those who can't read the installed one."""
        original = os.path.join(self.original, path)
        mode = os.stat(original).st_mode & 0o777
        if not self.is_from_folder and os.path.isdir(original):
            mode = 0o777  # a commit records no folder's mode, and its checkout is private
        with suppress(OSError):
            installed_mode = os.stat(os.path.join(self.installed, path)).st_mode
            if not installed_mode & stat.S_IRGRP:
                mode &= ~stat.S_IRWXG
            if not installed_mode & stat.S_IROTH:
                mode &= ~stat.S_IRWXO
        return mode


def _set_bytes(path: str, data: bytes) -> None:
    """Replace a staged file, even a read-only one, and keep its mode."""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    os.remove(path)
    with files.create(path, mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
