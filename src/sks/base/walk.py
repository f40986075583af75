"""The one walk over the files in a skill's folder."""

import os
from collections.abc import Callable, Iterator

GENERATED = frozenset({".git", ".venv", "node_modules", "__pycache__", ".DS_Store"})
"""What other tools make. It is never installed, hashed or served, so lock files depend on this."""


def is_generated(path: str) -> bool:
    return os.path.basename(path) in GENERATED


def is_plain_folder(path: str) -> bool:
    return not is_generated(path) and not os.path.islink(path)


def walk(folder: str, enters: Callable[[str], bool] = is_plain_folder) -> Iterator[str]:
    """Yield each file and symlink below a folder, and each folder that is empty or not entered."""
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        if not subfolders and not names and parent != folder:
            yield parent
        entered = [name for name in sorted(subfolders) if enters(os.path.join(parent, name))]
        for name in sorted({*subfolders, *names}.difference(entered)):
            yield os.path.join(parent, name)
        subfolders[:] = entered


def files_in(folder: str, enters: Callable[[str], bool] = is_plain_folder) -> Iterator[str]:
    """Yield the files and symlinks that can be part of a skill."""
    for path in walk(folder, enters):
        if not is_generated(path) and (os.path.islink(path) or not os.path.isdir(path)):
            yield path
