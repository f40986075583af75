"""`sks triggers list`: each skill's triggers, and where they come from."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sks.library import Library
from sks.skills.skill import Skill
from sks.triggers.file_editor import (
    TriggerStore,
    find_active_triggers_by_source,
    group_copies,
    load_stores,
    select_skills,
)

State = Literal["current", "stale", "none"]


class SkillTriggers(NamedTuple):
    name: str
    path: str
    state: State
    sources: list[str]
    """Where the triggers are: any of `header`, `project` and `user`."""
    triggers: list[str]


def list_triggers(
    library: Library, references: Sequence[str] = (), local: bool = False
) -> list[SkillTriggers]:
    """List the triggers of the named skills, or all. `local` limits them to the project's."""
    stores = load_stores(library, local)
    return [_describe_skill(skill, stores) for skill in select_skills(library, references, local)]


def count_without_triggers(library: Library) -> int:
    """Count the skills that `sks triggers generate` would send, reading only the index."""
    skills = select_skills(library, ())
    lacking = [skill for skill in skills if not skill.disabled and not skill.triggers]
    return len(group_copies(lacking))


def _describe_skill(skill: Skill, stores: list[TriggerStore]) -> SkillTriggers:
    """Report a skill's active triggers or, if it has none, its stale ones."""
    current = {
        "header": list(skill.header_triggers),
        **find_active_triggers_by_source(skill, stores),
    }
    if any(current.values()):
        return _combine_trigger_sources(skill, "current", current)
    stale = {store.source: store.get_stale(skill) for store in stores}
    return _combine_trigger_sources(skill, "stale" if any(stale.values()) else "none", stale)


def _combine_trigger_sources(
    skill: Skill, state: State, by_source: dict[str, list[str]]
) -> SkillTriggers:
    sources = [source for source, triggers in by_source.items() if triggers]
    distinct = dict.fromkeys(trigger for source in sources for trigger in by_source[source])
    return SkillTriggers(skill.name, skill.record()["path"], state, sources, list(distinct))
