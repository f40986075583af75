"""Reproduces how `npx skills` hashes and copies a skill's folder."""

import os
from collections.abc import Iterator
from hashlib import sha256

from sks.base import hashing, textfile
from sks.base.hashing import FileHashes
from sks.base.paths import relative_posix_path, resolves_inside
from sks.base.platforms import is_symlink
from sks.base.walk import walk
from sks.install.skill_files import MAX_BYTES

NOT_COPIED = "metadata.json"
"""`npx skills` includes files with this name in its hash, but does not copy them."""
_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {letter: rank for rank, letter in enumerate(_ORDER)}


def compute_npx_hash(folder: str) -> str:
    """Compute the hash that `npx skills` records for a folder.

    The file order is reproduced for ASCII names only. Other names may just cause a missed match.
    """
    digest = sha256()
    relative_paths = [relative_posix_path(path, folder) for path in list_hashed_files(folder)]
    for relative in sorted(relative_paths, key=_locale_sort_key):
        digest.update(os.fsencode(relative))
        digest.update(textfile.read_bytes(os.path.join(folder, relative), MAX_BYTES))
    return digest.hexdigest()


def list_hashed_files(folder: str) -> list[str]:
    paths = _walk_files(folder, (".git", "node_modules"))
    return [path for path in paths if os.path.isfile(path) and not is_symlink(path)]


def hash_files_that_npx_copies(folder: str) -> FileHashes:
    """Return the hashes of the files that `npx skills` would copy from a folder.

    It follows every symlink. Here, only those that stay inside the folder are followed.
    """
    paths = _walk_files(folder, (".git", "__pycache__", "__pypackages__"))
    copied = [path for path in paths if os.path.basename(path) != NOT_COPIED]
    real_folder = os.path.realpath(folder)
    links = filter(is_symlink, copied)
    followed = frozenset(link for link in links if resolves_inside(link, real_folder))
    return hashing.hash_files(copied, folder, followed)


def _walk_files(folder: str, skipped: tuple[str, ...]) -> Iterator[str]:
    def should_enter(path: str) -> bool:
        return os.path.basename(path) not in skipped and not is_symlink(path)

    return (path for path in walk(folder, should_enter) if not os.path.isdir(path))


def _locale_sort_key(relative: str) -> tuple[list[int], str]:
    """Sort like JavaScript's `localeCompare`: by letter, and then lower case first."""
    ranks = [_RANKS.get(letter, len(_ORDER) + ord(letter)) for letter in relative.lower()]
    return ranks, relative.swapcase()
