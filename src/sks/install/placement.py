"""Works out one skill's target folder and lock entry, and plans the copy."""

import os
from typing import NamedTuple

from sks.base import files, hashing, textfile
from sks.base.errors import SksError, UsageError
from sks.base.hashing import FileHashes
from sks.base.message import Message, join
from sks.base.paths import (
    is_inside,
    relative_posix_path,
    resolve_parent,
    resolves_inside,
)
from sks.base.platforms import is_symlink, read_symlink
from sks.base.text import join_truncated
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.steps import FileChangedError
from sks.install import portability
from sks.install.copying import Copier, copy_skill, replace_file_content
from sks.install.file_modes import ExecutableBits, find_executables
from sks.install.skill_files import MAX_BYTES, list_files_to_copy, require_safe_files
from sks.install.source.fetch import Checkout
from sks.install.source.selecting import Candidate, slugify
from sks.install.state import lockfile
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.lockfile import LockEntry
from sks.install.state.store import InstalledSkill, Store
from sks.install.state.trashed_skill import TrashedSkill
from sks.install.text_diff import SkillVersion, read_for_diff
from sks.skills import header
from sks.skills.header import edit
from sks.skills.scan.ignore import is_skipped_name

_KEEP_BOTH = Message("To keep both, pass --as NAME.")


class KeptEdits(NamedTuple):
    """The result of merging local edits into a new version."""

    present: FileHashes
    """The installed files that it was computed from."""
    untouched: list[str]
    """The files that stay as the user has them, even if that is deleted."""
    merged: dict[str, bytes]


class Placement:
    """The installation of one skill from a source into the folder `name` of a store."""

    def __init__(
        self,
        store: Store,
        name: str,
        old: LockEntry | None,
        checkout: Checkout,
        candidate: Candidate,
        rename: bool = False,
    ) -> None:
        """`old` is the existing lock entry with this name, if any.

        With `rename`, or if `old` was renamed, the name in the header is changed too.
        """
        rename = rename or bool(old and old.original_name)
        if is_symlink(candidate.path) and (
            rename or not _is_locked_as_symlink(old, candidate.path)
        ):
            # sks writes tags and names into the main file, so it must be a copy and not a symlink.
            candidate = candidate._replace(linked=candidate.linked | {candidate.path})
        candidate = candidate._replace(
            ignored=candidate.ignored - _find_broken_symlinks_in_lock(old, candidate)
        )
        candidate = portability.resolve_copied_symlinks(checkout.tree, candidate)
        self.store = store
        self.name = name
        self.old = old
        self.candidate = candidate
        self.target = store.installed_folder(name, old)
        self.source = checkout.source
        self._require_no_overlap()
        require_safe_files(candidate)
        portability.require_intact(checkout.tree, candidate)
        on_disk = hashing.hash_files(
            list_files_to_copy(candidate), os.path.dirname(candidate.path), candidate.linked
        )
        hashes, self.copied_symlinks = portability.hash_copies_as_symlinks(
            checkout.tree, candidate, on_disk
        )
        self.entry = _make_lock_entry(store, checkout, candidate, hashes)
        self.main_data = textfile.read_bytes(candidate.path, MAX_BYTES)
        if rename:
            self._write_new_name_to_header()
        self.source_main_data = self.main_data
        """The main file without the user's tags and disabled flag, which `main_data` has."""
        self.kept_edits: KeptEdits | None = None
        self.modes = ExecutableBits.for_entry(self.target, self.entry, old)
        self.differences: dict[str, hashing.Difference] = {}
        if old:
            self.differences = hashing.diff_hashes(old.files, self.entry.files)
            self._keep_user_settings_from(old)

    def installed_files(self) -> InstalledFiles:
        old_versions = [self.old.files, self.old.expected_hashes] if self.old else []
        return InstalledFiles(self.target, self.entry.expected_hashes, *old_versions)

    def get_new_version(self) -> SkillVersion:
        """Return the files as they would be installed."""

        def read(name: str) -> bytes | None:
            if name == self.entry.main_file_name:
                return self.main_data
            path = os.path.join(os.path.dirname(self.candidate.path), *name.split("/"))
            return read_for_diff(os.path.realpath(path) if path in self.candidate.linked else path)

        return SkillVersion(self.entry.expected_hashes, read, self.entry.main_file_name)

    def get_present_version(self) -> SkillVersion:
        """Return the files as they are now, without those that the user added."""
        return SkillVersion(
            self.installed_files().hashes,
            lambda name: read_for_diff(os.path.join(self.target, name)),
            self.entry.main_file_name,
        )

    def needs_files(self, exactly: bool) -> bool:
        """Return whether the skill's files must be written.

        Local edits are kept while the source is unchanged, unless `exactly`. The lock file can be
        ahead of the files after `git pull` or a kill, so the receipt is checked too.
        """
        if not self._was_installed():
            return True
        present = self.installed_files()
        if present.hashes == self.entry.expected_hashes:
            return False
        installed_version = present.receipt.source_hash if present.receipt else None
        is_behind_lock = installed_version not in (None, self.entry.hash)
        return exactly or bool(self.differences) or is_behind_lock or present.matches_receipt

    def require_replaceable(self, present: InstalledFiles, force: bool) -> list[str]:
        """Raise if the folder must not be replaced. Otherwise return its edited files."""
        if not os.path.lexists(self.target):
            return []
        if not self._was_installed():
            message = Message(
                "{target} exists, and sks did not install it. {advice}",
                target=self.target,
                advice=_KEEP_BOTH,
            )
            raise SksError(message, "skill_exists")
        edited = present.edited + present.find_files_blocking(self.entry.files)
        if edited and not force:
            message = Message(
                "{name} has local edits: {edited}. To keep them, run `sks update {name} --merge`. "
                "To replace it and keep your version in the trash, pass --force.",
                name=self.name,
                edited=join_truncated(edited),
            )
            raise SksError(message, "local_edits")
        return edited

    def plan_files(self, plan: Plan, force: bool) -> None:
        """Plan replacing the skill's folder. Files that the user added are carried over."""
        # Take the stamp first, so that any later change stops the job.
        stamp = files.hash_tree_metadata(self.target)
        exists = stamp is not None
        present = self.installed_files()
        kept = self.kept_edits or KeptEdits(present.hashes, [], {})
        if kept.present != present.hashes:
            raise FileChangedError(self.target)
        edited = self.require_replaceable(present, force or self.kept_edits is not None)
        added = set(present.added).difference(edited)
        old_hashes = hashing.hash_folder(self.target)
        # Back up the old version if it has edits, or if no commit could bring it back.
        if self.old and exists and (edited or not self.old.commit):
            name = self.name if self.entry.original_name else self.candidate.name
            record = TrashedSkill(name=name, paths=[self.target])
            record.record_install(InstalledSkill(self.store, self.name, self.old))
            trash.copy_to_trash(plan, record)

        def build(staged: str) -> None:
            copy_skill(self.candidate, self.main_data, staged, self.target, self.source.is_local)
            for name, data in kept.merged.items():
                replace_file_content(os.path.join(staged, name), data)
            self.modes.copy_modes_to(staged, self.entry.files)
            for name in kept.untouched:
                files.remove_if_exists(os.path.join(staged, name))
            copier = Copier(self.target, staged, self.target, is_from_folder=True)
            for path in sorted(added | present.hashes.keys() & kept.untouched):
                copier.copy_unchanged(path)

        new_hashes = {
            name: digest
            for name, digest in self.entry.expected_hashes.items()
            if name not in kept.untouched
        }
        for link in self.copied_symlinks.keys() & new_hashes.keys():
            del new_hashes[link]
            new_hashes |= self.copied_symlinks[link]
        new_hashes |= {
            name: old_hashes[name] for name in old_hashes.keys() & {*added, *kept.untouched}
        }
        new_hashes |= {name: hashing.hash_content(data) for name, data in kept.merged.items()}
        old_hash = hashing.combine_hashes(old_hashes) if exists else None
        plan.replace_folder(self.target, build, old_hash, hashing.combine_hashes(new_hashes), stamp)

    def _write_new_name_to_header(self) -> None:
        """Write the folder's name into the header, and update the entry's hashes."""
        installed_path = os.path.join(self.target, self.entry.main_file_name)
        self.main_data = set_header_name(self.main_data, installed_path, self.name)
        self.entry.original_name = self.candidate.name
        self.entry.files[self.entry.main_file_name] = hashing.hash_content(self.main_data)
        self.entry.hash = hashing.combine_hashes(self.entry.files)

    def _was_installed(self) -> bool:
        """Return whether the target is a real folder with a lock entry."""
        is_folder = os.path.isdir(self.target) and not is_symlink(self.target)
        return self.old is not None and is_folder

    def _require_no_overlap(self) -> None:
        """Raise if the skill would be copied from the store, or into itself."""
        original = os.path.realpath(self.candidate.install_path)
        is_in_store = is_inside(original, os.path.realpath(self.store.folder))
        holds_target = resolves_inside(self.target, original)
        is_in_target = is_inside(original, resolve_parent(self.target))
        if is_in_store or holds_target or is_in_target:
            raise SksError(
                Message(
                    "Can't install {original} in {target}, because the two overlap.",
                    original=original,
                    target=self.target,
                ),
                "overlap",
            )

    def _keep_user_settings_from(self, old: LockEntry) -> None:
        """Keep the agents, tags and disabled flag that the user gave the installed version."""
        self.entry.agents = list(old.agents)
        self.entry.stands_in = old.stands_in
        if self.entry.executable is None:
            self.entry.executable = old.executable
        has_same_modes = old.executable in (None, self.entry.executable)
        is_same = has_same_modes and not self.differences and not self.modes.find_pending_changes()
        if is_same and old.ref == self.entry.ref:
            self.entry.commit = old.commit  # don't change the lock file if the skill is unchanged
        if old.changes:
            self.main_data = old.changes.apply(self.main_data, self.candidate.path)
            changes = old.changes.model_copy(update={"hash": hashing.hash_content(self.main_data)})
            if changes.disabled is False and not self.candidate.disabled:
                # Nothing to override now, and a later flag in the source must apply.
                changes.disabled = None
            self.entry.changes = changes


def _is_locked_as_symlink(entry: LockEntry | None, link: str) -> bool:
    """Release 2.0 recorded a symlinked main file as the symlink itself."""
    return entry is not None and entry.files.get(entry.main_file_name) == _hash_symlink(link)


def _find_broken_symlinks_in_lock(entry: LockEntry | None, candidate: Candidate) -> set[str]:
    """Releases up to 2.3 recorded broken symlinks in the lock file."""
    hashes = entry.files if entry else {}
    links = [path for path in candidate.ignored if is_symlink(path)]
    return {
        link
        for link in links
        if hashes.get(relative_posix_path(link, candidate.install_path)) == _hash_symlink(link)
    }


def _hash_symlink(link: str) -> str:
    return hashing.hash_symlink_target(read_symlink(link))


def _make_lock_entry(
    store: Store, checkout: Checkout, candidate: Candidate, hashes: FileHashes
) -> LockEntry:
    return LockEntry(
        source=checkout.format_source_for_lock(store),
        ref=checkout.source.ref,
        commit=checkout.commit,
        path=relative_posix_path(candidate.path, checkout.folder),
        hash=hashing.combine_hashes(hashes),
        files=hashes,
        executable=find_executables(hashes, os.path.dirname(candidate.path), checkout.tree),
    )


def require_valid_name(name: str) -> None:
    """Raise unless the name is valid both in a header and as a folder name."""
    if name != slugify(name) or not lockfile.is_safe_file_name(name) or is_skipped_name(name):
        raise UsageError(
            Message(
                "{name!r} is not a valid skill name. Pass --as a name like team-pdf.", name=name
            )
        )


def set_header_name(data: bytes, installed_path: str, name: str) -> bytes:
    found, _ = header.parse_header(textfile.decode(data), installed_path)
    if found and found.name == name:
        return data  # a header without a name already takes the folder's
    return edit.set_string(data, installed_path, "name", name)


def require_same_skill(name: str, old: LockEntry, new: LockEntry, has_moved: bool) -> None:
    """Raise if the name is taken by a skill from another source, or another path in it."""
    if not is_same_source(old.source, new.source):
        message = Message(
            "{name} is already installed from {source}. Remove it first.",
            name=name,
            source=old.source,
        )
        raise SksError(join([message, _KEEP_BOTH]), "skill_exists")
    if old.path != new.path and not has_moved:
        message = Message(
            "{name} is already installed from {path} in that source.", name=name, path=old.path
        )
        replace = Message("To replace it, pass --force.")
        raise SksError(join([message, replace, _KEEP_BOTH]), "skill_exists")


def is_same_source(first: str, second: str) -> bool:
    return _normalize_url(first) == _normalize_url(second)


def _normalize_url(location: str) -> str:
    return location.rstrip("/").removesuffix(".git")
