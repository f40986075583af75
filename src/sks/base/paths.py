"""Compares and relates paths, in the same way on every system."""

import os


def is_inside(path: str, folder: str) -> bool:
    """Tell whether a path, as it is spelt, is the folder or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def leads_into(path: str, folder: str) -> bool:
    """Tell whether a path is inside the folder once the links in both are followed."""
    return is_inside(os.path.realpath(path), os.path.realpath(folder))


def absolute(typed: str) -> str:
    """Return the full path that a person means, who may start it with `~`."""
    return os.path.abspath(os.path.expanduser(typed))


def real_place(path: str) -> str:
    """Return the path with the links above it followed. If it is a link itself, it stays one."""
    parent, name = os.path.split(path)
    return os.path.join(os.path.realpath(parent), name)


def relative(path: str, start: str) -> str:
    """Return the way from a folder to a path, with forward slashes.

    On Windows no way leads from one drive to another, so the path then stays absolute.
    """
    try:
        way = os.path.relpath(path, start)
    except ValueError:
        way = path
    return way.replace(os.sep, "/")


def link_text(link: str) -> str:
    r"""Return a link's target as it was written, without the `\\?\` that Windows puts before it."""
    text = os.readlink(link)
    if text.startswith("\\\\?\\UNC\\"):
        return "\\\\" + text.removeprefix("\\\\?\\UNC\\")
    return text.removeprefix("\\\\?\\")


def lineage(folder: str) -> list[str]:
    """Return the folder and its ancestors, the nearest first."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def points_to(link: str, target: str) -> bool:
    """Tell whether the link leads straight to the target, which may itself be a link."""
    return os.path.islink(link) and target_of(link) == real_place(target)


def target_of(link: str) -> str:
    """Return the real place to which the link leads in one step."""
    parent = os.path.realpath(os.path.dirname(link))
    return real_place(os.path.normpath(os.path.join(parent, link_text(link))))


def starts_like_path(text: str) -> bool:
    first = text.replace(os.sep, "/").partition("/")[0]
    return first in (".", "..", "~") or os.path.isabs(text)
