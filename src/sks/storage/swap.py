"""Puts a staged folder in the place of another, so that the name always holds a whole one."""

import ctypes
import os
import sys

from sks.base import files, places

_STAGING = places.PRIVATE_PREFIX + "new-"  # as 2.0.0 named its staged folders
_ASIDE = places.PRIVATE_PREFIX + "old-"
_AT_FDCWD = -100
_EXCHANGE = 2


def replace(staged: str, target: str) -> None:
    """Give the staged folder the target's name, and delete what had that name."""
    if not os.path.lexists(target):
        os.rename(staged, target)
    elif _exchange(os.fsencode(staged), os.fsencode(target)):
        files.discard(staged)
    else:
        folder, name = os.path.split(target)
        try:
            os.rename(target, os.path.join(folder, _ASIDE + name))
            os.rename(staged, target)
        finally:
            recover(folder)


def recover(folder: str) -> None:
    """Finish or undo what an interrupted `replace` left. The caller holds the lock."""
    if not os.path.isdir(folder):
        return
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        target = os.path.join(folder, name.removeprefix(_ASIDE))
        if name.startswith(_ASIDE) and not os.path.lexists(target):
            os.rename(path, target)
        elif name.startswith((_ASIDE, _STAGING)):
            files.discard(path)


def _exchange(first: bytes, second: bytes) -> bool:
    """Swap two names in one step, and tell whether the system and the file system could."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0)
    if hasattr(libc, "renamex_np"):
        return bool(libc.renamex_np(first, second, _EXCHANGE) == 0)
    return False
