"""Removes stored triggers. Those in a skill's header stay."""

from collections.abc import Sequence
from typing import NamedTuple

from sks.base.prose import count
from sks.library import Library
from sks.operations.triggers import selection
from sks.operations.triggers.store import Store, stores_in_use
from sks.skills.skill import Skill
from sks.storage.plan import Plan, Question


class Cleared(NamedTuple):
    cleared: list[str]
    """The names of the skills."""
    files: list[str]
    trashed: list[str]
    """The ids of the copies of the files as they were."""

    def describe(self) -> str:
        skills = count(len(self.cleared), "skill")
        return f"the triggers of {skills} from {' and '.join(self.files)}"


def clear(
    plan: Plan, library: Library, references: Sequence[str] = (), *, local: bool = False
) -> Cleared:
    """Remove the triggers of the named skills, or of all. `local` keeps to the project's file."""
    skills = selection.chosen(library, references)
    stores = stores_in_use(library, local)
    holdings = {store: held for store in stores if (held := _with_triggers(skills, store))}
    for store, held in holdings.items():
        with store.editing(plan):
            for skill in held:
                store.remove(skill)
    names = sorted({skill.name for held in holdings.values() for skill in held})
    trashed = [store.trash_id for store in holdings if store.trash_id]
    result = Cleared(names, [store.path for store in holdings], trashed)
    if names:
        plan.ask(Question(f"Remove {result.describe()}?"))
    return result


def _with_triggers(skills: list[Skill], store: Store) -> list[Skill]:
    return [one for one in skills if store.taught(one) or store.current(one) or store.stale(one)]
