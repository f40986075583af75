"""Works out which version of its source an installed skill is, since `npx skills` records none.

A difference counts as the source's only if a hash proves it. Any other is a local edit.
"""

import os
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.base.paths import leads_into
from sks.operations.install import fetch, lock_trust
from sks.operations.install.fetch import Checkout
from sks.operations.install.ignored import Ignored
from sks.operations.install.importing import npx_hash, npx_lock
from sks.operations.install.importing.npx_lock import NpxEntry
from sks.operations.install.installer import Installer
from sks.operations.install.placement import Placement
from sks.skills.source.offer import Offer
from sks.storage import lockfile
from sks.storage.lockfile import Hashes, LockEntry

MOST_VERSIONS = 100
_UNKNOWN = "Its version was not found, so all that differs from the newest counts as your edit."
_OUTDATED = "Its source no longer has this version. `sks update` brings the newest."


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


class Origin(NamedTuple):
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
        offers = installer.offers(checkout.folder)
        self._ignored = Ignored(checkout, offers)
        in_folders = [offer for offer in offers if offer.is_folder]
        self._by_path = {offer.path: offer for offer in in_folders}
        self._by_name = first_by(in_folders, lambda offer: npx_lock.folder_name(offer.name))
        self._history = fetch.History(checkout)

    def origin_of(self, wanted: Wanted) -> Origin:
        """Return the version that matches the skill or, failing that, the safest stand-in."""
        main = self._path_in_source(wanted)
        newest = self._by_path.get(main) or self._by_name.get(wanted.name)
        if newest and self._matches(wanted, self._checkout, newest.path):
            return self._origin(wanted, self._checkout, newest)
        if earlier := self._earlier_origin(wanted, main):
            return earlier
        if newest is None:
            raise self._gone()
        origin = self._origin(wanted, self._checkout, newest)
        if npx_hash.hash_of(wanted.folder) == wanted.theirs.hash:
            return _as_it_stands(wanted, origin.entry)
        return origin._replace(doubt=_UNKNOWN)

    def _path_in_source(self, wanted: Wanted) -> str:
        """Return the path that the skill's main file had in the source."""
        if wanted.theirs.skill_path:
            return os.path.normpath(os.path.join(self._checkout.folder, wanted.theirs.skill_path))
        if wanted.name in self._by_name:
            return self._by_name[wanted.name].path
        raise self._gone()

    def _gone(self) -> SksError:
        return SksError(f"{self._checkout.source.public} no longer has it.", "skill_not_found")

    def _earlier_origin(self, wanted: Wanted, main: str) -> Origin | None:
        """Return the newest of the earlier commits that matches the skill."""
        if self._checkout.commit is None:
            return None
        try:
            for checkout in self._history.versions(os.path.dirname(main), MOST_VERSIONS):
                if self._matches(wanted, checkout, main):
                    for offer in self._installer.offers(main):
                        return self._origin(wanted, checkout, offer)
        finally:
            self._history.return_to_newest()
        return None

    def _matches(self, wanted: Wanted, checkout: Checkout, main: str) -> bool:
        """Tell whether the checkout has the skill as it was installed, or as it is now."""
        folder = os.path.dirname(main)
        if not leads_into(main, checkout.folder) or not os.path.isfile(main):
            return False
        if _is_plain_copy(wanted, folder) or wanted.theirs.hash == npx_hash.hash_of(folder):
            return True
        commit = checkout.commit
        return commit is not None and wanted.theirs.hash == self._history.tree_id(commit, folder)

    def _origin(self, wanted: Wanted, checkout: Checkout, offer: Offer) -> Origin:
        shelf = self._installer.shelf
        offer = lock_trust.narrowed(shelf, checkout.source, self._ignored.applied_to(offer))
        blank = LockEntry(source="", path="", hash="", files={}, stands_in=wanted.stands_in)
        entry = Placement(shelf, wanted.name, blank, checkout, offer).entry
        if _is_plain_copy(wanted, offer.unit):
            return Origin(entry, [])
        differences = lockfile.differences(entry.files, wanted.hashes)
        edits = [
            way
            for way, difference in differences.items()
            if (os.path.basename(way), difference) != (npx_hash.NOT_COPIED, "removed")
        ]
        return Origin(entry, edits)


def _is_plain_copy(wanted: Wanted, original: str) -> bool:
    """Tell whether the skill is just what `npx skills` would copy from this folder."""
    return wanted.hashes == npx_hash.copy_of(original)


def _as_it_stands(wanted: Wanted, newest: LockEntry) -> Origin:
    """Return the origin of a skill that has its recorded hash, in a version that the source lost.

    That hash passes over some files, such as links, so those count as edits.
    """
    files = lockfile.hashes_of(npx_hash.hashed_files(wanted.folder), wanted.folder)
    content_hash = lockfile.content_hash(files)
    changes = {"commit": None, "executable": None, "files": files, "hash": content_hash}
    edits = list(lockfile.differences(files, wanted.hashes))
    return Origin(newest.model_copy(update=changes), edits, doubt=_OUTDATED)
