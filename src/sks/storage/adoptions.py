"""`adopted.json`: the skills that an earlier `adopt --move` moved, and how to put each back."""

import os
from collections.abc import Sequence

from sks.base import places, records
from sks.base.paths import is_inside, link_text, points_to
from sks.base.records import AbsolutePath, Record, SystemText, Versioned
from sks.storage.plan import Plan


class Adoption(Record):
    """The move of one skill from `origin`, in an agent's folder, to `target`, in the user's own."""

    name: str
    origin: AbsolutePath
    target: AbsolutePath
    tokens: int
    link: SystemText | None = None
    """If the origin was a link, its text."""
    repointed: dict[AbsolutePath, SystemText] = {}
    """Other links to the origin, with the text that each had."""
    dropped: list[AbsolutePath] = []
    """Those of them that were removed instead."""

    def is_one_folder(self) -> bool:
        """Tell whether the origin and the target lead to the same place."""
        return os.path.realpath(self.origin) == os.path.realpath(self.target)


class AdoptedFile(Versioned):
    adoptions: list[Adoption] = []


def _path() -> str:
    return os.path.join(places.data_dir(), "adopted.json")


def load() -> list[Adoption]:
    return records.load(_path(), AdoptedFile).adoptions


def at(target: str) -> list[Adoption]:
    """Return the adoptions whose target is this path."""
    if not is_inside(os.path.dirname(target), places.own_skills()):
        return []
    stored = records.load_about(os.path.basename(target), _path(), AdoptedFile)
    return [move for move in stored.adoptions if move.target == target]


def change(plan: Plan, add: Sequence[Adoption] = (), drop: Sequence[Adoption] = ()) -> None:
    """Change the file, which has one adoption for each origin."""
    if add or drop:
        stored = plan.load(_path(), AdoptedFile)
        origins = {move.origin for move in (*add, *drop)}
        kept = [move for move in stored.adoptions if move.origin not in origins]
        stored.adoptions = [*kept, *add]
        plan.save(_path(), stored)


def move_back(plan: Plan, move: Adoption) -> None:
    """Put a moved skill, and the links to it, back as they were."""
    is_origin_free = not plan.exists(move.origin)
    if is_origin_free and move.link is None:
        plan.move(move.target, move.origin)
    elif is_origin_free and move.link is not None:
        plan.link(move.origin, move.link)
    for link, text in move.repointed.items():
        if link in move.dropped and not plan.exists(link):
            plan.link(link, text)
        elif points_to(link, move.target):
            plan.link(link, text, replacing=link_text(link))
    if move.link is not None and os.path.islink(move.target):
        restored = os.path.join(os.path.dirname(move.origin), move.link)
        origin = restored if is_origin_free else move.origin
        is_spare = os.path.realpath(origin) == os.path.realpath(move.target)
        if is_spare and not points_to(move.origin, move.target):
            plan.delete(move.target)
