"""Tells which triggers each skill has, and where they come from."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sks.library import Library
from sks.operations.triggers import selection
from sks.operations.triggers.store import Store, stores_in_use
from sks.skills.skill import Skill

State = Literal["current", "stale", "none"]


class Listed(NamedTuple):
    """The triggers of one skill."""

    name: str
    path: str
    state: State
    sources: list[str]
    """Which of the `header`, the `project`'s file and the `user`'s file the triggers are in."""
    triggers: list[str]


def list_triggers(
    library: Library, references: Sequence[str] = (), local: bool = False
) -> list[Listed]:
    """Return the triggers of the named skills, or of all. `local` keeps to the project's own."""
    stores = {store.source: store for store in stores_in_use(library, local)}
    return [_listed(skill, stores) for skill in selection.chosen(library, references, local)]


def count_lacking(library: Library) -> int:
    """Count the skills that `sks triggers generate` would send. Only the index is read."""
    skills = selection.chosen(library, ())
    lacking = [skill for skill in skills if not skill.disabled and not skill.triggers]
    return len(selection.copies(lacking))


def _listed(skill: Skill, stores: dict[str, Store]) -> Listed:
    """Describe a skill by the triggers that count or, if none do, by its stale ones."""
    current = {"header": list(skill.header_triggers)}
    is_hidden = False  # the project's file hides the user's, but for what was taught
    for source, store in stores.items():
        current[source] = store.taught(skill) + ([] if is_hidden else store.current(skill))
        is_hidden = is_hidden or bool(store.current(skill))
    if any(current.values()):
        return _from_sources(skill, "current", current)
    stale = {source: store.stale(skill) for source, store in stores.items()}
    return _from_sources(skill, "stale" if any(stale.values()) else "none", stale)


def _from_sources(skill: Skill, state: State, by_source: dict[str, list[str]]) -> Listed:
    sources = [source for source, triggers in by_source.items() if triggers]
    distinct = dict.fromkeys(trigger for source in sources for trigger in by_source[source])
    return Listed(skill.name, skill.record()["path"], state, sources, list(distinct))
