"""Copies a skill into a temporary folder, ready to be swapped into place."""

import os
import shutil
import stat
from contextlib import suppress
from typing import NamedTuple

from sks.base import files
from sks.base.platforms import create_symlink, is_symlink, read_symlink
from sks.install.file_modes import restrict_mode_to_match
from sks.install.skill_files import is_kept_as_symlink, list_files_to_copy, require_safe_files
from sks.install.source.selecting import Candidate


def copy_skill(
    candidate: Candidate, main_data: bytes, staged: str, target: str, is_from_folder: bool
) -> None:
    """Copy the skill to the `staged` folder, with `main_data` as its main file.

    Each file and folder is created with its final mode, so it is never more widely readable.
    """
    original, main_name = os.path.split(candidate.path)
    copier = Copier(original, staged, target, is_from_folder)
    for path in list_files_to_copy(candidate):
        copier.copy(os.path.relpath(path, original), as_link=is_kept_as_symlink(candidate, path))
    staged_main = os.path.join(staged, main_name)
    require_safe_files(candidate._replace(path=staged_main, linked=frozenset()))
    replace_file_content(os.path.realpath(staged_main), main_data)


class Copier(NamedTuple):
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
            create_symlink(copy, read_symlink(original), os.path.isdir(original), or_junction=False)
            return
        mode = self._choose_mode(path) & 0o755
        with open(original, "rb") as reader, files.create_new(copy, mode) as writer:
            shutil.copyfileobj(reader, writer)

    def copy_unchanged(self, path: str) -> None:
        """Copy a file, symlink or folder that the user added, exactly as it is."""
        self._make_folder(os.path.dirname(path))
        original, copy = os.path.join(self.original, path), os.path.join(self.staged, path)
        if is_symlink(original):
            create_symlink(copy, read_symlink(original), os.path.isdir(original))
        elif os.path.isdir(original):
            shutil.copytree(
                original, copy, symlinks=True, copy_function=_hard_link_or_copy, dirs_exist_ok=True
            )
        else:
            _hard_link_or_copy(original, copy)

    def _make_folder(self, path: str) -> None:
        """Create a folder and its parents, always writable by the owner."""
        folder = os.path.join(self.staged, path)
        if not os.path.isdir(folder):
            if path:
                self._make_folder(os.path.dirname(path))
            os.mkdir(folder, self._choose_mode(path) | 0o700)

    def _choose_mode(self, path: str) -> int:
        """Return the original's mode, but no more permissive than the installed file's."""
        original = os.path.join(self.original, path)
        mode = os.stat(original).st_mode & 0o777
        if not self.is_from_folder and os.path.isdir(original):
            mode = 0o777  # git records no folder modes, and the checkout is private
        with suppress(OSError):
            mode = restrict_mode_to_match(os.stat(os.path.join(self.installed, path)).st_mode, mode)
        return mode


def _hard_link_or_copy(original: str, copy: str) -> None:
    """A hard link is fast, and keeps the file working for programs that have it open."""
    try:
        os.link(original, copy)
    except FileExistsError:
        raise
    except OSError:
        shutil.copy2(original, copy)


def replace_file_content(path: str, data: bytes) -> None:
    """Replace a staged file, even a read-only one, keeping its mode."""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    files.remove_if_exists(path)
    with files.create_new(path, mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
