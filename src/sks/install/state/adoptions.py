"""`adopted.json`: the skills that `adopt --move` moved in earlier releases, for undoing that."""

import os
from collections.abc import Sequence

from sks.base import app_paths, stored_files
from sks.base.paths import is_inside, is_symlink_to
from sks.base.platforms import is_symlink, read_symlink
from sks.base.stored_files import AbsolutePath, OsString, StoredFile, StoredObject
from sks.changes.plan import Plan


class Adoption(StoredObject):
    """One skill's move from `origin`, in an agent's folder, to `target`, in sks's folder."""

    name: str
    origin: AbsolutePath
    target: AbsolutePath
    tokens: int
    link: OsString | None = None
    """If the origin was a symlink, its target."""
    repointed: dict[AbsolutePath, OsString] = {}
    """Other symlinks to the origin, each with its previous target."""
    dropped: list[AbsolutePath] = []
    """Those of the symlinks that were removed instead."""

    def is_same_folder(self) -> bool:
        return os.path.realpath(self.origin) == os.path.realpath(self.target)


class AdoptedFile(StoredFile):
    adoptions: list[Adoption] = []


def _get_adoptions_path() -> str:
    return os.path.join(app_paths.data_dir(), "adopted.json")


def load() -> list[Adoption]:
    return stored_files.load(_get_adoptions_path(), AdoptedFile).adoptions


def find_by_target(target: str) -> list[Adoption]:
    if not is_inside(os.path.dirname(target), app_paths.user_skills_dir()):
        return []
    stored = stored_files.load_for_skills(
        [os.path.basename(target)], _get_adoptions_path(), AdoptedFile
    )
    return [move for move in stored.adoptions if move.target == target]


def update(plan: Plan, add: Sequence[Adoption] = (), drop: Sequence[Adoption] = ()) -> None:
    """Add and remove entries. Each origin has at most one."""
    if add or drop:
        stored = plan.load(_get_adoptions_path(), AdoptedFile)
        origins = {move.origin for move in (*add, *drop)}
        kept = [move for move in stored.adoptions if move.origin not in origins]
        stored.adoptions = [*kept, *add]
        plan.save(_get_adoptions_path(), stored)


def move_back(plan: Plan, move: Adoption) -> None:
    """Restore a moved skill, and the symlinks to it."""
    is_origin_free = not plan.exists(move.origin)
    if is_origin_free and move.link is None:
        plan.move(move.target, move.origin)
    elif is_origin_free and move.link is not None:
        plan.symlink(move.origin, move.link)
    for link, text in move.repointed.items():
        if link in move.dropped and not plan.exists(link):
            plan.symlink(link, text)
        elif is_symlink_to(link, move.target):
            plan.symlink(link, text, replacing=read_symlink(link))
    if move.link is not None and is_symlink(move.target):
        restored = os.path.join(os.path.dirname(move.origin), move.link)
        origin = restored if is_origin_free else move.origin
        is_redundant = os.path.realpath(origin) == os.path.realpath(move.target)
        if is_redundant and not is_symlink_to(move.origin, move.target):
            plan.delete(move.target)
