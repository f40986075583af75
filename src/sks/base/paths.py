"""Compares and relates paths by their text, in the same way on every system."""

import os


def is_inside(path: str, folder: str) -> bool:
    """Tell whether a path is the folder or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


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
