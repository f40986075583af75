"""Removes stored triggers. Those in a skill's header stay."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks.library import Library
from sks.operations.triggers import selection
from sks.operations.triggers.store import Store, stores_in_use
from sks.skills.skill import Skill


class Cleared(NamedTuple):
    names: list[str]
    files: list[str]
    trash_ids: list[str]
    """Name the copies of the files as they were."""

    def record(self) -> dict[str, object]:
        return {"cleared": self.names, "files": self.files, "trashed": self.trash_ids}


def clear(
    library: Library,
    references: Sequence[str] = (),
    *,
    confirm: Callable[[Cleared], None],
    local: bool = False,
    dry_run: bool = False,
) -> Cleared:
    """Remove the triggers of the named skills, or of all, from both files.

    `local` keeps to the project's file. `confirm` gets the plan, and raises to refuse it.
    """
    skills = selection.chosen(library, references)
    stores = stores_in_use(library, local)
    holdings = {store: held for store in stores if (held := _with_triggers(skills, store))}
    for store in holdings:
        store.require_writable()
    names = sorted({skill.name for held in holdings.values() for skill in held})
    plan = Cleared(names, [store.path for store in holdings], trash_ids=[])
    if dry_run or not names:
        return plan
    confirm(plan)
    for store, held in holdings.items():
        with store.editing():
            for skill in held:
                store.remove(skill)
    return plan._replace(trash_ids=[store.trash_id for store in holdings if store.trash_id])


def _with_triggers(skills: list[Skill], store: Store) -> list[Skill]:
    return [one for one in skills if store.taught(one) or store.current(one) or store.stale(one)]
