"""Adds one trigger to a skill, removes one, or clears all that are stored."""

from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.text import count
from sks.library import Library
from sks.search.text import trigger_key
from sks.skills.skill import MAX_TRIGGER_CHARACTERS, MAX_TRIGGERS, Skill
from sks.storage.plan import Plan, Question
from sks.triggers.stored import TriggerStore, chosen_skills, is_plain, stores_in_use


class Taught(NamedTuple):
    name: str
    trigger: str
    files: list[str]
    """The files that change."""


def skill_named(library: Library, reference: str) -> Skill:
    """Return the skill to teach. Identical copies, as in two agents' folders, count as one."""
    skills = library.find(reference)
    are_one = len({(skill.digest, skill.scope == "project") for skill in skills}) == 1
    return skills[0] if are_one else library.find_one(reference)


def add(plan: Plan, library: Library, skill: Skill, text: str, *, local: bool = False) -> Taught:
    """Store the text beside the skill's other triggers: in the user's file, unless `local`."""
    trigger = _checked(text)
    if local:
        chosen_skills(library, [skill.path], local)  # it refuses another's skill
    store = TriggerStore(library, local)
    with store.editing(plan):
        if _like(trigger, store.taught(skill)):
            return Taught(skill.name, trigger, [])
        if len(store.taught(skill)) >= MAX_TRIGGERS:
            message = f"{skill.name} has been taught {MAX_TRIGGERS} triggers, which is the limit."
            raise SksError(f"{message} Remove one first.", "too_large")
        store.teach(skill, trigger)
    return Taught(skill.name, trigger, [store.path])


def remove(plan: Plan, library: Library, skill: Skill, text: str, *, local: bool = False) -> Taught:
    """Remove the trigger from both files or, if `local`, from the project's."""
    trigger = _checked(text)
    files = []
    for store in stores_in_use(library, local):
        if stored := _like(trigger, store.taught(skill) + store.current(skill)):
            with store.editing(plan):
                store.forget(skill, stored)
            files.append(store.path)
    if _like(trigger, list(skill.header_triggers)):
        message = f"{skill.name} has that trigger in its header. `sks edit` can remove it there."
        if not files:
            raise SksError(message, "not_deletable")
        library.notify(message)
    elif not files:
        message = f"{skill.name} has no such trigger. `sks triggers list` shows a skill's triggers."
        raise UsageError(message)
    return Taught(skill.name, trigger, files)


def _like(trigger: str, others: list[str]) -> list[str]:
    """Return those that differ from it in letter case and punctuation at most."""
    return [other for other in others if trigger_key(other) == trigger_key(trigger)]


def _checked(text: str) -> str:
    trigger = " ".join(text.split())
    if not trigger or len(trigger) > MAX_TRIGGER_CHARACTERS:
        limit = f"A trigger has 1 to {MAX_TRIGGER_CHARACTERS} characters"
        raise UsageError(f"{limit}, and this has {len(trigger):,}. Try a prompt of that length.")
    if not is_plain(trigger):
        raise UsageError("A trigger can't hold a control character. Remove it from the prompt.")
    return trigger


# Removes stored triggers. Those in a skill's header stay.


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
    skills = chosen_skills(library, references)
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
        plan.require_consent(Question(f"Remove {result.describe()}?"))
    return result


def _with_triggers(skills: list[Skill], store: TriggerStore) -> list[Skill]:
    return [one for one in skills if store.taught(one) or store.current(one) or store.stale(one)]
