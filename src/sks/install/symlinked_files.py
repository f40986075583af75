"""Follows a skill's symlinks to files elsewhere in its repository.

Those files are installed as copies, since the rest of the repository is not installed.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sks.base import app_paths, git
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import (
    is_inside,
    relative_posix_path,
    resolve_parent,
)
from sks.base.platforms import is_symlink
from sks.base.text import to_nfc
from sks.base.walk import is_generated
from sks.install.skill_files import MAX_FILES, is_env_file, list_files_to_copy, points_outside
from sks.install.source import tree
from sks.install.source.fetch import Checkout
from sks.install.source.selecting import Candidate


class _LinkedPath(NamedTuple):
    """A path in the skill's folder that may go through symlinks."""

    path: str
    link_parents: tuple[str, ...]
    """The real folders that contain those symlinks, to detect cycles."""


class SymlinkResolver:
    def __init__(self, checkout: Checkout, is_included: Callable[[str], bool]) -> None:
        """`is_included` returns False for a real path that git ignores."""
        self._checkout = checkout
        self._is_included = is_included
        self._tracked = cache(git.list_tracked_paths)
        self._paths_seen = 0
        self._bytes_seen = 0

    def resolve(self, candidate: Candidate) -> Candidate:
        """Fill in the candidate's `linked` files. Raise for a forbidden symlink."""
        if os.path.realpath(candidate.install_path) != candidate.install_path:
            self._require_allowed_target(candidate, candidate.install_path)
        pending = [_LinkedPath(link, ()) for link in self._find_links_to_follow(candidate)]
        linked = set()
        skipped = set(candidate.ignored)
        while pending:
            entry = pending.pop()
            if self._should_skip(candidate, entry):
                skipped.add(entry.path)
                continue
            linked.add(entry.path)
            self._enforce_limits(candidate, entry.path, len(linked))
            pending += _list_children(entry)
        if candidate.path in skipped:
            raise SksError(
                Message("{name}: its main file is a broken symlink.", name=candidate.name),
                "skill_not_found",
            )
        return candidate._replace(linked=frozenset(linked), ignored=frozenset(skipped))

    def _find_links_to_follow(self, candidate: Candidate) -> list[str]:
        """Return the symlinks that are broken or leave the skill's folder."""
        links = []
        for link in filter(is_symlink, list_files_to_copy(candidate)):
            if points_outside(link, candidate.install_path) or not (
                candidate.is_folder and os.path.exists(link)
            ):
                links.append(link)
            elif _is_in_git_folder(
                relative_posix_path(os.path.realpath(link), self._checkout.folder)
            ):
                raise _symlink_error(candidate, link, Message("points into .git"))
        return links

    def _should_skip(self, candidate: Candidate, entry: _LinkedPath) -> bool:
        """Return whether the path is private, a broken symlink, or a circular one."""
        resolved = resolve_parent(entry.path)
        if entry.link_parents and (
            is_env_file(resolved) or not self._is_tracked_or_unignored(candidate, resolved)
        ):
            return True
        if not is_symlink(resolved):
            return False
        if not os.path.exists(resolved):
            return True
        self._require_allowed_target(candidate, entry.path)
        target = os.path.realpath(resolved)
        parents = (*entry.link_parents, os.path.dirname(resolved))
        return any(is_inside(holder, target) for holder in parents)

    def _require_allowed_target(self, candidate: Candidate, link: str) -> None:
        target = os.path.realpath(link)
        top = self._find_allowed_root(candidate)
        if not is_inside(target, top):
            raise _symlink_error(
                candidate, link, Message("points outside the skill and its repository")
            )
        inner = relative_posix_path(target, top)
        if _is_in_git_folder(inner):
            raise _symlink_error(candidate, link, Message("points into .git"))
        if not os.path.exists(target) or (os.path.isdir(target) and not os.listdir(target)):
            return
        if any(map(is_env_file, inner.split("/"))):
            raise _symlink_error(candidate, link, Message("points to a .env file"))
        if not self._is_tracked_or_unignored(candidate, target):
            if is_inside(target, self._checkout.folder):
                raise _symlink_error(
                    candidate, link, Message("points to {inner}, which git ignores", inner=inner)
                )
            raise _symlink_error(
                candidate, link, Message("points to {inner}, which git does not track", inner=inner)
            )

    def _find_allowed_root(self, candidate: Candidate) -> str:
        """Return the folder that the skill's symlinks must stay in.

        An enclosing repository counts only if it tracks the skill, since a download can be in any
        repository.
        """
        source = self._checkout.folder
        is_local = self._checkout.source.is_local
        top = app_paths.git_root(os.path.dirname(candidate.path)) if is_local else None
        if top and (is_inside(top, source) or to_nfc(candidate.path) in self._tracked(top)):
            return top
        return source

    def _is_tracked_or_unignored(self, candidate: Candidate, resolved: str) -> bool:
        if is_inside(resolved, self._checkout.folder):
            return self._is_included(resolved)
        return to_nfc(resolved) in self._tracked(self._find_allowed_root(candidate))

    def _enforce_limits(self, candidate: Candidate, path: str, in_this_skill: int) -> None:
        """Raise once symlinks expand to too much, in one skill or in the whole source."""
        self._paths_seen += 1
        self._bytes_seen += os.stat(path).st_size
        if in_this_skill > MAX_FILES:
            raise SksError(
                Message(
                    "{name}: its symlinks expand to over {limit:,} files.",
                    name=candidate.name,
                    limit=MAX_FILES,
                ),
                "file",
            )
        if self._paths_seen > tree.MAX_FILES or self._bytes_seen > tree.MAX_BYTES:
            raise SksError(
                Message(
                    "The source's symlinks expand to over {limit:,} files or {size_limit} GB. "
                    "Choose fewer skills with --skill.",
                    limit=tree.MAX_FILES,
                    size_limit=tree.MAX_BYTES >> 30,
                ),
                "file",
            )


def _list_children(entry: _LinkedPath) -> list[_LinkedPath]:
    if not os.path.isdir(entry.path):
        return []
    came_through = entry.link_parents
    if is_symlink(entry.path):
        came_through += (os.path.dirname(resolve_parent(entry.path)),)
    names = [name for name in os.listdir(entry.path) if not is_generated(name)]
    return [_LinkedPath(os.path.join(entry.path, name), came_through) for name in names]


def _is_in_git_folder(inner: str) -> bool:
    return ".git" in inner.casefold().split("/")


def _symlink_error(candidate: Candidate, link: str, cause: str) -> SksError:
    is_skill_itself = link == candidate.install_path
    start = os.path.dirname(link) if is_skill_itself else candidate.install_path
    shown = relative_posix_path(link, start)
    return SksError(
        Message(
            "{name}: the symlink {shown} {cause}.", name=candidate.name, shown=shown, cause=cause
        ),
        "unsafe",
    )
