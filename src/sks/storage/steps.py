"""The steps that jobs are made of. Each may be taken a second time, and none overwrites."""

import os
from typing import Annotated, Literal

from pydantic import Field

from sks.base import files, textfile
from sks.base.errors import SksError
from sks.base.records import AbsolutePath, Record
from sks.skills.config.schema import MAX_FILE_SIZE
from sks.storage import adoptions, lockfile, receipts, trash
from sks.storage.adoptions import Adoption
from sks.storage.links import points_to
from sks.storage.lockfile import Hashes, LockEntry, Seen
from sks.storage.shelf import Shelf
from sks.storage.trash import Trashed


class _Step(Record):
    def take(self) -> None:
        raise NotImplementedError

    def has_begun(self) -> bool:
        """Tell whether the step may have changed anything. A job asks this of its first step."""
        return True


class Trash(_Step):
    """Moves a skill, and the links to it, to a place in the trash."""

    kind: Literal["trash"] = "trash"
    folder: AbsolutePath
    record: Trashed

    def take(self) -> None:
        trash.fill(self.folder, self.record)

    def has_begun(self) -> bool:
        return trash.is_filled(self.folder, self.record)


class Untrash(_Step):
    """Moves a skill, and the links to it, back from the trash."""

    kind: Literal["untrash"] = "untrash"
    folder: AbsolutePath
    record: Trashed

    def take(self) -> None:
        trash.empty(self.folder, self.record)

    def has_begun(self) -> bool:
        return not trash.is_filled(self.folder, self.record)


class Rewrite(_Step):
    """Replaces a file's bytes. Only their hash is stored, so this must be a job's first step."""

    kind: Literal["rewrite"] = "rewrite"
    path: AbsolutePath
    hash: str
    data: bytes | None = Field(default=None, exclude=True)

    def take(self) -> None:
        if self.data is not None:
            files.write(self.path, self.data)

    def has_begun(self) -> bool:
        if not os.path.isfile(self.path):
            return False
        return lockfile.hash_of(textfile.read_bytes(self.path, MAX_FILE_SIZE)) == self.hash


class SetEntry(_Step):
    """Sets or drops a skill's entry in a lock, unless someone else has changed that entry."""

    kind: Literal["entry"] = "entry"
    project: AbsolutePath | None = None
    name: str
    old: LockEntry | None = None
    new: LockEntry | None = None
    seen: list[Seen] | None = None
    """What was seen in the new entry's source, in case the lock has dropped that."""

    def take(self) -> None:
        shelf = Shelf(self.project)
        lock = shelf.lock()
        if lock.skills.get(self.name) != self.old:
            return
        if self.new:
            lock.skills[self.name] = self.new
            if not lock.seen_with(self.new):
                lock = lock.having_seen(self.seen or [])
        else:
            lock.skills.pop(self.name, None)
        shelf.save(lock)


class SetReceipt(_Step):
    """Sets or drops the receipt for a folder."""

    kind: Literal["receipt"] = "receipt"
    folder: AbsolutePath
    hashes: Hashes | None = None
    executable: list[str] | None = None
    agents: list[str] = []

    def take(self) -> None:
        receipts.keep(self.folder, self.hashes)
        receipts.keep_executable(self.folder, self.executable)
        receipts.keep_agents(self.folder, self.agents)


class SetAdoptions(_Step):
    """Adds adoptions to the journal, and drops others."""

    kind: Literal["adoptions"] = "adoptions"
    add: list[Adoption] = []
    drop: list[Adoption] = []

    def take(self) -> None:
        adoptions.change(self.add, self.drop)


class Adopt(_Step):
    """Moves a skill out of an agent's folder, and points the links to it at the new place.

    No command plans this step. An unfinished job from an earlier release may hold it.
    """

    kind: Literal["adopt"] = "adopt"
    move: Adoption

    def take(self) -> None:
        move = self.move
        for link in move.dropped:
            if points_to(link, move.origin):
                os.remove(link)
        if move.link is None:
            if os.path.lexists(move.origin):
                files.move(move.origin, move.target)
        elif not os.path.lexists(move.target):
            Shelf().link(move.target, os.path.realpath(move.origin))
        if not os.path.lexists(move.target):
            raise SksError(f"{move.origin} is gone.", "skill_not_found")
        for link in move.repointed:
            if points_to(link, move.origin):
                _relink(link, move.target)
        if move.link is not None and os.path.islink(move.origin):
            os.remove(move.origin)


class UndoAdoption(_Step):
    """Puts an adopted skill, and the links to it, back as they were."""

    kind: Literal["undo"] = "undo"
    move: Adoption

    def take(self) -> None:
        move = self.move
        if not os.path.lexists(move.origin):
            if move.link is None:
                files.move(move.target, move.origin)
            else:
                _relink(move.origin, move.link)
        for link, text in move.repointed.items():
            was_dropped = link in move.dropped and not os.path.lexists(link)
            if was_dropped or points_to(link, move.target):
                _relink(link, text)
        is_copy_of_link = move.link and os.path.islink(move.target) and move.is_one_folder()
        if is_copy_of_link and not points_to(move.origin, move.target):
            os.remove(move.target)


Step = Annotated[
    Trash | Untrash | Rewrite | SetEntry | SetReceipt | SetAdoptions | Adopt | UndoAdoption,
    Field(discriminator="kind"),
]


def _relink(link: str, text: str) -> None:
    """Make a link with this text, or replace the one that is there at once."""
    os.makedirs(os.path.dirname(link), exist_ok=True)
    staged = files.sibling(link)
    os.symlink(text, staged, target_is_directory=True)
    os.replace(staged, link)
