"""Puts one skill from a source in its place, and works out its entry in the lock file."""

import os
import shutil
import stat
from contextlib import suppress
from typing import NamedTuple

from sks.base import files, textfile
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside, leads_into, link_text, real_place, relative
from sks.base.text import some_of
from sks.install.fetch import Checkout
from sks.install.modes import Modes, as_private_as, executable_among
from sks.install.skill_files import MAX_BYTES, files_to_copy, require_safe, stays_link
from sks.skills import header
from sks.skills.header import edit
from sks.skills.scan.ignore import pruned_by_name
from sks.skills.source.choosing import Candidate, slug
from sks.storage import lockfile, trash
from sks.storage.installed_files import InstalledFiles
from sks.storage.lockfile import LockEntry
from sks.storage.plan import Plan
from sks.storage.store import Installed, Store
from sks.storage.trash import Trashed


class Placement:
    """One skill on its way to the folder `name` of a store."""

    def __init__(
        self,
        store: Store,
        name: str,
        old: LockEntry | None,
        checkout: Checkout,
        candidate: Candidate,
        rename: bool = False,
    ) -> None:
        """`old` is the entry that the lock has under this name.

        With `rename`, or if `old` was renamed, the skill's header gets that name too.
        """
        rename = rename or bool(old and old.original_name)
        if os.path.islink(candidate.path) and (rename or not _has_as_link(old, candidate.path)):
            # Tags and names are written into the main file, and must change no other.
            candidate = candidate._replace(linked=candidate.linked | {candidate.path})
        candidate = candidate._replace(ignored=candidate.ignored - _locked_links(old, candidate))
        self.store = store
        self.name = name
        self.old = old
        self.candidate = candidate
        self.target = store.place_of(name, old)
        self.is_from_folder = checkout.source.is_local
        self._require_apart()
        require_safe(candidate)
        self.entry = _entry_for(store, checkout, candidate)
        self.main_data = textfile.read_bytes(candidate.path, MAX_BYTES)
        if rename:
            self._rename()
        self.modes = Modes.of(self.target, self.entry, old)
        self.differences: dict[str, lockfile.Difference] = {}
        if old:
            self.differences = lockfile.differences(old.files, self.entry.files)
            self._inherit_from(old)

    def installed_files(self) -> InstalledFiles:
        old_versions = [self.old.files, self.old.expected] if self.old else []
        return InstalledFiles(self.target, self.entry.expected, *old_versions)

    def needs_files(self, exactly: bool) -> bool:
        """Tell whether the skill's files must be written.

        Local edits stay while the source has nothing new, unless the folder must match `exactly`.
        The lock can be ahead of the files, after a `git pull` or a kill, so the receipt counts too.
        """
        if not self._was_installed():
            return True
        present = self.installed_files()
        if present.hashes == self.entry.expected:
            return False
        installed_version = present.receipt.source_hash if present.receipt else None
        is_behind_lock = installed_version not in (None, self.entry.hash)
        return exactly or bool(self.differences) or is_behind_lock or present.is_as_installed

    def require_replaceable(self, present: InstalledFiles, force: bool) -> list[str]:
        """Raise if the folder must stay as it is, and otherwise return its edited files."""
        if not os.path.lexists(self.target):
            return []
        if not self._was_installed():
            message = f"{self.target} exists, and sks did not install it."
            raise SksError(f"{message} You can pass --as NAME to keep both.", "skill_exists")
        edited = present.edited + present.conflicts_with(self.entry.files)
        if edited and not force:
            message = (
                f"{self.name} has local edits: {some_of(edited)}. "
                "--force replaces it, and keeps yours in the trash."
            )
            raise SksError(message, "local_edits")
        return edited

    def put(self, plan: Plan, force: bool) -> None:
        """Have the skill's folder replaced as a whole. Files that the user added come along."""
        stamp = files.stamp_of(self.target)  # first, so that any later change stops the job
        exists = stamp is not None
        present = self.installed_files()
        edited = self.require_replaceable(present, force)
        added = set(present.added).difference(edited)
        old_hashes = lockfile.hashes_in(self.target)
        # A repository keeps its old versions; a folder does not.
        if self.old and exists and (edited or not self.old.commit):
            name = self.name if self.entry.original_name else self.candidate.name
            record = Trashed(name=name, paths=[self.target])
            record.note_installed(Installed(self.store, self.name, self.old))
            trash.keep_copy(plan, record)

        def build(staged: str) -> None:
            _copy_skill(self.candidate, self.main_data, staged, self.target, self.is_from_folder)
            self.modes.carry_to(staged, self.entry.files)
            copier = _Copier(self.target, staged, self.target, is_from_folder=True)
            for path in sorted(added):
                copier.carry_over(path)

        new_hashes = {name: old_hashes[name] for name in added.intersection(old_hashes)}
        new_hashes |= self.entry.expected
        old_hash = lockfile.content_hash(old_hashes) if exists else None
        plan.put_folder(self.target, build, old_hash, lockfile.content_hash(new_hashes), stamp)

    def _rename(self) -> None:
        """Put the folder's name into the header. The entry's hashes are of the result."""
        installed_path = os.path.join(self.target, self.entry.main)
        self.main_data = _renamed(self.main_data, installed_path, self.name)
        self.entry.original_name = self.candidate.name
        self.entry.files[self.entry.main] = lockfile.hash_of(self.main_data)
        self.entry.hash = lockfile.content_hash(self.entry.files)

    def _was_installed(self) -> bool:
        """Tell whether the target is a real folder that the lock has an entry for."""
        is_folder = os.path.isdir(self.target) and not os.path.islink(self.target)
        return self.old is not None and is_folder

    def _require_apart(self) -> None:
        """Raise if the skill would be copied from the store, or into itself."""
        original = os.path.realpath(self.candidate.unit)
        is_in_store = is_inside(original, os.path.realpath(self.store.folder))
        holds_target = leads_into(self.target, original)
        is_in_target = is_inside(original, real_place(self.target))
        if is_in_store or holds_target or is_in_target:
            raise SksError(f"{original} overlaps {self.target}, so it can't go there.", "overlap")

    def _inherit_from(self, old: LockEntry) -> None:
        """Keep the agents, tags and disabled flag that the user gave the installed version."""
        self.entry.agents = list(old.agents)
        self.entry.stands_in = old.stands_in
        if self.entry.executable is None:
            self.entry.executable = old.executable
        has_same_modes = old.executable in (None, self.entry.executable)
        is_same = has_same_modes and not self.differences and not self.modes.pending()
        if is_same and old.ref == self.entry.ref:
            self.entry.commit = old.commit  # the lock stays still while the skill does
        if old.changes:
            self.main_data = old.changes.applied_to(self.main_data, self.candidate.path)
            changes = old.changes.model_copy(update={"hash": lockfile.hash_of(self.main_data)})
            if changes.disabled is False and not self.candidate.disabled:
                changes.disabled = None  # there is no flag to override, and a later one must hold
            self.entry.changes = changes


def _has_as_link(entry: LockEntry | None, link: str) -> bool:
    """Tell whether the lock has the main file as this very link, as version 2.0 recorded it."""
    return entry is not None and entry.files.get(entry.main) == _hash_of(link)


def _locked_links(entry: LockEntry | None, candidate: Candidate) -> set[str]:
    """Return the dead links that the lock has, as versions up to 2.3 recorded them."""
    hashes = entry.files if entry else {}
    links = [path for path in candidate.ignored if os.path.islink(path)]
    return {link for link in links if hashes.get(relative(link, candidate.unit)) == _hash_of(link)}


def _hash_of(link: str) -> str:
    return lockfile.hash_of(os.fsencode(link_text(link)))


def _entry_for(store: Store, checkout: Checkout, candidate: Candidate) -> LockEntry:
    hashes = lockfile.hashes_of(
        files_to_copy(candidate), os.path.dirname(candidate.path), candidate.linked
    )
    return LockEntry(
        source=checkout.as_locked_in(store),
        ref=checkout.source.ref,
        commit=checkout.commit,
        path=relative(candidate.path, checkout.folder),
        hash=lockfile.content_hash(hashes),
        files=hashes,
        executable=executable_among(hashes, os.path.dirname(candidate.path)),
    )


# Gives an installed skill another name than its source does, and refuses a name that is taken.


def require_usable_name(name: str) -> None:
    """Raise unless the name can stand, as it is, in a header and as a folder's name."""
    if name != slug(name) or not lockfile.is_plain_name(name) or pruned_by_name(name):
        raise UsageError(f"{name!r} can't name a skill. Give --as a name like team-pdf.")


def _renamed(data: bytes, installed_path: str, name: str) -> bytes:
    """Return the bytes of a main file with this name in its header, where agents read it."""
    found, _ = header.read(textfile.decode(data), installed_path)
    if found and found.name == name:
        return data  # as when the folder names a skill whose header doesn't
    return edit.set_text(data, installed_path, "name", name)


def require_same_skill(name: str, old: LockEntry, new: LockEntry, has_moved: bool) -> None:
    """Raise if the name belongs to a skill from another source, or from another place in it."""
    if _bare(old.source) != _bare(new.source):
        message = f"{name} came from {old.source}. Remove it first, or pass --as NAME to keep both."
        raise SksError(message, "skill_exists")
    if old.path != new.path and not has_moved:
        advice = "Pass --force to replace it, or pass --as NAME to keep both."
        raise SksError(f"{name} came from {old.path} in that source. {advice}", "skill_exists")


def _bare(location: str) -> str:
    """Return a source's location without the endings that make no difference."""
    return location.rstrip("/").removesuffix(".git")


# Copies a skill to a hidden folder beside its place, ready to be swapped in.


def _copy_skill(
    candidate: Candidate, main_data: bytes, staged: str, target: str, is_from_folder: bool
) -> None:
    """Copy the skill to the `staged` folder, with `main_data` in its main file.

    Each file and folder is made with its final mode, so that none is ever open to more people.
    """
    original, main_name = os.path.split(candidate.path)
    copier = _Copier(original, staged, target, is_from_folder)
    for path in files_to_copy(candidate):
        copier.copy(os.path.relpath(path, original), as_link=stays_link(candidate, path))
    staged_main = os.path.join(staged, main_name)
    require_safe(candidate._replace(path=staged_main, linked=frozenset()))
    _set_bytes(os.path.realpath(staged_main), main_data)


class _Copier(NamedTuple):
    """Copies from the `original` folder to the `staged` one. Its methods take relative paths."""

    original: str
    staged: str
    installed: str
    is_from_folder: bool

    def copy(self, path: str, as_link: bool) -> None:
        self._make_folder(os.path.dirname(path))
        original = os.path.join(self.original, path)
        copy = os.path.join(self.staged, path)
        if as_link:
            os.symlink(link_text(original), copy)
            return
        mode = self._mode(path) & 0o755
        with open(original, "rb") as reader, files.create(copy, mode) as writer:
            shutil.copyfileobj(reader, writer)

    def carry_over(self, path: str) -> None:
        """Put a user's file, symlink or whole folder into the copy, exactly as it is."""
        self._make_folder(os.path.dirname(path))
        original, copy = os.path.join(self.original, path), os.path.join(self.staged, path)
        if os.path.islink(original):
            os.symlink(os.readlink(original), copy)
        elif os.path.isdir(original):
            shutil.copytree(
                original, copy, symlinks=True, copy_function=_hard_link, dirs_exist_ok=True
            )
        else:
            _hard_link(original, copy)

    def _make_folder(self, path: str) -> None:
        """Make a folder of the copy, and those above it. Their owner can always write to them."""
        folder = os.path.join(self.staged, path)
        if not os.path.isdir(folder):
            if path:
                self._make_folder(os.path.dirname(path))
            os.mkdir(folder, self._mode(path) | 0o700)

    def _mode(self, path: str) -> int:
        """Return the original's mode, less all rights of those who can't read the installed one."""
        original = os.path.join(self.original, path)
        mode = os.stat(original).st_mode & 0o777
        if not self.is_from_folder and os.path.isdir(original):
            mode = 0o777  # a commit records no folder's mode, and its checkout is private
        with suppress(OSError):
            mode = as_private_as(os.stat(os.path.join(self.installed, path)).st_mode, mode)
        return mode


def _hard_link(original: str, copy: str) -> None:
    """Link a file, which is quick and keeps it usable by whatever has it open. Or else copy it."""
    try:
        os.link(original, copy)
    except FileExistsError:
        raise
    except OSError:
        shutil.copy2(original, copy)


def _set_bytes(path: str, data: bytes) -> None:
    """Replace a staged file, even a read-only one, and keep its mode."""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    os.remove(path)
    with files.create(path, mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
