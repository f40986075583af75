"""How files differ on Linux, macOS and Windows: symlinks, names, modes, folders and pipes.

`programs.py` has the differences in starting programs. The fast path imports this module.
"""

from __future__ import annotations

import errno
import io
import os
import sys

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import fold_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TextIO

IS_WINDOWS = sys.platform == "win32"
HAS_FILE_MODES = not IS_WINDOWS
HAS_CHANGE_TIME = not IS_WINDOWS
"""Whether `st_ctime` is the time of the last change, and not of creation."""
APPLICATIONS_FOLDER = {
    "win32": "${APPDATA:-~/AppData/Roaming}",
    "darwin": "~/Library/Application Support",
}.get(sys.platform, "${XDG_CONFIG_HOME:-~/.config}")
"""Where desktop applications keep their settings, as a template for `expand_user_path`."""

_JUNCTION_TAG = 0xA0000003
_REFUSALS = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP, errno.EPROTO)
_DEVICES = ("con", "prn", "aux", "nul", "conin$", "conout$")
_AT_FDCWD = -100
_EXCHANGE = 2

# Symlinks. Everywhere else in sks, "symlink" also means a Windows junction.


class NoSymlinksError(SksError):
    """The system or the disk allows no symlink at a path."""

    def __init__(self, path: str, cause: str) -> None:
        self.cause = cause
        self.reason = Message(
            "symlinks are refused here ({cause}). On Windows, turn on Developer Mode.",
            cause=cause.rstrip("."),
        )
        message = Message(
            "Can't create the symlink {path}: {reason}", path=path, reason=self.reason
        )
        super().__init__(message, "write_failed")


def is_symlink(path: str) -> bool:
    """Return whether the path is a symlink or a junction."""
    return os.path.islink(path) or (IS_WINDOWS and is_junction(path))


def is_symlink_entry(entry: os.DirEntry[str]) -> bool:
    """Like `is_symlink`, but faster for an entry from `os.scandir`."""
    return entry.is_symlink() or (IS_WINDOWS and entry.is_dir() and is_junction(entry.path))


def is_junction(path: str) -> bool:
    try:
        return getattr(os.lstat(path), "st_reparse_tag", 0) == _JUNCTION_TAG
    except (OSError, ValueError):
        return False


def read_symlink(link: str) -> str:
    """Like `os.readlink`, without the extended-length prefix that Windows adds."""
    text = os.readlink(link)
    if text.startswith("\\\\?\\UNC\\"):
        return "\\\\" + text.removeprefix("\\\\?\\UNC\\")
    return text.removeprefix("\\\\?\\")


def create_symlink(path: str, target: str, is_folder: bool, or_junction: bool = True) -> None:
    """Create a symlink or, if Windows refuses, a junction, or else raise `NoSymlinksError`.

    A junction needs no privilege, but it links only to a folder, and by an absolute path.
    """
    try:
        os.symlink(target.replace("/", os.sep), path, target_is_directory=is_folder)
    except OSError as error:
        if error.errno not in _REFUSALS:
            raise
        if not (IS_WINDOWS and is_folder and or_junction and _create_junction(path, target)):
            raise NoSymlinksError(path, error.strerror or "") from None


def get_junction_target(path: str, target: str) -> str:
    """Return what a junction stores in place of a symlink's `target`."""
    return os.path.normpath(os.path.join(os.path.dirname(path), target))


def _create_junction(path: str, target: str) -> bool:
    """The paths go in quoted variables, so that cmd.exe interprets no `&` or `%` in them."""
    from sks.base import programs

    paths = {"SKS_LINK": f'"{path}"', "SKS_TARGET": f'"{get_junction_target(path, target)}"'}
    shell = os.environ.get("COMSPEC", "cmd.exe")
    command = [shell, "/d", "/v:off", "/c", "mklink", "/J", "%SKS_LINK%", "%SKS_TARGET%"]
    programs.run(command, env=os.environ | paths, input=b"", capture_output=True)
    return is_junction(path)


# Names


def is_same_file(first: str, second: str) -> bool:
    """Return whether two paths are one file, folder or symlink. Missing paths are not."""
    try:
        return os.path.samestat(os.lstat(first), os.lstat(second))
    except (OSError, ValueError):
        return False


def ignores_case(path: str) -> bool:
    """Return whether the disk finds this existing name in another letter case too."""
    folder, name = os.path.split(path)
    return name != name.swapcase() and is_same_file(path, os.path.join(folder, name.swapcase()))


def spell_as_on_disk(path: str) -> str:
    """On a disk that ignores case or Unicode form, `/SKILLS/pdf` may give `/skills/pdf`."""
    folder, name = os.path.split(path)
    if not name:
        return path.upper() if path[1:2] == ":" else path  # a drive letter
    if not name.isascii() or ignores_case(path):
        try:
            names = os.listdir(folder) if os.path.lexists(path) else []
        except OSError:
            names = []
        if name not in names:
            name = next((one for one in names if fold_case(one) == fold_case(name)), name)
    return os.path.join(spell_as_on_disk(folder), name)


def is_reserved_on_windows(name: str) -> bool:
    """Return whether Windows can't have a file with this name, such as `aux.md` or `why?`."""
    stem = name.partition(".")[0].rstrip(" ").lower()
    is_port = stem[:3] in ("com", "lpt") and len(stem) == 4 and stem[3] in "123456789¹²³"
    has_bad_character = any(letter in '<>:"\\|?*' or letter < " " for letter in name)
    return stem in _DEVICES or is_port or has_bad_character or name.endswith((".", " "))


def find_colliding_names(names: Iterable[str]) -> list[list[str]]:
    """Group the names that are one name on a disk that ignores case and Unicode form."""
    groups: dict[str, list[str]] = {}
    for name in sorted(set(names)):
        groups.setdefault(fold_case(name), []).append(name)
    return [group for group in groups.values() if len(group) > 1]


# Renaming


def try_atomic_swap(first: str, second: str) -> bool:
    """Swap two paths in one step, or return False if the system or the disk can't."""
    if IS_WINDOWS:
        return False
    import ctypes

    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0)
    if hasattr(libc, "renamex_np"):
        return bool(libc.renamex_np(one, other, _EXCHANGE) == 0)
    return False


# Pipes


class _WindowsPipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError from None
            raise


def normalize_pipe_errors(stream: TextIO) -> TextIO:
    """Return a stream that raises `BrokenPipeError` if its reader left. Windows says `EINVAL`."""
    if not IS_WINDOWS or stream.isatty():
        return stream
    pipe = io.BufferedWriter(_WindowsPipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, "utf-8", line_buffering=bool(stream.line_buffering))
