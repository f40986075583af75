"""Hashes a skill's files. Lock files store these hashes, so the method must not change."""

import os
from collections.abc import Container, Iterable
from hashlib import sha256
from typing import Literal

from sks.base.paths import relative_posix_path
from sks.base.platforms import is_symlink, read_symlink
from sks.base.walk import is_generated, walk_files

MAX_SKILL_BYTES = 256 << 20
FileHashes = dict[str, str]
"""The hash of each file, by its relative path."""
Difference = Literal["added", "changed", "removed"]


def hash_content(data: bytes) -> str:
    """Hash a file's content, ignoring CRLF in text, since git converts it on Windows."""
    is_text = b"\0" not in data
    if is_text:
        data = data.replace(b"\r\n", b"\n")
    return sha256(data).hexdigest()


def hash_symlink_target(target: str) -> str:
    return hash_content(os.fsencode(target.replace(os.sep, "/")))


def pop_below(hashes: FileHashes, name: str) -> FileHashes:
    """Remove and return the hashes of a file, or of the files in a folder."""
    below = [one for one in hashes if one == name or one.startswith(f"{name}/")]
    return {one: hashes.pop(one) for one in below}


def hash_files(paths: Iterable[str], folder: str, followed: Container[str] = ()) -> FileHashes:
    """Hash these files in a folder. A symlink is hashed by its target path, unless `followed`."""
    hashes = {}
    for path in paths:
        if is_generated(path):
            continue
        if is_symlink(path) and path not in followed:
            hashes[relative_posix_path(path, folder)] = hash_symlink_target(read_symlink(path))
        elif os.path.isfile(path) and os.path.getsize(path) <= MAX_SKILL_BYTES:
            with open(path, "rb") as file:
                hashes[relative_posix_path(path, folder)] = hash_content(file.read())
    return hashes


def diff_hashes(old: FileHashes, new: FileHashes) -> dict[str, Difference]:
    """Map each file that differs to whether it was added, changed or removed."""
    found: dict[str, Difference] = {}
    for name in sorted(old.keys() | new.keys()):
        if name not in old:
            found[name] = "added"
        elif name not in new:
            found[name] = "removed"
        elif old[name] != new[name]:
            found[name] = "changed"
    return found


def hash_folder(folder: str) -> FileHashes:
    return hash_files(walk_files(folder), folder)


def combine_hashes(hashes: FileHashes) -> str:
    """Combine a skill's file hashes into one."""
    listing = "".join(f"{name}\0{digest}\n" for name, digest in sorted(hashes.items()))
    return "sha256:" + sha256(listing.encode(errors="surrogateescape")).hexdigest()
