"""`adopted.json`: which skills were moved out of agents' folders, and how to put each back."""

import os

from sks.base import places, records
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.records import AbsolutePath, Record, SystemText, Versioned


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


class Journal(Versioned):
    adoptions: list[Adoption] = []


def journal_path() -> str:
    return os.path.join(places.data_dir(), "adopted.json")


def journal() -> Journal:
    return records.load(journal_path(), Journal)


def at(target: str) -> list[Adoption]:
    """Return the adoptions whose target is this path.

    Damage to the journal that can't concern the path is passed over.
    """
    if not is_inside(os.path.dirname(target), places.own_skills()):
        return []
    try:
        return [move for move in journal().adoptions if move.target == target]
    except SksError as error:
        if records.may_concern(error, journal_path(), os.path.basename(target)):
            raise
        return []


def change(add: list[Adoption], drop: list[Adoption]) -> None:
    """Rewrite the journal, which has one adoption for each origin. The caller holds the lock."""
    if not add and not drop:
        return
    stored = journal()
    origins = {move.origin for move in add + drop}
    kept = [move for move in stored.adoptions if move.origin not in origins]
    stored.adoptions = kept + add
    records.save(journal_path(), stored)
