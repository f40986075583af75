"""Walks the files in a skill's folder. Everything that lists a skill's files uses this."""

import os
from collections.abc import Callable, Iterator

from sks.base.platforms import is_symlink

GENERATED = frozenset({".git", ".venv", "node_modules", "__pycache__", ".DS_Store"})
"""Names that are never installed, hashed or served. Lock file hashes depend on this set."""


def is_generated(path: str) -> bool:
    return os.path.basename(path) in GENERATED


def is_plain_folder(path: str) -> bool:
    return not is_generated(path) and not is_symlink(path)


def walk(folder: str, should_enter: Callable[[str], bool] = is_plain_folder) -> Iterator[str]:
    """Yield each file and symlink below a folder, and each folder that is empty or skipped."""
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        if not subfolders and not names and parent != folder:
            yield parent
        entered = [name for name in sorted(subfolders) if should_enter(os.path.join(parent, name))]
        for name in sorted({*subfolders, *names}.difference(entered)):
            yield os.path.join(parent, name)
        subfolders[:] = entered


def walk_files(folder: str, should_enter: Callable[[str], bool] = is_plain_folder) -> Iterator[str]:
    """Like `walk`, without folders and generated files."""
    for path in walk(folder, should_enter):
        if not is_generated(path) and (is_symlink(path) or not os.path.isdir(path)):
            yield path
