"""Leaves out the files that git ignores when skills are copied from a local folder."""

import os
from collections.abc import Iterable

from sks.base import app_paths, git, textfile
from sks.base.paths import (
    is_inside,
    resolve_parent,
    self_and_ancestors,
)
from sks.base.text import to_nfc
from sks.install.skill_files import list_files_to_copy
from sks.install.source.fetch import Checkout
from sks.install.source.selecting import Candidate
from sks.install.symlinked_files import SymlinkResolver


class IgnoreFilter:
    """Applies git's ignore rules to a local source. A fetched commit has only tracked files."""

    def __init__(self, checkout: Checkout, candidates: Iterable[Candidate]) -> None:
        self._included: set[str] | None = None
        if checkout.source.is_local:
            files = _list_unignored_files(
                checkout.folder, [resolve_parent(candidate.path) for candidate in candidates]
            )
            self._included = git.with_ancestors(files)
        self._linked_files = SymlinkResolver(checkout, self._is_included)

    def is_ignored(self, candidate: Candidate) -> bool:
        return not self._is_included(resolve_parent(candidate.path))

    def apply(self, candidate: Candidate) -> Candidate:
        """Return the candidate with its `ignored` and `linked` files filled in."""
        return self._linked_files.resolve(self._mark_ignored(candidate))

    def _is_included(self, path: str) -> bool:
        return self._included is None or to_nfc(path) in self._included

    def _mark_ignored(self, candidate: Candidate) -> Candidate:
        """The main file is never ignored."""
        if self._included is None or not candidate.is_folder:
            return candidate
        included = (
            _list_unignored_files(candidate.install_path, [candidate.path])
            if self.is_ignored(candidate)
            else self._included
        )
        ignored = frozenset(
            path
            for path in list_files_to_copy(candidate)
            if path != candidate.path and to_nfc(resolve_parent(path)) not in included
        )
        return candidate._replace(ignored=ignored)


def _list_unignored_files(folder: str, skills: list[str]) -> set[str]:
    """Return the NFC paths of the files in a folder that git does not ignore.

    If the enclosing repository ignores all the skills, the user still asked for this folder. It is
    then treated as its own repository, which inherits only the patterns for file names.
    """
    top = app_paths.git_root(folder)
    included = set(map(to_nfc, git.list_unignored_files(folder, top)))
    if top is None or top == folder or any(to_nfc(skill) in included for skill in skills):
        return included
    return set(
        map(to_nfc, git.list_unignored_files(folder, None, _inherit_name_patterns(folder, top)))
    )


def _inherit_name_patterns(folder: str, top: str) -> list[bytes]:
    """Return the ancestors' patterns that match by name at any depth, except catch-alls."""
    parents = self_and_ancestors(folder)[1:]
    above = [parent for parent in reversed(parents) if is_inside(parent, top)]
    paths = [os.path.join(top, ".git", "info", "exclude")]
    paths += [os.path.join(parent, ".gitignore") for parent in above]
    patterns = []
    for path in filter(os.path.isfile, paths):
        for line in textfile.read_bytes(path).splitlines():
            name = line.removeprefix(b"!").removeprefix(b"**/").rstrip(b"/ ")
            if b"/" not in name and name.strip(b"*"):
                patterns.append(line)
    return patterns
