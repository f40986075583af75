"""Makes a skill from a source the same on every platform, or says why it can't be."""

import os
from collections.abc import Iterable

from sks.base import git, hashing
from sks.base.errors import SksError
from sks.base.hashing import FileHashes
from sks.base.paths import is_inside, relative_posix_path
from sks.base.platforms import find_colliding_names, is_reserved_on_windows
from sks.install.skill_files import list_files_to_copy
from sks.install.source.selecting import Candidate
from sks.install.source.tree import Tree


def resolve_copied_symlinks(tree: Tree, candidate: Candidate) -> Candidate:
    """Use the original of a skill in a copied folder, and list its broken symlinks as skipped."""
    if not tree.copied_symlinks:
        return candidate
    folder, name = os.path.split(candidate.path)
    candidate = candidate._replace(path=os.path.join(tree.find_original(folder), name))
    links = tree.list_copied_symlinks(candidate.install_path)
    broken = {link for link in links if not os.path.exists(link)}
    return candidate._replace(ignored=candidate.ignored | broken)


def require_intact(tree: Tree, candidate: Candidate) -> None:
    """Raise if one of the skill's files is not on disk as it is in the source."""
    if not tree.unusable:
        return
    files = list(list_files_to_copy(candidate))
    own = [path for path in git.with_ancestors(files) if is_inside(path, candidate.install_path)]
    for path in sorted({*own, *map(tree.find_original, files)} & tree.unusable.keys()):
        raise SksError(tree.unusable[path], "file")


def hash_copies_as_symlinks(
    tree: Tree, candidate: Candidate, hashes: FileHashes
) -> tuple[FileHashes, dict[str, FileHashes]]:
    """Return the hashes that a system with symlinks gets, and those of each symlink's copy."""
    folder = candidate.install_path
    hashes, copies = dict(hashes), {}
    for link in tree.list_copied_symlinks(folder):
        name = relative_posix_path(link, folder)
        if link != candidate.path and tree.stays_inside(link, folder) and os.path.exists(link):
            copies[name] = hashing.pop_below(hashes, name)
            hashes[name] = hashing.hash_symlink_target(tree.copied_symlinks[link])
    return hashes, copies


def list_unportable_names(names: Iterable[str]) -> list[str]:
    """List the files and folders that Windows reserves, or that collide on macOS and Windows."""
    paths = git.with_ancestors(names) - {""}
    reserved = [path for path in paths if is_reserved_on_windows(path.rpartition("/")[2])]
    return sorted({*reserved, *(path for group in find_colliding_names(paths) for path in group)})
