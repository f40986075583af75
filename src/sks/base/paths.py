"""Path helpers that behave the same on every platform."""

from __future__ import annotations

import os

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.platforms import IS_WINDOWS, is_symlink, read_symlink, spell_as_on_disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def is_inside(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or is below it, without resolving symlinks."""
    return path.startswith(folder) and (
        path == folder or path[len(folder)] == os.sep or not os.path.basename(folder)
    )


def exists(path: str) -> bool:
    """Like `os.path.exists`, but twice as fast for a missing path."""
    try:
        return os.path.exists(path) if IS_WINDOWS else os.access(path, os.F_OK)
    except ValueError:
        return False


def resolves_inside(path: str, folder: str) -> bool:
    """Like `is_inside`, after resolving the symlinks in both paths."""
    return is_inside(os.path.realpath(path), os.path.realpath(folder))


def make_realpath_cache() -> Callable[[str], str]:
    """Return an `os.path.realpath` for many normalized paths. It looks at each folder once."""
    known: dict[str, str] = {}

    def resolve(path: str) -> str:
        if path not in known:
            parent, _, name = path.rpartition(os.sep)
            is_plain = os.sep in parent and not is_symlink(path)
            known[path] = resolve(parent) + os.sep + name if is_plain else os.path.realpath(path)
        return known[path]

    return resolve


def require_in_project(path: str, project: str) -> str:
    """Return the path, or raise if a symlink in a cloned project would redirect it outside."""
    real = os.path.realpath(path)
    if not is_inside(real, project):
        message = Message(
            "{path} resolves to {real}, which is outside the project.", path=path, real=real
        )
        raise SksError(message, "invalid_path")
    if ".git" in real.removeprefix(project).lower().split(os.sep):
        message = Message("{path} resolves to {real}, which belongs to git.", path=path, real=real)
        raise SksError(message, "invalid_path")
    return path


def expand_path(path: str) -> str:
    """Expand `~`, and make the path absolute."""
    return os.path.abspath(os.path.expanduser(path))


def expand_typed_path(path: str) -> str:
    """Like `expand_path`, spelled as a scan finds it, whatever letter case the user typed."""
    return spell_as_on_disk(expand_path(path))


def resolve_parent(path: str) -> str:
    """Resolve the symlinks in a path's parent folders, but not the path itself."""
    parent, name = os.path.split(path)
    return os.path.join(os.path.realpath(parent), name)


def relative_posix_path(path: str, start: str) -> str:
    """Like `os.path.relpath`, with forward slashes. A path on another drive stays absolute."""
    try:
        result = os.path.relpath(path, start)
    except ValueError:
        result = path
    return result.replace(os.sep, "/")


def self_and_ancestors(folder: str) -> list[str]:
    """For `/a/b`, return `["/a/b", "/a", "/"]`."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def is_symlink_to(link: str, target: str) -> bool:
    """Return whether `link` points directly at `target`, which may be a symlink itself."""
    return is_symlink(link) and resolve_symlink_target(link) == resolve_parent(target)


def resolve_symlink_target(link: str) -> str:
    """Return the absolute target of a symlink, following only that one link."""
    parent = os.path.realpath(os.path.dirname(link))
    return resolve_parent(os.path.normpath(os.path.join(parent, read_symlink(link))))


def looks_like_path(text: str) -> bool:
    first = text.replace(os.sep, "/").partition("/")[0]
    return first in (".", "..", "~") or os.path.isabs(text)
