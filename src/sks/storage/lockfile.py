"""`skillscripts.lock`: where each installed skill came from, and what it held."""

import os
from collections.abc import Container, Iterable
from hashlib import sha256
from typing import Literal

from pydantic import field_validator

from sks.base import places
from sks.base.paths import link_text, relative
from sks.base.records import Record, SystemText, Versioned
from sks.base.walk import files_in, is_generated
from sks.skills.header import edit
from sks.skills.tagging import merged_tags, tags_in

NAME = places.LOCK_NAME

_MAX_NAME_BYTES = 200
MAX_SKILL_BYTES = 256 << 20

Hashes = dict[str, str]
"""The hash of each file, by its path from the skill's folder."""
Difference = Literal["added", "changed", "removed"]


class HeaderChanges(Record):
    """The tags and the disabled flag that were set through `sks` since the install."""

    add_tags: list[str] = []
    remove_tags: list[str] = []
    disabled: bool | None = None
    hash: str = ""
    """The hash of the main file with these changes, and no other edits."""

    def applied_to(self, data: bytes, path: str) -> bytes:
        """Return the bytes of a skill's main file with these changes made in its header."""
        tags = merged_tags(tags_in(data, path), self.add_tags, self.remove_tags)
        data = edit.set_tags(data, path, tags)
        return data if self.disabled is None else edit.set_disabled(data, path, self.disabled)


class LockEntry(Record):
    """What the lock says of one installed skill."""

    source: SystemText
    """A git URL without credentials, or a folder."""
    ref: SystemText | None = None
    commit: SystemText | None = None
    path: SystemText
    """The path of the skill's main file within the source."""
    original_name: str | None = None
    """The skill's name in the source, if `--as` gave it another. The hashes are of the copy."""
    hash: str
    files: Hashes
    executable: list[SystemText] | None = None
    """The files that the source has as executable, or None if that was not recorded."""
    agents: list[str] = []
    changes: HeaderChanges | None = None
    stands_in: SystemText | None = None
    """The agent's folder that holds an imported skill, from the project or the home folder."""

    @property
    def main(self) -> str:
        """The name of the skill's main file."""
        return self.path.rpartition("/")[2]

    @property
    def expected(self) -> Hashes:
        """The hash of each file, with the changes that `sks` made to the header."""
        changed = {self.main: self.changes.hash} if self.changes else {}
        return self.files | changed


class Seen(Record):
    """The skills that a source has offered, whether or not they were installed."""

    source: SystemText
    ref: SystemText | None = None
    path: SystemText = "."
    """The part of the source that was added from."""
    skills: list[str] = []

    @property
    def identity(self) -> tuple[str, str, str]:
        """What tells it from the lock's other records."""
        return self.source, self.ref or "", self.path


class Lock(Versioned):
    skills: dict[str, LockEntry] = {}
    """The entries, by the name of each skill's folder."""
    seen: list[Seen] | None = None

    def seen_with(self, entry: LockEntry) -> list[Seen]:
        """Return what was seen in the source that this entry came from."""
        origin = (entry.source, entry.ref)
        return [seen for seen in self.seen or [] if (seen.source, seen.ref) == origin]

    def having_seen(self, records: list[Seen]) -> "Lock":
        """Return the lock with these records, in place of any for the same places."""
        by_identity = {seen.identity: seen for seen in [*(self.seen or []), *records]}
        ordered = [by_identity[identity] for identity in sorted(by_identity)]
        return self.model_copy(update={"seen": ordered}).tidied()

    def tidied(self) -> "Lock":
        """Return the lock less what was seen in sources that no entry names."""
        in_use = {(entry.source, entry.ref) for entry in self.skills.values()}
        kept = [seen for seen in self.seen or [] if (seen.source, seen.ref) in in_use]
        return self.model_copy(update={"seen": kept or None})

    @field_validator("skills")
    @classmethod
    def _stay_inside(cls, skills: dict[str, LockEntry]) -> dict[str, LockEntry]:
        for name in skills:
            if not is_plain_name(name):
                raise ValueError(f"{name!r} is not the name of a folder")
        return skills


def is_plain_name(name: str) -> bool:
    """Tell whether this can name one visible file or folder, on every system."""
    if not name or not name.isprintable() or set(name) & set('/\\:*?"<>|'):
        return False
    if name.startswith((".", "-", " ")) or name.endswith((".", " ")):
        return False
    return len(name.encode()) <= _MAX_NAME_BYTES


def hash_of(data: bytes) -> str:
    """Return the hash of a file's bytes.

    Line ends in text make no difference, since git converts them on some systems.
    """
    is_text = b"\0" not in data
    if is_text:
        data = data.replace(b"\r\n", b"\n")
    return sha256(data).hexdigest()


def hashes_of(paths: Iterable[str], folder: str, followed: Container[str] = ()) -> Hashes:
    """Hash these files of a folder. A link not `followed` counts as its text, as git stores it."""
    hashes = {}
    for path in paths:
        if is_generated(path):
            continue
        if os.path.islink(path) and path not in followed:
            hashes[relative(path, folder)] = hash_of(os.fsencode(link_text(path)))
        elif os.path.isfile(path) and os.path.getsize(path) <= MAX_SKILL_BYTES:
            with open(path, "rb") as file:
                hashes[relative(path, folder)] = hash_of(file.read())
    return hashes


def differences(old: Hashes, new: Hashes) -> dict[str, Difference]:
    """Say of each file whose hash differs, in order, whether it was added, changed or removed."""
    found: dict[str, Difference] = {}
    for name in sorted(old.keys() | new.keys()):
        if name not in old:
            found[name] = "added"
        elif name not in new:
            found[name] = "removed"
        elif old[name] != new[name]:
            found[name] = "changed"
    return found


def hashes_in(folder: str) -> Hashes:
    """Hash every file below a folder that can be part of a skill."""
    return hashes_of(files_in(folder), folder)


def content_hash(hashes: Hashes) -> str:
    """Return one hash for a whole skill, from those of its files."""
    listing = "".join(f"{name}\0{digest}\n" for name, digest in sorted(hashes.items()))
    return "sha256:" + sha256(listing.encode(errors="surrogateescape")).hexdigest()
