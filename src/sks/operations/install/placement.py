"""Puts one skill from a source in its place, and works out its entry in the lock file."""

import os

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into, link_text, real_place, relative
from sks.base.prose import some_of
from sks.operations.install import renaming, staging, vet
from sks.operations.install.fetch import Checkout
from sks.operations.install.modes import Modes, executable_among
from sks.skills.source.offer import Offer
from sks.storage import lockfile, receipts, trash
from sks.storage.lockfile import LockEntry
from sks.storage.plan import Plan
from sks.storage.saved_marks import carry_over
from sks.storage.shelf import Installed, Shelf
from sks.storage.steps import folder_hash
from sks.storage.trash import Trashed


class Placement:
    """One skill on its way to the folder `name` of a shelf."""

    def __init__(
        self,
        shelf: Shelf,
        name: str,
        old: LockEntry | None,
        checkout: Checkout,
        offer: Offer,
        rename: bool = False,
    ) -> None:
        """`old` is the entry that the lock has under this name.

        With `rename`, or if `old` was renamed, the skill's header gets that name too.
        """
        rename = rename or bool(old and old.original_name)
        if os.path.islink(offer.path) and (rename or not _has_as_link(old, offer.path)):
            # Tags and names are written into the main file, and must change no other.
            offer = offer._replace(linked=offer.linked | {offer.path})
        self.shelf = shelf
        self.name = name
        self.old = old
        self.offer = offer
        self.target = shelf.place_of(name, old)
        self.is_from_folder = checkout.source.is_local
        self._require_apart()
        vet.require_safe(offer)
        self.entry = _entry_for(shelf, checkout, offer)
        self.main_data = textfile.read_bytes(offer.path, vet.MAX_BYTES)
        if rename:
            self._rename()
        self.modes = Modes.of(self.target, self.entry, old)
        self.differences: dict[str, lockfile.Difference] = {}
        if old:
            self.differences = lockfile.differences(old.files, self.entry.files)
            self._inherit_from(old)

    def needs_files(self, exactly: bool) -> bool:
        """Tell whether the skill's files must be written.

        Local edits stay while the source has nothing new, unless the folder must match `exactly`.
        """
        if not self._was_installed():
            return True
        if self.entry.is_whole(self.target):
            return False
        return exactly or bool(self.differences)

    def local_edits(self, force: bool) -> list[str]:
        """Return the edited files that new ones would replace, or raise if they must stay."""
        if not os.path.lexists(self.target):
            return []
        if self.old is None or not self._was_installed():
            message = f"{self.target} exists, and sks did not install it. {renaming.HINT}."
            raise SksError(message, "skill_exists")
        receipt = receipts.of(self.target)
        if receipt and receipt.files == lockfile.hashes_in(self.target):
            return []
        edited = self.old.edited_files(self.target)
        if edited and not force:
            message = (
                f"{self.name} has local edits: {some_of(edited)}. "
                "--force replaces it, and keeps yours in the trash."
            )
            raise SksError(message, "local_edits")
        return edited

    def put(self, plan: Plan, force: bool) -> None:
        """Have the skill's folder replaced as a whole."""
        old_hash = folder_hash(self.target)
        edited = self.local_edits(force)
        # A repository keeps its old versions; a folder does not.
        if self.old and old_hash and (edited or not self.old.commit):
            name = self.name if self.entry.original_name else self.offer.name
            record = Trashed(name=name, paths=[self.target])
            record.note_installed(Installed(self.shelf, self.name, self.old))
            trash.keep_copy(plan, record)
        new_hash = lockfile.content_hash(self.entry.expected)
        plan.put_folder(self.target, self._build, old_hash, new_hash)

    def _build(self, staged: str) -> None:
        staging.copy_skill(self.offer, self.main_data, staged, self.target, self.is_from_folder)
        self.modes.carry_to(staged, self.entry.files)

    def _rename(self) -> None:
        """Put the folder's name into the header. The entry's hashes are of the result."""
        installed_path = os.path.join(self.target, self.entry.main)
        self.main_data = renaming.renamed(self.main_data, installed_path, self.name)
        self.entry.original_name = self.offer.name
        self.entry.files[self.entry.main] = lockfile.hash_of(self.main_data)
        self.entry.hash = lockfile.content_hash(self.entry.files)

    def _was_installed(self) -> bool:
        """Tell whether the target is a real folder that the lock has an entry for."""
        is_folder = os.path.isdir(self.target) and not os.path.islink(self.target)
        return self.old is not None and is_folder

    def _require_apart(self) -> None:
        """Raise if the skill would be copied from the shelf, or into itself."""
        original = os.path.realpath(self.offer.unit)
        is_on_shelf = is_inside(original, os.path.realpath(self.shelf.folder))
        holds_target = leads_into(self.target, original)
        is_in_target = is_inside(original, real_place(self.target))
        if is_on_shelf or holds_target or is_in_target:
            raise SksError(f"{original} overlaps {self.target}, so it can't go there.", "overlap")

    def _inherit_from(self, old: LockEntry) -> None:
        """Keep the agents and the marks that the user gave the installed version."""
        self.entry.agents = list(old.agents)
        self.entry.stands_in = old.stands_in
        if self.entry.executable is None:
            self.entry.executable = old.executable
        has_same_modes = old.executable in (None, self.entry.executable)
        is_same = has_same_modes and not self.differences and not self.modes.pending()
        if is_same and old.ref == self.entry.ref:
            self.entry.commit = old.commit  # the lock stays still while the skill does
        if old.changes:
            self.main_data = carry_over(old.changes, self.main_data, self.offer.path)
            marked_hash = lockfile.hash_of(self.main_data)
            self.entry.changes = old.changes.model_copy(update={"hash": marked_hash})


def _has_as_link(entry: LockEntry | None, link: str) -> bool:
    """Tell whether the lock has the main file as this very link, as version 2.0 recorded it."""
    as_link = lockfile.hash_of(os.fsencode(link_text(link)))
    return entry is not None and entry.files.get(entry.main) == as_link


def _entry_for(shelf: Shelf, checkout: Checkout, offer: Offer) -> LockEntry:
    source = checkout.source
    hashes = lockfile.hashes_of(vet.files_to_copy(offer), os.path.dirname(offer.path), offer.linked)
    return LockEntry(
        source=shelf.spelling_of(checkout.folder) if source.is_local else source.public,
        ref=source.ref,
        commit=checkout.commit,
        path=relative(offer.path, checkout.folder),
        hash=lockfile.content_hash(hashes),
        files=hashes,
        executable=executable_among(hashes, os.path.dirname(offer.path)),
    )
