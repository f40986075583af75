"""Walks a source and classifies each file with a header, never following a symlink out of it."""

import os
import shlex
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from sks.base.message import Message
from sks.base.paths import (
    is_inside,
    relative_posix_path,
)
from sks.base.platforms import is_symlink, is_symlink_entry, read_symlink
from sks.install.source.manifests import SourceManifests
from sks.install.source.selecting import Candidate, Role, normalize_name
from sks.skills.header import Header
from sks.skills.scan import ignore, location_rules, read
from sks.skills.scan.walk import points_to_ancestor
from sks.skills.skill import is_markdown, is_skill_md

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MAX_POINTER_BYTES = 1024


class Omission(NamedTuple):
    """Something in a source that is not installed."""

    path: str
    kind: Message
    """A plural noun for such things, such as "broken symlinks"."""
    message: Message
    """The rest of a sentence that starts with the path. It gives the cause and a remedy."""
    bundle: str | None = None
    """The folder of the skill that it belongs to."""


class _Entry(NamedTuple):
    path: str
    logical_path: str
    """The path through the symlink that led here."""
    bundle: str | None

    def child(self, name: str) -> "_Entry":
        return _Entry(
            os.path.join(self.path, name), os.path.join(self.logical_path, name), self.bundle
        )


class SourceContents:
    """The skills at or below `start`, in the source whose root folder is `top`."""

    def __init__(
        self, start: str, top: str, max_size: int, wanted: Callable[[str], bool] | None = None
    ) -> None:
        """With `wanted`, only the files that it accepts are read."""
        self.start = start
        self.top = os.path.realpath(top)
        self.omissions: list[Omission] = []
        self._max_size = max_size
        self._wanted = wanted
        self._manifests = SourceManifests(start, self.top)
        self._ranked: list[tuple[tuple[object, ...], Candidate]] = []
        self._bundles: set[str] = set()
        self._enclosing_skill: dict[str, str | None] = {}
        """Each visited folder, mapped to the skill folder that it is or is inside."""
        self._links: deque[_Entry] = deque()

        if os.path.isfile(start):
            self._read_file(_Entry(start, start, None))
        else:
            self._walk_folders(_Entry(start, start, None))
        while self._links:
            self._follow_symlink(self._links.popleft())
        self._record_remote_content()
        self.candidates = [
            candidate for _, candidate in sorted(self._ranked, key=lambda pair: pair[0])
        ]
        """Sorted by name, and then with the likely original first."""

    def _walk_folders(self, first: _Entry) -> None:
        waiting = [first]
        while waiting:
            folder = waiting.pop()
            if folder.path not in self._enclosing_skill:
                waiting += self._read_folder(folder)

    def _read_folder(self, folder: _Entry) -> list[_Entry]:
        """Read a folder's files, and return its subfolders."""
        try:
            entries = {entry.name: entry for entry in os.scandir(folder.path)}
        except OSError as error:
            self._record_omission(
                folder,
                Message("unreadable files"),
                Message("can't be read: {reason}.", reason=error.strerror),
            )
            return []
        if folder.path != self.start and ignore.is_dependency_folder(folder.path, entries):
            return []
        around = folder.bundle
        if any(map(is_skill_md, entries)):
            self._bundles.add(folder.logical_path)
            folder = folder._replace(bundle=folder.path)
        self._enclosing_skill[folder.path] = folder.bundle
        subfolders = []
        for name in sorted(entries):
            if ignore.is_skipped_name(name):
                continue
            place = folder.child(name)
            if is_skill_md(name):
                place = place._replace(bundle=around)
            if is_symlink_entry(entries[name]):
                self._links.append(place)
            elif entries[name].is_dir():
                subfolders.append(place)
            elif entries[name].is_file():
                self._read_file(place)
        return subfolders

    def _follow_symlink(self, link: _Entry) -> None:
        target = os.path.realpath(link.path)
        if not os.path.exists(link.path):
            message = Message(
                "is a broken symlink to {target}. Fix it in the source.",
                target=read_symlink(link.path),
            )
            self._record_omission(link, Message("broken symlinks"), message)
        elif not is_inside(target, self.top) or ".git" in relative_posix_path(
            target, self.top
        ).split("/"):
            self._reject_outside_symlink(link)
        elif os.path.isfile(target):
            if is_skill_md(link.path):
                self._read_file(link)
            elif not link.bundle and not is_inside(target, self.start):
                self._read_file(link._replace(path=target))
        elif os.path.isdir(target) and not link.bundle and not points_to_ancestor(link.path):
            self._follow_folder_symlink(link._replace(path=target))

    def _follow_folder_symlink(self, folder: _Entry) -> None:
        """Walk a symlinked folder. One that was already walked only gains a second path."""
        if folder.path not in self._enclosing_skill:
            self._walk_folders(folder)
        elif self._enclosing_skill[folder.path] == folder.path:
            main = read.find_skill_md(folder.path)
            if main and os.path.isfile(main) and not is_symlink(main):
                self._read_file(folder.child(os.path.basename(main)))

    def _reject_outside_symlink(self, link: _Entry) -> None:
        if is_skill_md(link.path):
            # Don't read the target. Name it after its folder, so that installing it fails with a
            # reason.
            self._add_candidate(
                link, Header(os.path.basename(os.path.dirname(link.path)), "", {}, None, "")
            )
        elif not link.bundle and os.path.isdir(link.path):
            message = Message(
                "is a symlink out of the source. Add {target} separately.",
                target=read_symlink(link.path),
            )
            self._record_omission(link, Message("symlinks out of the source"), message)

    def _read_file(self, file: _Entry) -> None:
        if self._wanted and not self._wanted(file.path):
            return
        if (file.bundle or is_skill_md(file.path)) and _is_lfs_pointer(file.path):
            message = Message(
                "is only a Git LFS pointer. Clone the source, run `git lfs pull`, and add "
                "the clone."
            )
            self._record_omission(file, Message("Git LFS pointers"), message)
            return
        reading = read.read_skill_file(file.path, self._max_size)
        if reading.header:
            self._add_candidate(file, reading.header)
        elif reading.problems and not self._find_exclusion(file, name=""):
            problem = reading.problems[0]
            message = Message(
                "is skipped. {cause} {remedy}", cause=problem.cause, remedy=problem.remedy
            )
            self._record_omission(file, Message("oversized or unreadable files"), message)

    def _add_candidate(self, file: _Entry, header: Header) -> None:
        role = self._classify_role(file, header)
        candidate = Candidate(header.name, header.description, file.path, role, header.disabled)
        key = normalize_name(candidate.name)
        rank = (
            key,
            candidate.role,
            not candidate.is_folder,
            not self._manifests.is_in_plugin(file.logical_path),
            is_symlink(file.path),
            location_rules.originality_sort_key(file.logical_path, self.start),
            normalize_name(os.path.basename(candidate.install_path)) != key,
            file.logical_path,
        )
        self._ranked.append((rank, candidate))

    def _classify_role(self, file: _Entry, header: Header) -> Role:
        if file.path == self.start:
            return Role.ORDINARY
        is_main = is_skill_md(file.path)
        is_declared = is_main and self._manifests.lists_skill(file.logical_path)
        is_published = is_declared or (is_main and self._manifests.is_in_plugin(file.logical_path))
        exclusion = None if is_published else self._find_exclusion(file, header.name)
        if exclusion == location_rules.AGENT_FILE or location_rules.has_subagent_keys(
            file.path, header.values
        ):
            return Role.AGENT_FILE
        if exclusion:
            return Role.BUNDLED
        if header.internal and not self._is_named_folder(os.path.dirname(file.path)):
            return Role.INTERNAL
        if is_declared:
            return Role.DECLARED
        is_locked = normalize_name(header.name) in self._manifests.third_party
        if is_locked and location_rules.is_in_hidden_folder(file.path, self.start):
            return Role.THIRD_PARTY
        if not is_main and is_markdown(file.path):
            return Role.PLAIN_MARKDOWN
        if not is_published and location_rules.is_test_or_example(
            file.logical_path, header.name, self.start
        ):
            return Role.SAMPLE
        if is_main and self._manifests.omits_skill(file.logical_path):
            return Role.UNLISTED
        return Role.ORDINARY

    def _is_named_folder(self, folder: str) -> bool:
        """Return whether the user named this exact folder, and not a whole repository."""
        return folder == self.start and not os.path.exists(os.path.join(folder, ".git"))

    def _find_exclusion(self, file: _Entry, name: str) -> location_rules.Exclusion | None:
        return location_rules.find_exclusion(
            file.logical_path, name, self.start, self._bundles.__contains__
        )

    def _record_remote_content(self) -> None:
        for folder, url in self._manifests.list_submodules():
            is_walked = folder in self._enclosing_skill
            if is_walked and not os.listdir(folder):
                way = Message("To get its skills, run `sks add {url}`", url=shlex.quote(url))
                if url.startswith("."):
                    way = Message("It is at {url}, relative to the source's URL", url=url)
                message = Message("is a submodule, which is not fetched. {way}.", way=way)
                self.omissions.append(
                    Omission(folder, Message("submodules"), message, self._enclosing_skill[folder])
                )
        for name, url in self._manifests.remote_plugins.items():
            message = Message(
                "lists the plugin {name}, which is in another repository. To get it, run "
                "`sks add {url}`.",
                name=name,
                url=shlex.quote(url),
            )
            self.omissions.append(
                Omission(self.start, Message("plugins in other repositories"), message)
            )
        for path in self._manifests.unreadable:
            self.omissions.append(
                Omission(
                    path, Message("unreadable files"), Message("can't be read, so it is ignored.")
                )
            )

    def _record_omission(self, entry: _Entry, kind: Message, message: Message) -> None:
        self.omissions.append(Omission(entry.path, kind, message, entry.bundle))


def _is_lfs_pointer(path: str) -> bool:
    try:
        if os.path.getsize(path) > _MAX_POINTER_BYTES:
            return False
        with open(path, "rb") as file:
            return file.read(len(_LFS_POINTER)) == _LFS_POINTER
    except OSError:
        return False
