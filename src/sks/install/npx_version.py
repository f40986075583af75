"""Works out which version of its source an installed skill is, since `npx skills` records none.

A difference counts as the source's only if a hash proves it. Any other is a local edit.
"""

import os
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.iterables import first_by
from sks.base.paths import leads_into, relative
from sks.base.walk import walk
from sks.install import fetch, lock_trust, npx_lock
from sks.install.fetch import Checkout
from sks.install.installer import Installer
from sks.install.npx_lock import NpxEntry
from sks.install.placement import Placement
from sks.install.skill_files import MAX_BYTES, Ignored
from sks.skills.source.choosing import Candidate
from sks.storage import lockfile
from sks.storage.installed_files import InstalledFiles
from sks.storage.lockfile import Hashes, LockEntry

MOST_VERSIONS = 100
_UNKNOWN = "Its version was not found, so all that differs from the newest counts as your edit."
_OUTDATED = "Its source no longer has this version. `sks update` brings the newest."

_NOT_COPIED = "metadata.json"
"""The name of the files that it hashes, but leaves out of a copy."""
_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {letter: rank for rank, letter in enumerate(_ORDER)}


class Wanted(NamedTuple):
    """An installed skill whose version is to be found."""

    theirs: NpxEntry
    folder: str
    stands_in: str
    hashes: Hashes
    """Those of the files that its folder holds."""

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)


class Version(NamedTuple):
    """The version that a skill was installed from, and how the skill differs from it."""

    entry: LockEntry
    edits: list[str]
    doubt: str | None = None
    """What it means for the user that the version was not found, if it was not."""


class Finder:
    """Finds the versions of skills in one source."""

    def __init__(self, installer: Installer, checkout: Checkout) -> None:
        self._installer = installer
        self._checkout = checkout
        candidates = installer.candidates(checkout.folder)
        self._ignored = Ignored(checkout, candidates)
        in_folders = [candidate for candidate in candidates if candidate.is_folder]
        self._by_path = {candidate.path: candidate for candidate in in_folders}
        self._by_name = first_by(in_folders, lambda candidate: npx_lock.folder_name(candidate.name))
        self._history = fetch.History(checkout)

    def version_of(self, wanted: Wanted) -> Version:
        """Return the version that matches the skill or, failing that, the safest stand-in."""
        main = self._path_in_source(wanted)
        newest = self._by_path.get(main) or self._by_name.get(wanted.name)
        if newest and self._matches(wanted, self._checkout, newest.path):
            return self._as_in(wanted, self._checkout, newest)
        if earlier := self._earlier_version(wanted, main):
            return earlier
        if newest is None:
            raise self._gone()
        version = self._as_in(wanted, self._checkout, newest)
        if npx_hash(wanted.folder) == wanted.theirs.hash:
            return _as_it_stands(wanted, version.entry)
        return version._replace(doubt=_UNKNOWN)

    def _path_in_source(self, wanted: Wanted) -> str:
        """Return the path that the skill's main file had in the source."""
        if wanted.theirs.skill_path:
            return os.path.normpath(os.path.join(self._checkout.folder, wanted.theirs.skill_path))
        if wanted.name in self._by_name:
            return self._by_name[wanted.name].path
        raise self._gone()

    def _gone(self) -> SksError:
        return SksError(f"{self._checkout.source.public} no longer has it.", "skill_not_found")

    def _earlier_version(self, wanted: Wanted, main: str) -> Version | None:
        """Return the newest of the earlier commits that matches the skill."""
        if self._checkout.commit is None:
            return None
        try:
            for checkout in self._history.versions(os.path.dirname(main), MOST_VERSIONS):
                if self._matches(wanted, checkout, main):
                    for candidate in self._installer.candidates(main):
                        return self._as_in(wanted, checkout, candidate)
        finally:
            self._history.return_to_newest()
        return None

    def _matches(self, wanted: Wanted, checkout: Checkout, main: str) -> bool:
        """Tell whether the checkout has the skill as it was installed, or as it is now."""
        folder = os.path.dirname(main)
        if not leads_into(main, checkout.folder) or not os.path.isfile(main):
            return False
        if _is_plain_copy(wanted, folder) or wanted.theirs.hash == npx_hash(folder):
            return True
        commit = checkout.commit
        return commit is not None and wanted.theirs.hash == self._history.tree_id(commit, folder)

    def _as_in(self, wanted: Wanted, checkout: Checkout, candidate: Candidate) -> Version:
        store = self._installer.store
        candidate = lock_trust.narrowed(store, checkout.source, self._ignored.applied_to(candidate))
        blank = LockEntry(source="", path="", hash="", files={}, stands_in=wanted.stands_in)
        entry = Placement(store, wanted.name, blank, checkout, candidate).entry
        if _is_plain_copy(wanted, candidate.unit):
            return Version(entry, [])
        present = InstalledFiles(wanted.folder, entry.files).hashes
        differences = lockfile.differences(entry.files, present)
        edits = [
            way
            for way, difference in differences.items()
            if (os.path.basename(way), difference) != (_NOT_COPIED, "removed")
        ]
        return Version(entry, edits)


def _is_plain_copy(wanted: Wanted, original: str) -> bool:
    """Tell whether the skill is just what `npx skills` would copy from this folder."""
    return wanted.hashes == _npx_copy_of(original)


def _as_it_stands(wanted: Wanted, newest: LockEntry) -> Version:
    """Return the version of a skill that has its recorded hash, which the source has lost."""
    files = lockfile.hashes_of(_hashed_files(wanted.folder), wanted.folder)
    content_hash = lockfile.content_hash(files)
    changes = {"commit": None, "executable": None, "files": files, "hash": content_hash}
    return Version(newest.model_copy(update=changes), [], doubt=_OUTDATED)


# Works out what `npx skills` would make of a skill's folder: its hash, and its copy.


def npx_hash(folder: str) -> str:
    """Return the hash that `npx skills` records for a folder.

    Its order of files is followed for ASCII names. Others may give another hash, which only means
    that a match is missed.
    """
    digest = sha256()
    ways = [relative(path, folder) for path in _hashed_files(folder)]
    for way in sorted(ways, key=_locale_order):
        digest.update(os.fsencode(way))
        digest.update(textfile.read_bytes(os.path.join(folder, way), MAX_BYTES))
    return digest.hexdigest()


def _hashed_files(folder: str) -> list[str]:
    """Return the files that its hash covers."""
    paths = _files(folder, (".git", "node_modules"))
    return [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]


def _npx_copy_of(folder: str) -> Hashes:
    """Return the hashes of the files that it would copy from a folder.

    It copies what a link leads to. Here, a link is followed only if it stays in the folder.
    """
    paths = _files(folder, (".git", "__pycache__", "__pypackages__"))
    copied = [path for path in paths if os.path.basename(path) != _NOT_COPIED]
    real_folder = os.path.realpath(folder)
    links = filter(os.path.islink, copied)
    followed = frozenset(link for link in links if leads_into(link, real_folder))
    return lockfile.hashes_of(copied, folder, followed)


def _files(folder: str, skipped: tuple[str, ...]) -> Iterator[str]:
    def enters(path: str) -> bool:
        return os.path.basename(path) not in skipped and not os.path.islink(path)

    return (path for path in walk(folder, enters) if not os.path.isdir(path))


def _locale_order(way: str) -> tuple[list[int], str]:
    """Sort as JavaScript's `localeCompare` does: by letter, and only then lower case first."""
    ranks = [_RANKS.get(letter, len(_ORDER) + ord(letter)) for letter in way.lower()]
    return ranks, way.swapcase()
