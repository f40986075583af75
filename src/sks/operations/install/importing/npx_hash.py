"""Works out what `npx skills` would make of a skill's folder: its hash, and its copy."""

import os
from collections.abc import Iterator
from hashlib import sha256

from sks.base import textfile
from sks.base.paths import leads_into, relative
from sks.operations.install import vet
from sks.storage import lockfile
from sks.storage.lockfile import Hashes

NOT_COPIED = "metadata.json"
"""The name of the files that it hashes, but leaves out of a copy."""
_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {letter: rank for rank, letter in enumerate(_ORDER)}


def hash_of(folder: str) -> str:
    """Return the hash that `npx skills` records for a folder.

    Its order of files is followed for ASCII names. Others may give another hash, which only means
    that a match is missed.
    """
    digest = sha256()
    ways = [relative(path, folder) for path in hashed_files(folder)]
    for way in sorted(ways, key=_locale_order):
        digest.update(os.fsencode(way))
        digest.update(textfile.read_bytes(os.path.join(folder, way), vet.MAX_BYTES))
    return digest.hexdigest()


def hashed_files(folder: str) -> list[str]:
    """Return the files that its hash covers."""
    paths = _files(folder, (".git", "node_modules"))
    return [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]


def copy_of(folder: str) -> Hashes:
    """Return the hashes of the files that it would copy from a folder.

    It copies what a link leads to. Here, a link is followed only if it stays in the folder.
    """
    paths = _files(folder, (".git", "__pycache__", "__pypackages__"))
    copied = [path for path in paths if os.path.basename(path) != NOT_COPIED]
    real_folder = os.path.realpath(folder)
    links = filter(os.path.islink, copied)
    followed = frozenset(link for link in links if leads_into(link, real_folder))
    return lockfile.hashes_of(copied, folder, followed)


def _files(folder: str, skipped: tuple[str, ...]) -> Iterator[str]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name not in skipped]
        yield from (os.path.join(parent, name) for name in names)


def _locale_order(way: str) -> tuple[list[int], str]:
    """Sort as JavaScript's `localeCompare` does: by letter, and only then lower case first."""
    ranks = [_RANKS.get(letter, len(_ORDER) + ord(letter)) for letter in way.lower()]
    return ranks, way.swapcase()
