"""The files that come with a skill. Every reader of them goes through here, and stays inside."""

import os
from collections.abc import Iterator
from itertools import islice

from sks import textfile
from sks.errors import SksError
from sks.scan import ignore
from sks.skill import Skill, within

STANDARD_FOLDERS = ("scripts", "references", "assets")
MAX_FILES = 2000
MAX_FILE_BYTES = 16 << 20


def resolve(skill: Skill, relative: str) -> str:
    """The real path of a bundled file."""

    def refuse(why: str) -> SksError:
        return SksError(f"{relative!r} is not bundled with {skill.name}: {why}.", "file_not_found")

    if skill.folder is None:
        raise refuse("a script bundles no files")
    if "\0" in relative or os.path.isabs(relative):
        raise refuse("give a path that starts in the skill's folder")
    folder = os.path.realpath(skill.folder)
    given = relative.replace("\\", "/")
    if os.path.normpath(given) == os.path.basename(skill.path):
        return os.path.realpath(skill.path)
    real = os.path.realpath(os.path.join(folder, given))
    if not within(real, folder):
        raise refuse("it lies outside the skill's folder")
    if _is_hidden(given) or _is_hidden(os.path.relpath(real, folder)):
        raise refuse("hidden files are not served")
    if not os.path.isfile(real):
        there = ", ".join(listing(skill)[:30])
        raise refuse(f"there is no such file. It has: {there}")
    return real


def read(skill: Skill, relative: str) -> bytes:
    return textfile.read_bytes(resolve(skill, relative), MAX_FILE_BYTES)


def listing(skill: Skill) -> list[str]:
    """The relative paths of the bundled files, the `SKILL.md` among them."""
    return sorted(islice(_walk(skill), MAX_FILES))


def standard_files(skill: Skill) -> list[str]:
    return [path for path in listing(skill) if path.partition("/")[0] in STANDARD_FOLDERS]


def _walk(skill: Skill) -> Iterator[str]:
    if skill.folder is None:
        return
    top = os.path.realpath(skill.folder)
    own = os.path.join(top, os.path.basename(skill.path))
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(
            it for it in subfolders if it[0] != "." and not ignore.pruned_by_name(it)
        )
        for name in sorted(names):
            path = os.path.join(folder, name)
            real = os.path.realpath(path) if os.path.islink(path) else path
            inside = within(real, top) and not _is_hidden(os.path.relpath(real, top))
            if name[0] != "." and (inside or path == own) and os.path.isfile(real):
                yield os.path.relpath(path, top).replace(os.sep, "/")


def _is_hidden(relative: str) -> bool:
    parts = relative.replace(os.sep, "/").split("/")
    return any(part.startswith(".") and part not in (".", "..") for part in parts)
