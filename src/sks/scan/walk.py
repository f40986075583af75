"""Lists the files below the roots, each real file once."""

import os
import stat
from collections import deque
from itertools import groupby
from typing import NamedTuple

from sks import cache, places
from sks.problem import Problem
from sks.scan import ignore
from sks.scan.ignore import Rules
from sks.skill import Root, is_skill_md, within

MAX_DEPTH = 64


class Visit(NamedTuple):
    path: str
    root: Root
    rules: Rules
    depth: int


def leads_up(link: str) -> bool:
    """A link to a folder above it is a cycle, and would pull in all that is beside it."""
    return within(os.path.realpath(os.path.dirname(link)), os.path.realpath(link))


class Tree:
    """What a walk found. In each scope links come last, so that real paths are preferred."""

    def __init__(self, roots: list[Root], ignore_patterns: list[str], fence: str = "") -> None:
        """No link is followed out of `fence`, if that folder is given."""
        self.files: dict[str, Root] = {}
        self.folders: list[str] = []
        self.stamps: dict[str, int] = {}
        """Of everything whose change could change the result, missing files included."""
        self.aliases: list[tuple[str, str]] = []
        """A second path to a file or folder, and the path by which it is known."""
        self.problems: list[Problem] = []
        self._seen: dict[tuple[int, int], str] = {}
        self._links: deque[Visit] = deque()
        self._roots = {root.path for root in roots}
        self._cache = places.cache_dir()

        for _, of_scope in groupby(roots, lambda root: root.scope):
            for root in of_scope:
                self._start(root, ignore_patterns)
            while self._links:
                link = self._links.popleft()
                inside = not fence or within(os.path.realpath(link.path), fence)
                if inside and not (link.depth and leads_up(link.path)):
                    self._visit(*link)

    def _start(self, root: Root, ignore_patterns: list[str]) -> None:
        for path in ignore.files_above(root):
            self._stat(path)
        visit = Visit(root.path, root, Rules.for_root(root, ignore_patterns), 0)
        if os.path.islink(root.path):
            self._links.append(visit)
        else:
            self._visit(*visit)

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            info = os.stat(path)
        except OSError:
            self.stamps[path] = cache.MISSING
            return None
        self.stamps[path] = cache.settled_stamp(info)
        return info

    def _visit(self, path: str, root: Root, rules: Rules, depth: int) -> None:
        info = self._stat(path)
        if info is None:
            if is_skill_md(path):
                self._report(path, root, "It can't be reached.", "Mend or remove the link.")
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
            self._enter(path, root, rules, depth)

    def _enter(self, folder: str, root: Root, rules: Rules, depth: int) -> None:
        if depth > MAX_DEPTH:
            cause = f"It is over {MAX_DEPTH} folders deep."
            self._report(folder, root, cause, "Move it up, or add it to scan_paths.")
            return
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            cause = f"The folder can't be read: {error.strerror}."
            self._report(folder, root, cause, "Fix its permissions, or ignore it.")
            return
        if depth and ignore.pruned_by_content(folder, entries):
            del self.stamps[folder]
            return
        self.folders.append(folder)
        rules = rules.entering(folder, entries)
        filtered = rules.configured or rules.from_files
        for name in sorted(entries):
            entry = entries[name]
            path = entry.path
            if ignore.pruned_by_name(name) or path in self._roots or path == self._cache:
                continue
            if filtered and rules.reason(path, os.path.isdir(path)):
                if name in ignore.IGNORE_FILES:
                    self._stat(path)
            elif entry.is_symlink():
                self._links.append(Visit(path, root, rules, depth + 1))
            else:
                self._visit(path, root, rules, depth + 1)

    def _report(self, path: str, root: Root, cause: str, remedy: str) -> None:
        self.problems.append(Problem(path, 1, "unreadable", cause, remedy, foreign=root.foreign))
