"""Identifies which commit an installed skill came from, since `npx skills` records none.

A difference is attributed to the source only if a hash proves it. Otherwise it is a local edit.
"""

import os
from typing import NamedTuple

from sks.base import hashing
from sks.base.errors import SksError
from sks.base.hashing import FileHashes
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import resolves_inside
from sks.install import lock_trust
from sks.install.gitignored_files import IgnoreFilter
from sks.install.installer import Installer
from sks.install.npx import lock_files
from sks.install.npx.hashing import (
    NOT_COPIED,
    compute_npx_hash,
    hash_files_that_npx_copies,
    list_hashed_files,
)
from sks.install.npx.lock_files import NpxEntry
from sks.install.placement import Placement
from sks.install.source import fetch
from sks.install.source.fetch import Checkout
from sks.install.source.selecting import Candidate
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.lockfile import LockEntry

MAX_COMMITS_SEARCHED = 100
_UNKNOWN = (
    "Its version could not be identified, so every difference from the newest counts as your edit."
)
_OUTDATED = "Its source no longer has this version. To get the newest, run `sks update`."


class NpxSkill(NamedTuple):
    """A skill that `npx skills` installed."""

    npx_entry: NpxEntry
    folder: str
    parent_folder: str
    hashes: FileHashes
    """The hashes of the files in its folder."""

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)


class IdentifiedVersion(NamedTuple):
    """The version that a skill was installed from, and its local edits."""

    entry: LockEntry
    edits: list[str]
    warning: str | None = None
    """Set if the exact version was not found."""


class VersionFinder:
    def __init__(self, installer: Installer, checkout: Checkout) -> None:
        self._installer = installer
        self._checkout = checkout
        candidates = installer.find_candidates(checkout.folder)
        self._ignored = IgnoreFilter(checkout, candidates)
        in_folders = [candidate for candidate in candidates if candidate.is_folder]
        self._by_path = {candidate.path: candidate for candidate in in_folders}
        self._by_name = first_by_key(
            in_folders, lambda candidate: lock_files.to_folder_name(candidate.name)
        )
        self._history = fetch.History(checkout)

    def identify(self, skill: NpxSkill) -> IdentifiedVersion:
        """Return the matching version or, failing that, the safest substitute."""
        main = self._find_path_in_source(skill)
        newest = self._by_path.get(main) or self._by_name.get(skill.name)
        if newest and self._checkout_matches_installed(skill, self._checkout, newest.path):
            return self._describe_version(skill, self._checkout, newest)
        if earlier := self._find_matching_earlier_commit(skill, main):
            return earlier
        if newest is None:
            raise self._not_in_source_error()
        version = self._describe_version(skill, self._checkout, newest)
        if compute_npx_hash(skill.folder) == skill.npx_entry.hash:
            return _build_version_from_disk(skill, version.entry)
        return version._replace(warning=_UNKNOWN)

    def _find_path_in_source(self, skill: NpxSkill) -> str:
        """Return the path that the skill's main file had in the source."""
        if skill.npx_entry.skill_path:
            return os.path.normpath(os.path.join(self._checkout.folder, skill.npx_entry.skill_path))
        if skill.name in self._by_name:
            return self._by_name[skill.name].path
        raise self._not_in_source_error()

    def _not_in_source_error(self) -> SksError:
        return SksError(
            Message(
                "{location} no longer has this skill.", location=self._checkout.source.safe_location
            ),
            "skill_not_found",
        )

    def _find_matching_earlier_commit(self, skill: NpxSkill, main: str) -> IdentifiedVersion | None:
        """Search earlier commits, newest first, for one that matches the skill."""
        if self._checkout.commit is None:
            return None
        try:
            for checkout in self._history.versions(os.path.dirname(main), MAX_COMMITS_SEARCHED):
                if self._checkout_matches_installed(skill, checkout, main):
                    for candidate in self._installer.find_candidates(main):
                        return self._describe_version(skill, checkout, candidate)
        finally:
            self._history.check_out_newest()
        return None

    def _checkout_matches_installed(self, skill: NpxSkill, checkout: Checkout, main: str) -> bool:
        """Return whether the checkout has the skill as it was installed, or as it is now."""
        folder = os.path.dirname(main)
        if not resolves_inside(main, checkout.folder) or not os.path.isfile(main):
            return False
        if _is_unedited_copy(skill, folder) or skill.npx_entry.hash == compute_npx_hash(folder):
            return True
        commit = checkout.commit
        return commit is not None and skill.npx_entry.hash == self._history.get_tree_hash(
            commit, folder
        )

    def _describe_version(
        self, skill: NpxSkill, checkout: Checkout, candidate: Candidate
    ) -> IdentifiedVersion:
        store = self._installer.store
        candidate = lock_trust.exclude_untracked_files(
            store, checkout.source, self._ignored.apply(candidate)
        )
        blank = LockEntry(source="", path="", hash="", files={}, stands_in=skill.parent_folder)
        entry = Placement(store, skill.name, blank, checkout, candidate).entry
        if _is_unedited_copy(skill, candidate.install_path):
            return IdentifiedVersion(entry, [])
        present = InstalledFiles(skill.folder, entry.files).hashes
        differences = hashing.diff_hashes(entry.files, present)
        edits = [
            relative
            for relative, difference in differences.items()
            if (os.path.basename(relative), difference) != (NOT_COPIED, "removed")
        ]
        return IdentifiedVersion(entry, edits)


def _is_unedited_copy(skill: NpxSkill, original: str) -> bool:
    """Return whether the skill is exactly what `npx skills` would copy from this folder."""
    return skill.hashes == hash_files_that_npx_copies(original)


def _build_version_from_disk(skill: NpxSkill, newest: LockEntry) -> IdentifiedVersion:
    """Use the files on disk, for an unedited skill whose commit the source no longer has."""
    files = hashing.hash_files(list_hashed_files(skill.folder), skill.folder)
    content_hash = hashing.combine_hashes(files)
    changes = {"commit": None, "executable": None, "files": files, "hash": content_hash}
    return IdentifiedVersion(newest.model_copy(update=changes), [], warning=_OUTDATED)
