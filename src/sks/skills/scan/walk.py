"""Lists the files below the roots, each real file once."""

from __future__ import annotations

import os
import stat
from collections import deque
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from sks.base import cache, places
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into, lineage
from sks.base.text import composed
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.scan import ignore
from sks.skills.scan.ignore import IgnoreSettings, Rules
from sks.skills.skill import Root, is_skill_md

if TYPE_CHECKING:
    from sks.skills.trust import Grant

MAX_DEPTH = 64

Listings = dict[str, tuple[int, dict[str, bool]]]
"""For each folder its stamp, and the names in it in order, each with whether it is a link."""


class Visit(NamedTuple):
    path: str
    root: Root
    rules: Rules
    depth: int
    borrowed: bool = False
    """Whether the project got here without trust, so that each path must need none by itself."""


def leads_up(link: str) -> bool:
    """Tell whether a link leads to a folder above it. That would pull in all that is beside it."""
    return leads_into(os.path.dirname(link), link)


def _is_or_has_skill_md(path: str) -> bool:
    return is_skill_md(path) or os.path.isfile(os.path.join(path, "SKILL.md"))


class ProjectBoundary:
    """The rule that a project reaches only itself, until the user says otherwise.

    A project names a path with a scan path or with a link. Outside the project, such a path is used
    if the user has trusted it, or as far as its repository tracks it or the user's scope scans it.
    """

    def __init__(self, config: Config, typed: list[str]) -> None:
        """`typed` has the paths that the user gave, which are not the project's choice."""
        self.project = config.project
        self.sealed = config.sealed
        self.typed = typed
        self.stamps: dict[str, int] = {}
        """The stamps of the files on which the answers so far depend."""

    def refused(self, path: str, is_root: bool) -> str | None:
        """Return the place that would need consent, if the path may not be used."""
        place = self.needing_consent(path, is_root)
        return None if place is None or self.needs_no_consent(path) else place

    def needing_consent(self, path: str, is_root: bool, root: Root | None = None) -> str | None:
        """Return the untrusted place outside the project to which a root or a link leads."""
        if self.project is None:
            return None
        target = os.path.realpath(path)
        boundary = self.project
        if root and root.owner != "config" and root.path not in self.typed and not self.sealed:
            # Agents also look above the project, in folders whose names no project can choose.
            boundary = self.project if is_inside(root.path, self.project) else self._repository
        if is_inside(target, boundary) or not self._is_projects_choice(path, is_root, boundary):
            return None
        if is_skill_md(path) and is_skill_md(target):
            target = os.path.dirname(target)  # the files beside it come with it
        return target if self.sealed or not self._grant.covers(target) else None

    def needs_no_consent(self, path: str) -> bool:
        """Tell whether it came with the project, or the user's own scope scans it anyway."""
        if self.sealed:
            return False
        return composed(os.path.realpath(path)) in self._tracked or self._users_own.has(path)

    def is_beside_project(self, path: str) -> bool:
        """Tell whether the path is in a repository that tracks the project, and more."""
        return bool(self._tracked) and leads_into(path, self._repository)

    def _is_projects_choice(self, path: str, is_root: bool, boundary: str) -> bool:
        if is_root and path not in self.typed:
            return True
        steps = lineage(path)[1:] if is_root else [os.path.dirname(path)]
        return any(leads_into(step, boundary) for step in steps)

    @cached_property
    def _repository(self) -> str:
        project = self.project or ""
        return places.git_root(project) or project

    @cached_property
    def _grant(self) -> Grant:
        from sks.skills import trust

        self.stamps[trust.path()] = cache.stamp(trust.path())
        return trust.granted(self.project or "")

    @cached_property
    def _tracked(self) -> set[str]:
        from sks.skills import trust

        if self._repository != (self.project or ""):
            git_index = os.path.join(places.git_folder(self._repository), "index")
            self.stamps[git_index] = cache.stamp(git_index)
        return trust.tracked_with(self.project) if self.project else set()

    @cached_property
    def _users_own(self) -> Walk:
        return Walk.of(Config(None, []))


class Walk:
    """What a walk found. In each scope links come last, so that real paths are preferred."""

    def __init__(
        self,
        roots: list[Root],
        settings: IgnoreSettings,
        boundary: ProjectBoundary,
        earlier: Listings | None = None,
    ) -> None:
        """`earlier` has the `listings` of another walk, which spare reading unchanged folders."""
        self.listings: Listings = {}
        self._earlier = earlier or {}
        self.files: dict[str, Root] = {}
        self.folders: dict[str, Root] = {}
        self.stamps: dict[str, int] = {}
        """The stamp of everything whose change could change the result, missing files included."""
        self.aliases: list[tuple[str, str]] = []
        """A second path to a file or folder, and the path by which it is known."""
        self.untrusted: dict[str, str] = {}
        """Each root or link that was skipped, and the place outside the project that it names."""
        self.problems: list[Problem] = []
        self._seen: dict[tuple[int, int], str] = {}
        self._pruned: set[str] = set()
        self._links: deque[Visit] = deque()
        self._roots = {root.path for root in roots}
        self._cache = places.cache_dir()
        self._boundary = boundary

        for _, of_scope in groupby(roots, lambda root: root.scope):
            for root in of_scope:
                self._start(root, settings)
            while self._links:
                link = self._links.popleft()
                if link.depth == 0 or not leads_up(link.path):
                    self._follow(link)
        self.stamps |= boundary.stamps
        self.settings_files = [*boundary.stamps, *self.untrusted]

    @classmethod
    def of(cls, config: Config, earlier: Listings | None = None) -> Walk:
        boundary = ProjectBoundary(config, config.only)
        return cls(config.roots, IgnoreSettings.of(config), boundary, earlier)

    def watch_settings_file(self, path: str) -> bool:
        """Make the result depend on one more file, and tell whether that exists."""
        self.settings_files.append(path)
        return self._stat(path) is not None

    def has(self, path: str) -> bool:
        """Tell whether the walk took in this file or folder, by whatever path."""
        try:
            info = os.stat(path)
        except OSError:
            return False
        known = self._seen.get((info.st_dev, info.st_ino))
        return known is not None and known not in self._pruned

    def _start(self, root: Root, settings: IgnoreSettings) -> None:
        for path in ignore.files_above(root):
            self._stat(path)
        try:
            visit = Visit(root.path, root, Rules.for_root(root, settings), 0)
        except SksError as error:
            self._report_unreadable_rules(root.path, root, error)
            return
        if os.path.islink(root.path):
            self._links.append(visit)
        else:
            self._follow(visit)

    def _follow(self, visit: Visit) -> None:
        """Visit a root or a link, unless it would lead out of the project."""
        outside = None
        if visit.root.scope == "project" and os.path.exists(visit.path):
            outside = self._boundary.needing_consent(visit.path, visit.depth == 0, visit.root)
        if outside is None:
            self._visit(visit)
        elif self._boundary.needs_no_consent(visit.path):
            self._visit(visit._replace(borrowed=True))
        else:
            self._stat(visit.path)
            self.untrusted[visit.path] = outside

    def _follow_if_trusted(self, visit: Visit) -> None:
        """Visit an untracked skill among tracked ones, or else name it."""
        if outside := self._boundary.needing_consent(visit.path, is_root=True):
            self._stat(visit.path)
            self.untrusted[visit.path] = outside
        else:
            self._visit(visit._replace(borrowed=False))

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            info = os.stat(path)
        except OSError:
            self.stamps[path] = cache.MISSING
            return None
        self.stamps[path] = cache.settled_stamp(info)
        return info

    def _visit(self, visit: Visit) -> None:
        path, root = visit.path, visit.root
        if visit.borrowed and not self._boundary.needs_no_consent(path):
            if self._boundary.is_beside_project(path) and _is_or_has_skill_md(path):
                self._follow_if_trusted(visit)
            return
        info = self._stat(path)
        if info is None:
            if is_skill_md(path):
                self._report(path, root, "It can't be reached.", "Fix or remove the link.")
            return
        first = self._seen.setdefault((info.st_dev, info.st_ino), path) if info.st_ino else path
        # A file that is no skill under its own name can still be one as a linked SKILL.md.
        if first != path and not (is_skill_md(path) and not is_skill_md(first)):
            self.aliases.append((path, first))
        elif stat.S_ISREG(info.st_mode):
            if first != path:
                self.files.pop(first, None)
                self.aliases.append((first, path))
                self._seen[info.st_dev, info.st_ino] = path
            self.files[path] = root
        elif stat.S_ISDIR(info.st_mode):
            self._enter(visit)

    def _enter(self, visit: Visit) -> None:
        folder, root, rules, depth, borrowed = visit
        if depth > MAX_DEPTH:
            cause = f"It is over {MAX_DEPTH} folders deep."
            self._report(folder, root, cause, "Move it up, or add it to scan_paths.")
            return
        try:
            entries = self._listing(folder)
        except OSError as error:
            cause = f"The folder can't be read: {error.strerror}."
            self._report(folder, root, cause, "Fix its permissions, or ignore it.")
            return
        if depth and ignore.pruned_by_content(folder, entries):
            del self.stamps[folder]
            self._pruned.add(folder)
            return
        self.folders[folder] = root
        try:
            rules = rules.entering(folder, entries)
        except SksError as error:
            self._report_unreadable_rules(folder, root, error)
            return
        filtered = rules.configured or rules.from_files
        start = folder if folder.endswith(os.sep) else folder + os.sep
        for name, is_link in entries.items():
            path = start + name
            if ignore.pruned_by_name(name) or path in self._roots or path == self._cache:
                continue
            if filtered and rules.reason(path, os.path.isdir(path)):
                if name in ignore.IGNORE_FILES:
                    self._stat(path)
            elif is_link:
                self._links.append(Visit(path, root, rules, depth + 1, borrowed))
            else:
                self._visit(Visit(path, root, rules, depth + 1, borrowed))

    def _listing(self, folder: str) -> dict[str, bool]:
        stamp, listing = self._earlier.get(folder) or (cache.UNSETTLED, {})
        if stamp == cache.UNSETTLED or stamp != self.stamps[folder]:
            listing = dict(sorted((entry.name, entry.is_symlink()) for entry in os.scandir(folder)))
        self.listings[folder] = self.stamps[folder], listing
        return listing

    def _report_unreadable_rules(self, folder: str, root: Root, error: SksError) -> None:
        """Leave the folder out, since nobody can tell which of its files are private."""
        for name in ignore.IGNORE_FILES:
            self._stat(os.path.join(folder, name))
        cause = f"The folder is left out, because its ignore file can't be used. {error}"
        self._report(folder, root, cause, "Fix that file.")

    def _report(self, path: str, root: Root, cause: str, remedy: str) -> None:
        self.problems.append(Problem(path, 1, "unreadable", cause, remedy, foreign=root.foreign))
