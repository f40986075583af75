"""Decides which paths a scan skips: ignore patterns, ignore files and dependency folders."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from sks.base import app_paths, cache, platforms, textfile
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.base.platforms import is_symlink
from sks.base.walk import GENERATED
from sks.config.settings import Config
from sks.skills.scan.ignore_patterns import IgnorePatterns
from sks.skills.skill import ScanRoot

IGNORE_FILES = (".gitignore", ".ignore")
_SKIPPED_NAMES = GENERATED | {
    ".hg",
    ".svn",
    ".jj",
    "bower_components",
    "site-packages",
    ".tox",
    ".nox",
}
# Files that identify a virtual environment, a build cache, or Go's or Composer's `vendor`.
_MARKER_FILES = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_VENDOR_MARKER_FILES = frozenset({"modules.txt", "autoload.php"})


def is_skipped_name(name: str) -> bool:
    return name in _SKIPPED_NAMES or name.startswith(app_paths.TEMP_PREFIX)


def is_backup_file(path: str) -> bool:
    """Backups, patches and templates repeat a skill's header, but are not skills."""
    name = os.path.basename(path).lower()
    endings = ("~", "#", ".bak", ".orig", ".rej", ".swp", ".patch", ".diff")
    return name.endswith(endings) or name.startswith("skill.md.")


def is_dependency_folder(folder: str, names: Collection[str]) -> bool:
    """Recognize a dependency or build folder by the names in it."""
    name = os.path.basename(folder)
    if name == "venv" and "SKILL.md" not in names:
        return True
    markers = _VENDOR_MARKER_FILES if name == "vendor" else _MARKER_FILES
    return not markers.isdisjoint(names)


class IgnoreSettings(NamedTuple):
    """The `ignore_patterns` of the two config files."""

    user: tuple[str, ...] = ()
    project: tuple[str, ...] = ()
    has_project_only_limits: bool = False

    @classmethod
    def from_config(cls, config: Config) -> IgnoreSettings:
        user = config.list_from("global", "ignore_patterns")
        project = config.list_from("local", "ignore_patterns")
        return cls(tuple(user), tuple(project), config.has_project_only_limits)

    def for_root(self, root: ScanRoot, ignores_case: bool) -> list[IgnorePatterns]:
        """Highest precedence first. A project may hide the user's files, but not re-include any."""
        user = IgnorePatterns(root.path, "ignore_patterns", self.user, ignores_case)
        is_exempt = self.has_project_only_limits and root.scope != "project"
        lines = () if is_exempt else self.project
        project = IgnorePatterns(
            root.path, "ignore_patterns", lines, ignores_case, only_hides=root.scope != "project"
        )
        return [patterns for patterns in (project, user) if patterns.lines]


class IgnoreRules(NamedTuple):
    """The patterns that apply in one folder, highest precedence first."""

    configured: tuple[IgnorePatterns, ...]
    from_files: tuple[IgnorePatterns, ...]
    reads_files: bool
    root: str

    @classmethod
    def for_root(cls, root: ScanRoot, settings: IgnoreSettings) -> IgnoreRules:
        """Raise `SksError` if an ignore file can't be read. So does `enter_folder`."""
        above = filter(os.path.exists, reversed(ignore_files_above(root)))
        inherited = tuple(_read_ignore_file(path).without_catch_all(root.path) for path in above)
        configured = settings.for_root(root, platforms.ignores_case(root.path))
        return cls(tuple(configured), inherited, root.owner == "config", root.path)

    def enter_folder(self, folder: str, names: Collection[str]) -> IgnoreRules:
        """Return these rules plus those of the folder's own ignore files."""
        rules = self
        for name in IGNORE_FILES:
            if self.reads_files and name in names:
                own = _read_ignore_file(os.path.join(folder, name))
                if folder == self.root:
                    own = own.without_catch_all(folder)
                rules = rules._replace(from_files=(own, *rules.from_files))
        return rules

    def ignore_reason(self, path: str, is_folder: bool) -> str | None:
        """Describe the pattern that ignores a path, or return None."""
        for patterns in self.configured + self.from_files:
            match = patterns.match(path, is_folder)
            if match and match.ignores:
                return Message(
                    "the pattern `{pattern}` in {origin}",
                    pattern=match.pattern,
                    origin=patterns.origin,
                )
            if match and not patterns.only_hides:
                return None
        return None


def ignore_files_above(root: ScanRoot) -> list[str]:
    """Return the possible ignore files above a scan path, from the git root down."""
    top = app_paths.git_root(root.path) if root.owner == "config" else None
    if top is None:
        return []
    folders = [
        folder for folder in reversed(self_and_ancestors(root.path)[1:]) if is_inside(folder, top)
    ]
    return [os.path.join(folder, name) for folder in folders for name in IGNORE_FILES]


def _read_ignore_file(path: str) -> IgnorePatterns:
    """Like git, don't follow a symlink, because `check` would quote the target's lines."""
    lines = []
    if os.path.isfile(path) and not is_symlink(path):
        lines = textfile.read(path).replace("\r\n", "\n").split("\n")
    return IgnorePatterns(os.path.dirname(path), path, lines, _ignores_case(path))


def _ignores_case(ignore_file: str) -> bool:
    """Letter case doesn't matter if the disk or the repository's config says so."""
    if platforms.ignores_case(ignore_file):
        return True
    top = app_paths.git_root(ignore_file)
    return top is not None and _git_ignores_case(top, cache.file_stamp(f"{top}/.git/config"))


@lru_cache
def _git_ignores_case(top: str, stamp: int) -> bool:
    from sks.base import git  # slow to import

    return git.ignores_case(top)
