"""The files that come with a skill. A reader gets their paths here, and so stays inside.

`resolve` checks one path, which may run git. The paths in a `listing` are checked already.
"""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from sks.base import places, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into
from sks.base.text import composed
from sks.base.walk import files_in
from sks.skills.scan import ignore
from sks.skills.skill import SKILL_FOLDER_NAMES, STANDARD_FOLDERS, Skill, is_skill_md

MAX_FILES = 2000
MAX_FILE_BYTES = 16 << 20


def resolve(skill: Skill, relative: str) -> str:
    """Return the real path of a bundled file."""

    def refuse(why: str) -> SksError:
        return SksError(f"{relative!r} is not bundled with {skill.name}: {why}.", "file_not_found")

    if skill.folder is None:
        raise refuse("a script bundles no files")
    if "\0" in relative or os.path.isabs(relative):
        raise refuse("give a path that starts in the skill's folder")
    bundle = _Bundle(skill, with_hidden=False)
    path = os.path.normpath(os.path.join(bundle.folder, relative.replace("\\", "/")))
    if objection := bundle.objection(path):
        raise refuse(objection)
    if os.path.isfile(path):
        return os.path.realpath(path)
    names = listing(skill)
    for name in names:
        if composed(name) == composed(relative):
            return os.path.realpath(os.path.join(bundle.folder, name))
    raise refuse(f"there is no such file. It has: {', '.join(names[:30])}")


def read(skill: Skill, relative: str) -> bytes:
    return textfile.read_bytes(resolve(skill, relative), MAX_FILE_BYTES)


def listing(skill: Skill, hidden: bool = False) -> list[str]:
    """Return the relative paths of the bundled files, the `SKILL.md` among them.

    `hidden` adds those that are never served: dotfiles, and what git ignores.
    """
    if skill.folder is None:
        return []
    return sorted(islice(_Bundle(skill, hidden).files(), MAX_FILES))


class _Bundle:
    """The folder of a `SKILL.md` and, if that file is a link, the folder of the real one.

    Tools such as stow link a skill's files one by one, so they really lie in that second folder.
    """

    def __init__(self, skill: Skill, with_hidden: bool) -> None:
        self.skill = skill
        self.with_hidden = with_hidden
        self.folder = os.path.realpath(os.path.dirname(skill.path))
        self.main = os.path.join(self.folder, os.path.basename(skill.path))
        real_main = os.path.realpath(skill.path)
        main_files = [self.main]
        if real_main != self.main and is_skill_md(real_main):
            main_files.append(real_main)
        self.homes = [_Home(skill, main_file) for main_file in main_files]

    def objection(self, path: str) -> str | None:
        """Say why a path below the folder is not served, if it isn't."""
        if path == self.main:
            return None
        return self._objection_at(path) or self._objection_at(os.path.realpath(path))

    def files(self) -> Iterator[str]:
        entered = {self.folder}
        for path in files_in(self.folder, lambda folder: self._enters(folder, entered)):
            if os.path.isfile(path) and not self.objection(path):
                yield os.path.relpath(path, self.folder).replace(os.sep, "/")

    def _enters(self, folder: str, entered: set[str]) -> bool:
        """Tell whether to list a folder, and note it. Each real folder is listed once."""
        real = os.path.realpath(folder)
        is_second_name = os.path.islink(folder) and is_inside(real, self.folder)
        if is_second_name or real in entered or self.objection(folder):
            return False
        entered.add(real)
        return True

    def _objection_at(self, path: str) -> str | None:
        holders = [home for home in self.homes if is_inside(path, home.folder)]
        if not holders:
            return "it lies outside the skill's folder"
        parts = os.path.relpath(path, holders[0].folder).split(os.sep)
        if not self.with_hidden and any(part.startswith(".") and part != "." for part in parts):
            return "hidden files are not served"
        if any(map(ignore.pruned_by_name, parts)):
            return "it is a dependency's"
        if holders[0].is_project and parts[0] not in STANDARD_FOLDERS:
            return "it is the surrounding project's"
        if os.path.isfile(path) and not holders[0].shares("/".join(parts)):
            return "git does not say that it came with the skill"
        if not self.with_hidden and holders[0].ignores(path):
            return "git ignores it, or can't be run to tell"
        return None


class _Home:
    """A folder that holds a `SKILL.md`, and maybe files that are not the skill's.

    A cloned project can put a `SKILL.md` into any of its folders, beside the user's private files.
    So outside the folders that are meant for skills, it bundles only what came with it.
    """

    def __init__(self, skill: Skill, main_file: str) -> None:
        self.main_file = main_file
        self.folder = os.path.dirname(main_file)
        marks = [os.path.join(self.folder, name) for name in (".git", places.CONFIG_NAME)]
        holds_root = leads_into(skill.root, self.folder)
        self.is_project = holds_root and any(map(os.path.exists, marks))
        self._tracked = tracked_beside(main_file) if skill.scope == "project" else None

    def shares(self, relative: str) -> bool:
        return self._tracked is None or relative in self._tracked

    def ignores(self, path: str) -> bool:
        """Tell whether git ignores a file, such as `credentials.json`, and not the `SKILL.md`."""
        if not os.path.isfile(path) or path != os.path.realpath(path):
            return False  # a symlink is judged by its target
        return self._unignored is not None and composed(path) not in self._unignored

    @cached_property
    def _unignored(self) -> set[str] | None:
        """The files that git does not ignore, or None if git's rules don't apply to this skill."""
        top = places.git_root(self.folder)
        if top is None and ".gitignore" not in map(os.path.basename, files_in(self.folder)):
            return None
        from sks.base import git
        from sks.skills import locked

        try:
            paths = set(map(composed, git.unignored(self.folder, top)))
        except SksError:
            return set()
        if composed(self.main_file) not in paths:
            return None
        # What `sks` installed came with the skill, even if a rule of the project's ignores it.
        return paths.union(map(composed, locked.installed_files(self.folder)))


def tracked_beside(main_file: str) -> set[str] | None:
    """Return the only files that a project's skill may bundle, or None if it may bundle any."""
    folder, main_name = os.path.split(main_file)
    repository = places.git_root(folder)
    if repository is None or _is_in_skill_folder(folder):
        return None
    from sks.base import git  # most skills lie in a folder for skills, and need no subprocess

    try:
        tracked = set(git.tracked_below(folder, repository))
    except (SksError, OSError):
        return {main_name}
    return tracked if main_name in tracked else None


def _is_in_skill_folder(folder: str) -> bool:
    """Tell whether a folder named for skills lies between this one and its repository's top."""
    top = places.git_root(folder) or ""
    return not SKILL_FOLDER_NAMES.isdisjoint(folder.removeprefix(top).split(os.sep)[:-1])
