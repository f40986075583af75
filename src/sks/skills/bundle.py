"""Lists and reads the files bundled with a skill, without ever leaving its folder.

`resolve_file` validates one path, and may run git. The paths from `list_files` are already valid.
"""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from sks.base import app_paths, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import exists, is_inside, resolves_inside
from sks.base.platforms import is_symlink
from sks.base.text import to_nfc
from sks.base.walk import walk_files
from sks.skills.scan import ignore
from sks.skills.skill import SKILL_FOLDER_NAMES, STANDARD_FOLDERS, Skill, is_skill_md

MAX_FILES = 2000
MAX_FILE_BYTES = 16 << 20


def resolve_file(skill: Skill, relative: str) -> str:
    """Return the real path of a bundled file, or raise if it may not be served."""

    def refuse(why: str) -> SksError:
        return SksError(
            Message(
                "{relative!r} is not bundled with {name}: {cause}.",
                relative=relative,
                name=skill.name,
                cause=why,
            ),
            "file_not_found",
        )

    if skill.folder is None:
        raise refuse(Message("a script has no bundled files"))
    if "\0" in relative or os.path.isabs(relative):
        raise refuse(Message("the path must be relative to the skill's folder"))
    bundle = _Bundle(skill, with_hidden=False)
    path = os.path.normpath(os.path.join(bundle.folder, relative.replace("\\", "/")))
    if reason := bundle.explain_why_not_served(path):
        raise refuse(reason)
    if os.path.isfile(path):
        return os.path.realpath(path)
    names = list_files(skill)
    for name in names:
        if to_nfc(name) == to_nfc(relative):
            return os.path.realpath(os.path.join(bundle.folder, name))
    raise refuse(
        Message("there is no such file. Its files are: {names}", names=", ".join(names[:30]))
    )


def read_file(skill: Skill, relative: str) -> bytes:
    return textfile.read_bytes(resolve_file(skill, relative), MAX_FILE_BYTES)


def list_files(skill: Skill, hidden: bool = False) -> list[str]:
    """Return the relative paths of the bundled files, including `SKILL.md`.

    `hidden` adds dotfiles and git-ignored files, which are never served.
    """
    if skill.folder is None:
        return []
    return sorted(islice(_Bundle(skill, hidden).files(), MAX_FILES))


class _Bundle:
    """The folder of a `SKILL.md` and, if that file is a symlink, the folder of its target.

    Tools such as GNU Stow symlink each file separately, so the real files are in the second folder.
    """

    def __init__(self, skill: Skill, with_hidden: bool) -> None:
        self.skill = skill
        self.with_hidden = with_hidden
        self.folder = os.path.realpath(os.path.dirname(skill.path))
        self.main = os.path.join(self.folder, os.path.basename(skill.path))
        main_files = [self.main]
        if is_symlink(self.main) and is_skill_md(real_main := os.path.realpath(self.main)):
            main_files.append(real_main)
        self.skill_folders = [_SkillFolder(skill, main_file) for main_file in main_files]

    def explain_why_not_served(self, path: str) -> str | None:
        """Return why a path is not served, or None if it is."""
        if path == self.main:
            return None
        return self._check_path(path) or self._check_path(os.path.realpath(path))

    def files(self) -> Iterator[str]:
        entered = {self.folder}
        for path in walk_files(self.folder, lambda folder: self._should_enter(folder, entered)):
            if os.path.isfile(path) and not self.explain_why_not_served(path):
                yield os.path.relpath(path, self.folder).replace(os.sep, "/")

    def _should_enter(self, folder: str, entered: set[str]) -> bool:
        """Enter each real folder only once, and record it in `entered`."""
        real = os.path.realpath(folder)
        is_alias = is_symlink(folder) and is_inside(real, self.folder)
        if is_alias or real in entered or self.explain_why_not_served(folder):
            return False
        entered.add(real)
        return True

    def _check_path(self, path: str) -> str | None:
        parents = [home for home in self.skill_folders if is_inside(path, home.folder)]
        if not parents:
            return Message("it is outside the skill's folder")
        parts = os.path.relpath(path, parents[0].folder).split(os.sep)
        if not self.with_hidden and any(part.startswith(".") and part != "." for part in parts):
            return Message("hidden files are not served")
        if any(map(ignore.is_skipped_name, parts)):
            return Message("it is in a dependency folder")
        if parents[0].is_project and parts[0] not in STANDARD_FOLDERS:
            return Message("it belongs to the project around the skill")
        if os.path.isfile(path) and not parents[0].may_bundle("/".join(parts)):
            return Message("git does not track it")
        if not self.with_hidden and parents[0].is_git_ignored(path):
            return Message("git ignores it, or git could not be run to check")
        return None


class _SkillFolder:
    """A folder with a `SKILL.md`, which may also contain unrelated files.

    A cloned project can put a `SKILL.md` next to the user's private files. So outside a `skills`
    folder, only the files that git tracks are bundled.
    """

    def __init__(self, skill: Skill, main_file: str) -> None:
        self.main_file = main_file
        self.folder = os.path.dirname(main_file)
        marks = [os.path.join(self.folder, name) for name in (".git", app_paths.CONFIG_NAME)]
        self.is_project = any(map(exists, marks)) and resolves_inside(skill.root, self.folder)
        self._tracked = (
            find_git_tracked_bundle_files(main_file) if skill.scope == "project" else None
        )

    def may_bundle(self, relative: str) -> bool:
        return self._tracked is None or relative in self._tracked

    def is_git_ignored(self, path: str) -> bool:
        """Return whether git ignores a file, such as `credentials.json`, but not `SKILL.md`."""
        if not os.path.isfile(path) or path != os.path.realpath(path):
            return False  # a symlink is judged by its target
        return self._unignored is not None and to_nfc(path) not in self._unignored

    @cached_property
    def _unignored(self) -> set[str] | None:
        """The files that git does not ignore, or None if git's rules don't apply to this skill."""
        top = app_paths.git_root(self.folder)
        if top is None and ".gitignore" not in map(os.path.basename, walk_files(self.folder)):
            return None
        from sks.base import git
        from sks.skills import locked_folders

        try:
            paths = set(map(to_nfc, git.list_unignored_files(self.folder, top)))
        except SksError:
            return set()
        if to_nfc(self.main_file) not in paths:
            return None
        # Files that sks installed belong to the skill, even if the project ignores them.
        return paths.union(map(to_nfc, locked_folders.list_installed_files(self.folder)))


def find_git_tracked_bundle_files(main_file: str) -> set[str] | None:
    """Return the only files that a project's skill may bundle, or None for no restriction."""
    folder, main_name = os.path.split(main_file)
    repository = _find_limiting_repository(folder)
    if repository is None:
        return None
    from sks.base import git  # most skills are in a `skills` folder, and never need git

    try:
        tracked = set(git.list_tracked_files(folder, repository))
    except (SksError, OSError):
        return {main_name}
    return tracked if main_name in tracked else None


def is_limited_by_git(folder: str) -> bool:
    """Return whether the files of a project's skill in this folder depend on what git tracks."""
    return _find_limiting_repository(os.path.realpath(folder)) is not None


def _find_limiting_repository(folder: str) -> str | None:
    """Return the folder's repository, unless a `skills` folder is between the two."""
    top = app_paths.git_root(folder)
    between = folder.removeprefix(top or "").split(os.sep)[:-1]
    return top if SKILL_FOLDER_NAMES.isdisjoint(between) else None
