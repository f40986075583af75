"""Lists the files below the scan roots, each real file once."""

from __future__ import annotations

import os
import stat
from collections import deque
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from sks.base import app_paths, cache
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, resolves_inside, self_and_ancestors
from sks.base.platforms import is_symlink, is_symlink_entry
from sks.base.text import to_nfc
from sks.config.settings import Config
from sks.skills.problem import Problem
from sks.skills.scan import ignore
from sks.skills.scan.ignore import IgnoreRules, IgnoreSettings
from sks.skills.skill import ScanRoot, is_skill_md

if TYPE_CHECKING:
    from sks.config.trust import Grant

MAX_DEPTH = 64

FolderListings = dict[str, tuple[int, dict[str, bool]]]
"""For each folder, its stamp and its sorted entries, each with whether it is a symlink."""


class Visit(NamedTuple):
    path: str
    root: ScanRoot
    rules: IgnoreRules
    depth: int
    is_untrusted: bool = False
    """Whether this is outside the project and not trusted, so each path must be checked."""


def points_to_ancestor(link: str) -> bool:
    """Following such a symlink would pull in everything next to it."""
    return resolves_inside(os.path.dirname(link), link)


def _is_or_has_skill_md(path: str) -> bool:
    return is_skill_md(path) or os.path.isfile(os.path.join(path, "SKILL.md"))


class ProjectBoundary:
    """Stops a project's scan paths and symlinks from reaching outside it.

    An outside path is allowed if the user has trusted it, if the project's repository tracks it, or
    if the user's own scan covers it anyway.
    """

    def __init__(self, config: Config, explicit_paths: list[str]) -> None:
        """`explicit_paths` came from the user and not from the project, so they are allowed."""
        self.project = config.project
        self.project_only = config.project_only
        self.explicit_paths = explicit_paths
        self.stamps: dict[str, int] = {}
        """The stamps of the files that the answers so far depend on."""

    def find_blocked_target(self, path: str, is_root: bool) -> str | None:
        """Return the outside path that needs trust, or None if `path` may be used."""
        target_outside = self.find_untrusted_target(path, is_root)
        return (
            None if target_outside is None or self.is_implicitly_trusted(path) else target_outside
        )

    def find_untrusted_target(
        self, path: str, is_root: bool, root: ScanRoot | None = None
    ) -> str | None:
        """Return the untrusted path outside the project that a root or symlink resolves to."""
        if self.project is None:
            return None
        target = os.path.realpath(path)
        boundary = self.project
        if (
            root
            and root.owner != "config"
            and root.path not in self.explicit_paths
            and not self.project_only
        ):
            # Agents also look in fixed folders above the project, up to the repository root.
            boundary = self.project if is_inside(root.path, self.project) else self._repository
        if is_inside(target, boundary) or not self._is_chosen_by_project(path, is_root, boundary):
            return None
        if is_skill_md(path) and is_skill_md(target):
            target = os.path.dirname(target)  # the files beside it come with it
        return target if self.project_only or not self._grant.covers(target) else None

    def is_implicitly_trusted(self, path: str) -> bool:
        """Return whether the project's repository tracks the path, or the user's scan covers it."""
        if self.project_only:
            return False
        return to_nfc(os.path.realpath(path)) in self._tracked or self._user_level_walk.includes(
            path
        )

    def is_in_enclosing_repository(self, path: str) -> bool:
        return bool(self._tracked) and resolves_inside(path, self._repository)

    def _is_chosen_by_project(self, path: str, is_root: bool, boundary: str) -> bool:
        if is_root and path not in self.explicit_paths:
            return True
        steps = self_and_ancestors(path)[1:] if is_root else [os.path.dirname(path)]
        return any(resolves_inside(step, boundary) for step in steps)

    @cached_property
    def _repository(self) -> str:
        project = self.project or ""
        return app_paths.git_root(project) or project

    @cached_property
    def _grant(self) -> Grant:
        from sks.config import trust

        self.stamps[trust.trust_file_path()] = cache.file_stamp(trust.trust_file_path())
        return trust.load_grant(self.project or "")

    @cached_property
    def _tracked(self) -> set[str]:
        from sks.config import trust

        if self._repository != (self.project or ""):
            git_index = os.path.join(app_paths.git_dir_of(self._repository), "index")
            self.stamps[git_index] = cache.file_stamp(git_index)
        return trust.list_paths_of_enclosing_repository(self.project) if self.project else set()

    @cached_property
    def _user_level_walk(self) -> Walk:
        return Walk.from_config(Config(None, []))


class Walk:
    """The files below some roots. In each scope symlinks are visited last, so real paths win."""

    def __init__(
        self,
        roots: list[ScanRoot],
        settings: IgnoreSettings,
        boundary: ProjectBoundary,
        previous_listings: FolderListings | None = None,
    ) -> None:
        """`previous_listings` lets the walk skip listing the folders that have not changed."""
        self.listings: FolderListings = {}
        self._previous_listings = previous_listings or {}
        self.files: dict[str, ScanRoot] = {}
        self.folders: dict[str, ScanRoot] = {}
        self.stamps: dict[str, int] = {}
        """The stamp of every path that the result depends on, including missing ones."""
        self.aliases: list[tuple[str, str]] = []
        """Pairs of a second path to a file or folder and its primary path."""
        self.untrusted: dict[str, str] = {}
        """Each skipped root or symlink, mapped to its target outside the project."""
        self.problems: list[Problem] = []
        self._seen: dict[tuple[int, int], str] = {}
        self._pruned: set[str] = set()
        self._links: deque[Visit] = deque()
        self._roots = {root.path for root in roots}
        self._cache = app_paths.cache_dir()
        self._boundary = boundary

        for _, of_scope in groupby(roots, lambda root: root.scope):
            for root in of_scope:
                self._start_walking_root(root, settings)
            while self._links:
                link = self._links.popleft()
                if link.depth == 0 or not points_to_ancestor(link.path):
                    self._visit_if_inside_project(link)
        self.stamps |= boundary.stamps
        self.settings_files = [*boundary.stamps, *self.untrusted]

    @classmethod
    def from_config(cls, config: Config, previous_listings: FolderListings | None = None) -> Walk:
        boundary = ProjectBoundary(config, config.explicit_paths)
        return cls(config.roots, IgnoreSettings.from_config(config), boundary, previous_listings)

    def watch_settings_file(self, path: str) -> bool:
        """Make the result depend on one more file, and return whether it exists."""
        self.settings_files.append(path)
        return self._stat_and_record(path) is not None

    def includes(self, path: str) -> bool:
        """Return whether the walk included this file or folder, under any path."""
        try:
            info = os.stat(path)
        except OSError:
            return False
        known = self._seen.get((info.st_dev, info.st_ino))
        return known is not None and known not in self._pruned

    def _start_walking_root(self, root: ScanRoot, settings: IgnoreSettings) -> None:
        for path in ignore.ignore_files_above(root):
            self._stat_and_record(path)
        try:
            visit = Visit(root.path, root, IgnoreRules.for_root(root, settings), 0)
        except SksError as error:
            self._report_unreadable_rules(root.path, root, error)
            return
        if is_symlink(root.path):
            self._links.append(visit)
        else:
            self._visit_if_inside_project(visit)

    def _visit_if_inside_project(self, visit: Visit) -> None:
        """Visit a root or symlink, unless it leaves the project."""
        outside = None
        if visit.root.scope == "project" and os.path.exists(visit.path):
            outside = self._boundary.find_untrusted_target(visit.path, visit.depth == 0, visit.root)
        if outside is None:
            self._visit_path(visit)
        elif self._boundary.is_implicitly_trusted(visit.path):
            self._visit_path(visit._replace(is_untrusted=True))
        else:
            self._stat_and_record(visit.path)
            self.untrusted[visit.path] = outside

    def _visit_if_trusted(self, visit: Visit) -> None:
        """Visit an untracked skill next to tracked ones, or report it as untrusted."""
        if outside := self._boundary.find_untrusted_target(visit.path, is_root=True):
            self._stat_and_record(visit.path)
            self.untrusted[visit.path] = outside
        else:
            self._visit_path(visit._replace(is_untrusted=False))

    def _stat_and_record(self, path: str) -> os.stat_result | None:
        try:
            info = os.stat(path)
        except OSError:
            self.stamps[path] = cache.MISSING
            return None
        self.stamps[path] = cache.make_storable_stamp(info)
        return info

    def _visit_path(self, visit: Visit) -> None:
        path, root = visit.path, visit.root
        if visit.is_untrusted and not self._boundary.is_implicitly_trusted(path):
            if self._boundary.is_in_enclosing_repository(path) and _is_or_has_skill_md(path):
                self._visit_if_trusted(visit)
            return
        info = self._stat_and_record(path)
        if info is None:
            if is_skill_md(path):
                self._report_unreadable(
                    path,
                    root,
                    Message("It is a broken symlink, or can't be accessed."),
                    Message("Fix or remove the symlink."),
                )
            return
        first = self._seen.setdefault((info.st_dev, info.st_ino), path) if info.st_ino else path
        # A file that is not a skill under its own name can be one through a SKILL.md symlink.
        if first != path and not (is_skill_md(path) and not is_skill_md(first)):
            self.aliases.append((path, first))
        elif stat.S_ISREG(info.st_mode):
            if first != path:
                self.files.pop(first, None)
                self.aliases.append((first, path))
                self._seen[info.st_dev, info.st_ino] = path
            self.files[path] = root
        elif stat.S_ISDIR(info.st_mode):
            self._visit_folder_entries(visit)

    def _visit_folder_entries(self, visit: Visit) -> None:
        folder, root, rules, depth, is_untrusted = visit
        if depth > MAX_DEPTH:
            cause = Message("It is over {limit} folders deep.", limit=MAX_DEPTH)
            self._report_unreadable(
                folder, root, cause, Message("Move it up, or add it to scan_paths.")
            )
            return
        try:
            entries = self._list_folder(folder)
        except OSError as error:
            cause = Message("The folder can't be read: {reason}.", reason=error.strerror)
            self._report_unreadable(
                folder, root, cause, Message("Fix its permissions, or ignore it.")
            )
            return
        if depth and ignore.is_dependency_folder(folder, entries):
            del self.stamps[folder]
            self._pruned.add(folder)
            return
        self.folders[folder] = root
        try:
            rules = rules.enter_folder(folder, entries)
        except SksError as error:
            self._report_unreadable_rules(folder, root, error)
            return
        filtered = rules.configured or rules.from_files
        start = folder if folder.endswith(os.sep) else folder + os.sep
        for name, is_link in entries.items():
            path = start + name
            if ignore.is_skipped_name(name) or path in self._roots or path == self._cache:
                continue
            if filtered and rules.ignore_reason(path, os.path.isdir(path)):
                if name in ignore.IGNORE_FILES:
                    self._stat_and_record(path)
            elif is_link:
                self._links.append(Visit(path, root, rules, depth + 1, is_untrusted))
            else:
                self._visit_path(Visit(path, root, rules, depth + 1, is_untrusted))

    def _list_folder(self, folder: str) -> dict[str, bool]:
        stamp, listing = self._previous_listings.get(folder) or (cache.TOO_RECENT, {})
        if stamp == cache.TOO_RECENT or stamp != self.stamps[folder]:
            listing = dict(
                sorted((entry.name, is_symlink_entry(entry)) for entry in os.scandir(folder))
            )
        self.listings[folder] = self.stamps[folder], listing
        return listing

    def _report_unreadable_rules(self, folder: str, root: ScanRoot, error: SksError) -> None:
        """Skip the folder, because without its ignore file private files could be indexed."""
        for name in ignore.IGNORE_FILES:
            self._stat_and_record(os.path.join(folder, name))
        cause = Message(
            "The folder is skipped, because its ignore file can't be used. {error}", error=error
        )
        self._report_unreadable(folder, root, cause, Message("Fix that file."))

    def _report_unreadable(
        self, path: str, root: ScanRoot, cause: Message, remedy: Message
    ) -> None:
        self.problems.append(
            Problem(path, 1, "unreadable", cause, remedy, is_third_party=root.is_third_party)
        )
