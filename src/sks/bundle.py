"""The files that come with a skill. Every reader of them goes through here, and stays inside."""

import os
from collections.abc import Iterator
from itertools import islice

from sks import places, textfile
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
    inner = os.path.relpath(real, folder)
    if _is_hidden(given) or _is_hidden(inner):
        raise refuse("hidden files are not served")
    if not _belongs(skill, inner):
        raise refuse("it is a dependency's, or the surrounding project's")
    if not os.path.isfile(real):
        there = ", ".join(listing(skill)[:30])
        raise refuse(f"there is no such file. It has: {there}")
    return real


def read(skill: Skill, relative: str) -> bytes:
    return textfile.read_bytes(resolve(skill, relative), MAX_FILE_BYTES)


def listing(skill: Skill, hidden: bool = False) -> list[str]:
    """The relative paths of the bundled files, the `SKILL.md` among them."""
    return sorted(islice(_walk(skill, hidden), MAX_FILES))


def standard_files(skill: Skill) -> list[str]:
    return [path for path in listing(skill) if path.partition("/")[0] in STANDARD_FOLDERS]


def _walk(skill: Skill, hidden: bool) -> Iterator[str]:
    if skill.folder is None:
        return
    top = os.path.realpath(skill.folder)
    own = os.path.join(top, os.path.basename(skill.path))

    def admits(path: str) -> bool:
        relative = os.path.relpath(path, top)
        return (
            within(path, top) and _belongs(skill, relative) and (hidden or not _is_hidden(relative))
        )

    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(it for it in subfolders if admits(os.path.join(folder, it)))
        for path in (os.path.join(folder, name) for name in sorted(names)):
            ends = [path, os.path.realpath(path)] if os.path.islink(path) else [path]
            if (path == own or all(map(admits, ends))) and os.path.isfile(path):
                yield os.path.relpath(path, top).replace(os.sep, "/")


def _belongs(skill: Skill, relative: str) -> bool:
    """A `SKILL.md` at the top of a project bundles only the standard folders, not the project."""
    parts = relative.split(os.sep)
    marks = (os.path.join(skill.root, name) for name in (".git", places.CONFIG_NAME))
    is_project = skill.folder == skill.root and any(map(os.path.exists, marks))
    if is_project and parts[0] not in STANDARD_FOLDERS:
        return False
    return not any(map(ignore.pruned_by_name, parts))


def _is_hidden(relative: str) -> bool:
    parts = relative.replace(os.sep, "/").split("/")
    return any(part.startswith(".") and part not in (".", "..") for part in parts)
