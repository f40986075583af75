"""`skillscripts.lock`: where each installed skill came from, and what it held."""

import os
from collections.abc import Iterable, Iterator
from hashlib import sha256

from pydantic import field_validator

from sks.base import records
from sks.base.records import Record, SystemText, Versioned

NAME = "skillscripts.lock"
_DEBRIS = ("__pycache__", ".DS_Store")


class Changes(Record):
    """What was set through `sks` since the install."""

    add_tags: list[str] = []
    remove_tags: list[str] = []
    disabled: bool | None = None
    hash: str = ""
    """Of the main file with these changes, and no others."""


class LockEntry(Record):
    source: SystemText
    """A git URL without credentials, or a folder."""
    ref: SystemText | None = None
    commit: SystemText | None = None
    path: SystemText
    """Of the skill's main file, within the source."""
    hash: str
    files: dict[str, str]
    agents: list[str] = []
    changes: Changes | None = None

    @property
    def main(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def expected(self) -> dict[str, str]:
        """The hash of each file, with the changes that were made through `sks`."""
        changed = {self.main: self.changes.hash} if self.changes else {}
        return self.files | changed

    def is_whole(self, folder: str) -> bool:
        """Whether the folder holds just what this entry says, its changes included."""
        return hashes_in(folder) == self.expected and os.path.isdir(folder)

    def edited_files(self, folder: str) -> list[str]:
        """The files that were changed, added or removed other than through `sks`."""
        now = hashes_in(folder)
        if self.changes and now.get(self.main) == self.changes.hash:
            now[self.main] = self.files.get(self.main, "")
        return list(differences(self.files, now))


class Lock(Versioned):
    skills: dict[str, LockEntry] = {}
    """By the name of the skill's folder."""

    @field_validator("skills")
    @classmethod
    def _stay_inside(cls, skills: dict[str, LockEntry]) -> dict[str, LockEntry]:
        for name in skills:
            if not is_plain_name(name):
                raise ValueError(f"{name!r} is not the name of a folder")
        return skills


def is_plain_name(name: str) -> bool:
    """Whether it names one visible entry of a folder, on every system."""
    legal = name.isprintable() and not set(name) & set('/\\:*?"<>|')
    return legal and 0 < len(name.encode()) <= 200 and name[0] not in ".- " and name[-1] not in ". "


def load(path: str) -> Lock:
    return records.load(path, Lock)


def hash_of(data: bytes) -> str:
    """Line ends in text make no difference, since git converts them on some systems."""
    return sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()


def hashes_of(paths: Iterable[str], folder: str) -> dict[str, str]:
    """By path from the folder. A link counts as the text of its target, as git stores it."""
    found = {}
    for path in paths:
        relative = os.path.relpath(path, folder).replace(os.sep, "/")
        if os.path.basename(path) in _DEBRIS:
            continue
        if os.path.islink(path):
            found[relative] = hash_of(os.fsencode(os.readlink(path)))
        elif os.path.isfile(path):
            with open(path, "rb") as file:
                found[relative] = hash_of(file.read())
    return found


def differences(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Says of each file whose hash differs, in order, whether it was added, changed or removed."""
    names = sorted({name for name, _ in old.items() ^ new.items()})
    return {it: "added" if it not in old else "changed" if it in new else "removed" for it in names}


def hashes_in(folder: str) -> dict[str, str]:
    return hashes_of(_everything_in(folder), folder)


def _everything_in(folder: str) -> Iterator[str]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name not in _DEBRIS]
        yield from (os.path.join(parent, name) for name in subfolders + names)


def content_hash(hashes: dict[str, str]) -> str:
    listing = "".join(f"{name}\0{digest}\n" for name, digest in sorted(hashes.items()))
    return "sha256:" + sha256(listing.encode(errors="surrogateescape")).hexdigest()
