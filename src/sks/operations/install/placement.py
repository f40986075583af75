"""Puts one skill from a source in its place, and works out its entry in the lock file."""

import os
import shutil
import stat
from contextlib import suppress

from sks.base import files, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.operations.author import marks
from sks.operations.install import vet
from sks.operations.install.discover import Offer
from sks.operations.install.git import Checkout
from sks.storage import lockfile, receipts, swap, trash
from sks.storage.lockfile import LockEntry
from sks.storage.shelf import Shelf


class Placement:
    """Making one only reads. `put` writes."""

    def __init__(
        self, shelf: Shelf, name: str, old: LockEntry | None, checkout: Checkout, offer: Offer
    ) -> None:
        self.shelf, self.name, self.offer = shelf, name, offer
        self.target = shelf.place(name)
        self.old = old
        self.is_from_folder = checkout.source.is_local
        inside = is_inside(offer.unit, os.path.realpath(shelf.folder))
        if inside or is_inside(os.path.realpath(self.target), offer.unit):
            raise SksError(f"{offer.unit} overlaps {self.target}, so it can't go there.", "overlap")
        vet.require_safe(offer)
        hashes = lockfile.hashes_of(vet.entries(offer), os.path.dirname(offer.path))
        self.entry = LockEntry(
            source=shelf.spelling_of(checkout.folder)
            if checkout.source.is_local
            else checkout.source.public,
            ref=checkout.source.ref,
            commit=checkout.commit,
            path=os.path.relpath(offer.path, checkout.folder).replace(os.sep, "/"),
            hash=lockfile.content_hash(hashes),
            files=hashes,
            agents=old.agents if old else [],
        )
        self.changes = lockfile.differences(old.files, hashes) if old else {}
        if old and not self.changes and old.ref == self.entry.ref:
            self.entry.commit = old.commit  # the lock stays still while the skill does
        self.main = textfile.read_bytes(offer.path, vet.MAX_BYTES)
        if old and old.changes:
            self.main = marks.carry_over(old.changes, self.main, offer.path)
            self.entry.changes = old.changes.model_copy(
                update={"hash": lockfile.hash_of(self.main)}
            )

    def needs_files(self, exactly: bool) -> bool:
        """Local edits stay while nothing is new, unless the folder must match `exactly`."""
        if not (self.old and os.path.isdir(self.target)) or os.path.islink(self.target):
            return True
        # An interrupted run can leave the new files in place, but the old entry.
        return not self.entry.is_whole(self.target) and (exactly or bool(self.changes))

    def local_edits(self, force: bool) -> list[str]:
        """The user's edits that new files would replace. Raises unless that is allowed."""
        if not os.path.lexists(self.target):
            return []
        if self.old is None or os.path.islink(self.target) or not os.path.isdir(self.target):
            raise SksError(f"{self.target} exists, and sks did not install it.", "skill_exists")
        edited = [] if receipts.is_as_left(self.target) else self.old.edited_files(self.target)
        if edited and not force:
            raise SksError(
                f"{self.name} has local edits: {', '.join(edited[:20])}. "
                "--force replaces it, and keeps yours in the trash.",
                "local_edits",
            )
        return edited

    def put(self, force: bool) -> None:
        """Write the files. The caller holds the lock."""
        exists, edited = os.path.lexists(self.target), self.local_edits(force)
        # A repository keeps its old versions; a folder does not.
        if self.old and exists and (edited or not self.old.commit):
            trash.put(self.offer.name, [self.target], locked=(self.shelf, self.old), copy=True)
        swap.replace(self._stage(), self.target)
        receipts.keep(self.target, lockfile.hashes_in(self.target))

    def _stage(self) -> str:
        """Copy the skill beside its place. Each file and folder is made with its final mode."""
        shelf_folder = os.path.realpath(self.shelf.folder)
        os.makedirs(shelf_folder, exist_ok=True)
        staged = files.sibling(os.path.join(shelf_folder, self.name))
        top, main = os.path.split(self.offer.path)
        try:
            for path in vet.entries(self.offer):
                relative = os.path.relpath(path, top)
                self._make_folder(staged, os.path.dirname(relative))
                copy = os.path.join(staged, relative)
                if os.path.islink(path):
                    os.symlink(os.readlink(path), copy)
                    continue
                mode = self._mode(relative) & 0o755
                with open(path, "rb") as original, files.create(copy, mode) as file:
                    shutil.copyfileobj(original, file)
            vet.require_safe(self.offer._replace(path=os.path.join(staged, main)))
            _set_bytes(os.path.realpath(os.path.join(staged, main)), self.main)
        except BaseException:
            files.discard(staged)
            raise
        return staged

    def _make_folder(self, staged: str, relative: str) -> None:
        """Make a folder of the copy, and those above it. Their owner can always write to them."""
        folder = os.path.join(staged, relative)
        if not os.path.isdir(folder):
            if relative:
                self._make_folder(staged, os.path.dirname(relative))
            os.mkdir(folder, self._mode(relative) | 0o700)

    def _mode(self, relative: str) -> int:
        """The mode in the source, less all rights of those who can't read the installed copy."""
        original = os.path.join(os.path.dirname(self.offer.path), relative)
        mode = os.stat(original).st_mode & 0o777
        if not self.is_from_folder and os.path.isdir(original):
            mode = 0o777  # a commit records no folder's mode, and its checkout is private
        with suppress(OSError):
            installed = os.stat(os.path.join(self.target, relative)).st_mode
            if not installed & stat.S_IRGRP:
                mode &= ~stat.S_IRWXG
            if not installed & stat.S_IROTH:
                mode &= ~stat.S_IRWXO
        return mode


def _set_bytes(path: str, data: bytes) -> None:
    """Replace a staged file, even a read-only one, and keep its mode."""
    mode = stat.S_IMODE(os.stat(path).st_mode)
    os.remove(path)
    with files.create(path, mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
