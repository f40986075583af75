"""Decides which of a skill's files are copied from a source, and whether that is safe."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from sks.base import git, places, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into, lineage, link_text, real_place, relative
from sks.base.text import composed
from sks.base.walk import files_in, is_generated, is_plain_folder
from sks.check import on_load, risk
from sks.install import fetch
from sks.install.fetch import Checkout
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md
from sks.skills.source.choosing import Candidate
from sks.storage import lockfile

MAX_BYTES = lockfile.MAX_SKILL_BYTES
MAX_FILES = 20_000
_ENV_FILE = re.compile(r"\.env(\.(?!example|sample|template).*)?")


def files_to_copy(candidate: Candidate) -> Iterator[str]:
    """Yield the files and links that would be copied, by their paths in the skill's folder."""
    yield from (path for path in _own_files(candidate) if path not in candidate.linked)
    yield from (path for path in sorted(candidate.linked) if not os.path.isdir(path))


def stays_link(candidate: Candidate, path: str) -> bool:
    """Tell whether the path is installed as a link, and not as a copy of what it leads to."""
    return os.path.islink(path) and path not in candidate.linked


def _is_env_file(path: str) -> bool:
    return bool(_ENV_FILE.fullmatch(os.path.basename(path)))


def _own_files(candidate: Candidate) -> Iterator[str]:
    if not candidate.is_folder:
        yield candidate.path
    for path in files_in(candidate.unit, _is_copied_folder):
        if not _is_env_file(path) and path not in candidate.ignored:
            yield path


def _is_copied_folder(path: str) -> bool:
    return is_plain_folder(path) and not _is_env_file(path)


def left_behind(candidate: Candidate) -> list[str]:
    """Return the ignored and `.env` files and the unusable links, by their paths in the skill."""
    env_files = set(filter(_is_env_file, files_in(candidate.unit, _is_copied_folder)))
    return sorted(relative(path, candidate.unit) for path in env_files | candidate.ignored)


def require_safe(candidate: Candidate) -> None:
    """Raise if the skill is too large, or holds a special file or a link that leaves it."""
    total = 0
    for number, path in enumerate(files_to_copy(candidate), 1):
        shown = relative(path, candidate.unit)
        is_link = stays_link(candidate, path)
        if is_link:
            if _leaves(path, candidate.unit):
                raise SksError(f"{candidate.name}: the link {shown} leaves the skill.", "unsafe")
        elif not os.path.isfile(path):
            raise SksError(f"{candidate.name}: {shown} is not a regular file.", "unsafe")
        total += os.stat(path, follow_symlinks=not is_link).st_size
        if number > MAX_FILES or total > MAX_BYTES:
            message = f"{candidate.name} is over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB."
            raise SksError(message, "file")


def risks(candidate: Candidate) -> list[Problem]:
    """Return what needs consent in any file, hidden ones too. No setting switches these off."""
    folder = os.path.dirname(candidate.path)
    findings: list[Problem] = []
    for path in files_to_copy(candidate):
        shown = f"{candidate.name}/{relative(path, folder)}"
        if not stays_link(candidate, path):
            findings += risk.in_file(path, shown)
        if is_skill_md(path) and os.path.isfile(path):
            findings += on_load.commands_in(textfile.read(path, MAX_BYTES), shown)
    return findings


def _leaves(link: str, folder: str) -> bool:
    """Tell whether a link leads out of the folder, as it is here or once the folder has moved."""
    parent = os.path.dirname(relative(link, folder))
    as_written = os.path.normpath(os.path.join(parent, link_text(link)))
    if os.path.isabs(as_written) or as_written.split(os.sep)[0] == "..":
        return True
    return not leads_into(link, folder)


# Decides what stays behind when skills are copied from a folder, because git ignores it.


class Ignored:
    """Git's verdict on the files of one source. A fetched commit holds only tracked files."""

    def __init__(self, checkout: Checkout, candidates: Iterable[Candidate]) -> None:
        self._wanted: set[str] | None = None
        if checkout.source.is_local:
            files = _wanted_in(
                checkout.folder, [real_place(candidate.path) for candidate in candidates]
            )
            self._wanted = git.with_folders(files)
        self._linked_files = LinkedFiles(checkout, self._is_wanted)

    def has(self, candidate: Candidate) -> bool:
        """Tell whether git ignores the skill itself."""
        return not self._is_wanted(real_place(candidate.path))

    def applied_to(self, candidate: Candidate) -> Candidate:
        """Note in the candidate the files that stay behind, and those that links bring."""
        return self._linked_files.applied_to(self._less_ignored(candidate))

    def _is_wanted(self, path: str) -> bool:
        return self._wanted is None or composed(path) in self._wanted

    def _less_ignored(self, candidate: Candidate) -> Candidate:
        """Note in the candidate the files that git ignores. Its main file always comes."""
        if self._wanted is None or not candidate.is_folder:
            return candidate
        wanted = (
            _wanted_in(candidate.unit, [candidate.path]) if self.has(candidate) else self._wanted
        )
        ignored = frozenset(
            path
            for path in files_to_copy(candidate)
            if path != candidate.path and composed(real_place(path)) not in wanted
        )
        return candidate._replace(ignored=ignored)


def _wanted_in(folder: str, skills: list[str]) -> set[str]:
    """Return the files below the folder that git does not ignore.

    The paths are composed, as git on macOS reports them whatever the disk holds.

    The user named the folder, so if the repository around it ignores all its skills, it is judged
    as a folder of its own, which inherits that repository's patterns for names.
    """
    top = places.git_root(folder)
    wanted = set(map(composed, git.unignored(folder, top)))
    if top is None or top == folder or any(composed(skill) in wanted for skill in skills):
        return wanted
    return set(map(composed, git.unignored(folder, None, _name_patterns(folder, top))))


def _name_patterns(folder: str, top: str) -> list[bytes]:
    """Return the patterns from above the folder that hold at any depth, and don't match all."""
    parents = lineage(folder)[1:]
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


# Finds the files that a skill's links bring in from elsewhere in its repository. They are installed
# as copies, since the rest of the repository does not come along.


class _Way(NamedTuple):
    """A path below the skill's folder, which may lead through links."""

    path: str
    came_through: tuple[str, ...]
    """The real folders that hold the links on the way to it."""


class LinkedFiles:
    """Follows the links of one source's skills."""

    def __init__(self, checkout: Checkout, is_wanted: Callable[[str], bool]) -> None:
        """`is_wanted` tells whether git does not ignore a real path in the source."""
        self._checkout = checkout
        self._is_wanted = is_wanted
        self._tracked = cache(git.tracked)
        self._paths_seen = 0
        self._bytes_seen = 0

    def applied_to(self, candidate: Candidate) -> Candidate:
        """Note in the candidate its linked files, or raise if a link may not be followed."""
        if os.path.realpath(candidate.unit) != candidate.unit:
            self._require_allowed(candidate, candidate.unit)
        ways = [_Way(link, ()) for link in self._links_to_follow(candidate)]
        linked = set()
        left_behind = set(candidate.ignored)
        while ways:
            way = ways.pop()
            if self._stays_behind(candidate, way):
                left_behind.add(way.path)
                continue
            linked.add(way.path)
            self._count(candidate, way.path, len(linked))
            ways += _ways_below(way)
        if candidate.path in left_behind:
            raise SksError(f"{candidate.name}: its main file is a dead link.", "skill_not_found")
        return candidate._replace(linked=frozenset(linked), ignored=frozenset(left_behind))

    def _links_to_follow(self, candidate: Candidate) -> list[str]:
        """Return the links that can't stay links, as they are dead or leave the skill's folder."""
        links = []
        for link in filter(os.path.islink, files_to_copy(candidate)):
            if _leaves(link, candidate.unit) or not (candidate.is_folder and os.path.exists(link)):
                links.append(link)
            elif _is_in_git_folder(relative(os.path.realpath(link), self._checkout.folder)):
                raise _refusal(candidate, link, "leads into .git")
        return links

    def _stays_behind(self, candidate: Candidate, way: _Way) -> bool:
        """Tell whether the path is private, a dead link, or a link that leads in a circle."""
        place = real_place(way.path)
        if way.came_through and (_is_env_file(place) or not self._is_public(candidate, place)):
            return True
        if not os.path.islink(place):
            return False
        if not os.path.exists(place):
            return True
        self._require_allowed(candidate, way.path)
        target = os.path.realpath(place)
        holders = (*way.came_through, os.path.dirname(place))
        return any(is_inside(holder, target) for holder in holders)

    def _require_allowed(self, candidate: Candidate, link: str) -> None:
        target = os.path.realpath(link)
        top = self._top_for(candidate)
        if not is_inside(target, top):
            raise _refusal(candidate, link, "leaves the skill and its repository")
        inner = relative(target, top)
        if _is_in_git_folder(inner):
            raise _refusal(candidate, link, "leads into .git")
        if not os.path.exists(target) or (os.path.isdir(target) and not os.listdir(target)):
            return
        if any(map(_is_env_file, inner.split("/"))):
            raise _refusal(candidate, link, "leads to a .env file")
        if not self._is_public(candidate, target):
            is_in_source = is_inside(target, self._checkout.folder)
            verdict = "ignores" if is_in_source else "does not track"
            raise _refusal(candidate, link, f"leads to {inner}, which git {verdict}")

    def _top_for(self, candidate: Candidate) -> str:
        """Return the folder that the skill's links must stay in.

        A repository around the source counts only if it tracks the skill, since a download can
        lie in any repository.
        """
        source = self._checkout.folder
        is_local = self._checkout.source.is_local
        top = places.git_root(os.path.dirname(candidate.path)) if is_local else None
        if top and (is_inside(top, source) or composed(candidate.path) in self._tracked(top)):
            return top
        return source

    def _is_public(self, candidate: Candidate, place: str) -> bool:
        if is_inside(place, self._checkout.folder):
            return self._is_wanted(place)
        return composed(place) in self._tracked(self._top_for(candidate))

    def _count(self, candidate: Candidate, path: str, in_this_skill: int) -> None:
        """Raise once links unfold into too much, in one skill or in the whole source."""
        self._paths_seen += 1
        self._bytes_seen += os.stat(path).st_size
        if in_this_skill > MAX_FILES:
            raise SksError(f"{candidate.name}: its links lead to over {MAX_FILES:,} files.", "file")
        if self._paths_seen > fetch.MAX_FILES or self._bytes_seen > fetch.MAX_BYTES:
            limits = f"{fetch.MAX_FILES:,} files or {fetch.MAX_BYTES >> 30} GB"
            raise SksError(f"The source's links lead to over {limits}. Use --skill.", "file")


def _ways_below(way: _Way) -> list[_Way]:
    if not os.path.isdir(way.path):
        return []
    came_through = way.came_through
    if os.path.islink(way.path):
        came_through += (os.path.dirname(real_place(way.path)),)
    names = [name for name in os.listdir(way.path) if not is_generated(name)]
    return [_Way(os.path.join(way.path, name), came_through) for name in names]


def _is_in_git_folder(inner: str) -> bool:
    return ".git" in inner.casefold().split("/")


def _refusal(candidate: Candidate, link: str, cause: str) -> SksError:
    shown = os.path.basename(link) if link == candidate.unit else relative(link, candidate.unit)
    return SksError(f"{candidate.name}: the link {shown} {cause}.", "unsafe")
