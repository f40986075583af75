"""Puts one skill from a source in its place, and works out its entry in the lock file."""

import os
import shutil

from sks import files, textfile
from sks.errors import SksError
from sks.manage import flags, lockfile, swap, trash
from sks.manage.lockfile import Entry
from sks.manage.shelf import Shelf
from sks.remote import vet
from sks.remote.discover import Offer
from sks.remote.git import Checkout
from sks.skill import within


class Placement:
    """Making one only reads. `put` writes."""

    def __init__(
        self, shelf: Shelf, name: str, old: Entry | None, checkout: Checkout, offer: Offer
    ) -> None:
        self.shelf, self.name, self.offer = shelf, name, offer
        self.target = shelf.place(name)
        self.old = old
        inside = within(offer.unit, os.path.realpath(shelf.folder))
        if inside or within(os.path.realpath(self.target), offer.unit):
            raise SksError(f"{offer.unit} overlaps {self.target}, so it can't go there.", "overlap")
        vet.require_safe(offer)
        hashes = lockfile.hashes_of(vet.entries(offer), os.path.dirname(offer.path))
        self.entry = Entry(
            source=shelf.spelling_of(checkout.source),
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
            self.main = flags.carry_over(old.changes, self.main, offer.path)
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
        edited = [] if lockfile.is_as_left(self.target) else self.old.edited_files(self.target)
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
        lockfile.note_as_left(self.target)

    def _stage(self) -> str:
        staged = os.path.join(os.path.realpath(self.shelf.folder), swap.STAGING + self.name)
        top, main = os.path.split(self.offer.path)
        try:
            for path in vet.entries(self.offer):
                copy = os.path.join(staged, os.path.relpath(path, top))
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                shutil.copyfile(path, copy, follow_symlinks=False)
                if not os.path.islink(copy):
                    os.chmod(copy, os.stat(path).st_mode & 0o755 | 0o600)
            vet.require_safe(self.offer._replace(path=os.path.join(staged, main)))
            files.write(os.path.join(staged, main), self.main)
        except BaseException:
            files.discard(staged)
            raise
        return staged
