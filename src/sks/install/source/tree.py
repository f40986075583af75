"""What git or an archive records about a source's files, and a disk may be unable to keep.

Executable bits and symlinks come from these records, so a skill has the same lock entry on every
platform. Where no symlink can be created, a copy of its target takes its place.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress

from sks.base import app_paths, git
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, relative_posix_path, self_and_ancestors
from sks.base.platforms import (
    NoSymlinksError,
    create_symlink,
    find_colliding_names,
    is_same_file,
    is_symlink,
)

MAX_BYTES = 2 << 30
MAX_FILES = 200_000
MAX_SYMLINK_BYTES = 4096
SYMLINK_MODE = 0o120000
_MAX_SYMLINK_CHAIN = 40


class Tree:
    """The records of the files below `folder`. All paths are absolute."""

    def __init__(self, folder: str, modes: dict[str, int] | None = None) -> None:
        """`modes` has the mode of each file and symlink. A plain folder has none."""
        self.folder = folder
        self.modes = modes
        self.copied_symlinks: dict[str, str] = {}
        """The target of each symlink that could not be created. A broken one has no copy."""
        self.unusable: dict[str, Message] = {}
        """Why each of these paths is not on disk as it is in the source."""

    @classmethod
    def from_checkout(cls, folder: str) -> "Tree":
        """Complete a checkout in which git wrote each symlink as a text file."""
        tree = cls(folder, git.read_file_modes(folder, folder))
        tree._find_collisions()
        tree.create_symlinks()
        return tree

    @classmethod
    def from_local_folder(cls, folder: str) -> "Tree":
        """The user's clone may have symlinks as text files, and is not ours to change."""
        tree, top = cls(folder), app_paths.git_root(folder)
        with suppress(SksError):
            for path, mode in (git.read_file_modes(folder, top) if top else {}).items():
                if mode == SYMLINK_MODE and _holds_only_a_path(path):
                    tree.unusable[path] = Message(
                        "{path} is a symlink that git wrote as a text file. Add the repository by "
                        "its URL, which may start with file://",
                        path=relative_posix_path(path, folder),
                    )
        return tree

    def create_symlinks(self) -> None:
        """Replace each file that has a symlink's mode, and its target as text, with the symlink."""
        modes = self.modes or {}
        links = [
            path for path in modes if modes[path] == SYMLINK_MODE and path not in self.unusable
        ]
        targets = self.copied_symlinks = {link: _read_target(link) for link in links}
        folders = git.with_ancestors(map(os.path.dirname, modes)) if links else set()
        to_folders = {link for link in links if self.find_original(link) in folders}
        for link in links:
            os.remove(link)
        self.copied_symlinks = {}
        for link, target in targets.items():
            try:
                create_symlink(link, target, link in to_folders, or_junction=False)
            except (NoSymlinksError, OSError, ValueError):
                self.copied_symlinks[link] = target
        self._copy_targets()

    def find_original(self, path: str) -> str:
        """Like `os.path.realpath`, but also follow the symlinks that were copied."""
        for _ in range(_MAX_SYMLINK_CHAIN if self.copied_symlinks else 0):
            steps = reversed(self_and_ancestors(path))
            link = next((step for step in steps if step in self.copied_symlinks), None)
            if link is None:
                break
            target = os.path.join(os.path.dirname(link), self.copied_symlinks[link])
            path = os.path.normpath(target + path.removeprefix(link))
        return os.path.realpath(path) if is_inside(path, self.folder) else path

    def list_copied_symlinks(self, folder: str) -> list[str]:
        return [link for link in self.copied_symlinks if is_inside(link, folder)]

    def stays_inside(self, link: str, folder: str) -> bool:
        """Return whether a copied symlink would be installed as a symlink on another system."""
        parent = os.path.relpath(os.path.dirname(link), folder)
        as_written = os.path.normpath(os.path.join(parent, self.copied_symlinks[link]))
        is_relative = not os.path.isabs(as_written) and as_written.split(os.sep)[0] != ".."
        return is_relative and is_inside(self.find_original(link), folder)

    def _find_collisions(self) -> None:
        for group in find_colliding_names(git.with_ancestors(self.modes or ())):
            if is_same_file(group[0], group[1]):
                names = " and ".join(relative_posix_path(path, self.folder) for path in group)
                message = Message(
                    "{names} are one name on this disk. Rename one in the source.", names=names
                )
                self.unusable |= dict.fromkeys(group, message)

    def _copy_targets(self) -> None:
        """Only recorded files are copied, so nothing comes from `.git` or outside the source."""
        children: dict[str, list[str]] = {}
        for path in sorted(git.with_ancestors(self.modes or ())) if self.copied_symlinks else ():
            if is_inside(os.path.dirname(path), self.folder):
                children.setdefault(os.path.dirname(path), []).append(os.path.basename(path))
        size = 0
        for number, (copy, original) in enumerate(self._list_copies(children)):
            size += os.path.getsize(original) if original else 0
            require_within_limits(Message("The source, with its symlinks followed,"), number, size)
            if original:
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                shutil.copy(original, copy)

    def _list_copies(self, children: dict[str, list[str]]) -> Iterator[tuple[str, str | None]]:
        """Yield each path below the copied symlinks, with the file that it is a copy of, if any."""
        waiting: list[tuple[str, str, tuple[str, ...]]] = [
            (link, link, ()) for link in self.copied_symlinks
        ]
        while waiting:
            copy, path, link_parents = waiting.pop()
            if path in self.copied_symlinks:
                link_parents += (os.path.dirname(path),)
            original = self.find_original(path)
            is_file = (self.modes or {}).get(original, SYMLINK_MODE) != SYMLINK_MODE
            yield copy, original if is_file and os.path.isfile(original) else None
            if not any(is_inside(parent, original) for parent in link_parents):  # not circular
                waiting += [
                    (os.path.join(copy, name), os.path.join(original, name), link_parents)
                    for name in children.get(original, ())
                ]


def require_within_limits(location: str, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        message = Message(
            "{location} is over the limit of {limit:,} files or {size_limit} GB.",
            location=location,
            limit=MAX_FILES,
            size_limit=MAX_BYTES >> 30,
        )
        raise SksError(message, "file")


def _read_target(path: str) -> str:
    with open(path, "rb") as file:
        return file.read(MAX_SYMLINK_BYTES).partition(b"\0")[0].decode(errors="surrogateescape")


def _holds_only_a_path(path: str) -> bool:
    return os.path.isfile(path) and not is_symlink(path) and "\n" not in _read_target(path)
