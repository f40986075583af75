"""`sks triggers add`, `rm` and `clear`: edits stored triggers by hand."""

from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.changes.consent import Question
from sks.changes.plan import Plan
from sks.library import Library
from sks.search.text import make_trigger_key
from sks.skills.skill import MAX_TRIGGER_CHARACTERS, MAX_TRIGGERS, Skill
from sks.triggers.file_editor import TriggerStore, is_valid_trigger_text, load_stores, select_skills


class TriggerChange(NamedTuple):
    name: str
    trigger: str
    files: list[str]
    """The files that change."""


def find_target_skill(library: Library, reference: str) -> Skill:
    """Look up a skill. Identical copies, as in two agents' folders, count as one."""
    skills = library.find(reference)
    are_one = len({(skill.digest, skill.scope == "project") for skill in skills}) == 1
    return skills[0] if are_one else library.find_one(reference)


def add_trigger(
    plan: Plan, library: Library, skill: Skill, text: str, *, local: bool = False
) -> TriggerChange:
    """Store a trigger in the user's file or, if `local`, in the project's."""
    trigger = _validate_trigger(text)
    if local:
        select_skills(library, [skill.path], local)  # raises unless it is the project's own skill
    store = TriggerStore(library, local)
    with store.edit(plan):
        if _find_equivalent_triggers(trigger, store.get_manual(skill)):
            return TriggerChange(skill.name, trigger, [])
        if len(store.get_manual(skill)) >= MAX_TRIGGERS:
            message = Message(
                "{name} already has {limit} added triggers, which is the limit. Remove one first.",
                name=skill.name,
                limit=MAX_TRIGGERS,
            )
            raise SksError(message, "too_large")
        store.add_manual(skill, trigger)
    return TriggerChange(skill.name, trigger, [store.path])


def remove_trigger(
    plan: Plan, library: Library, skill: Skill, text: str, *, local: bool = False
) -> TriggerChange:
    """Remove a trigger from both files or, if `local`, from the project's."""
    trigger = _validate_trigger(text)
    files = []
    for store in load_stores(library, local):
        if stored := _find_equivalent_triggers(
            trigger, store.get_manual(skill) + store.get_generated(skill)
        ):
            with store.edit(plan):
                store.remove_some(skill, stored)
            files.append(store.path)
    if _find_equivalent_triggers(trigger, list(skill.header_triggers)):
        message = Message(
            "{name} has that trigger in its header. To remove it, use `sks edit`.", name=skill.name
        )
        if not files:
            raise SksError(message, "not_deletable")
        library.notify(message)
    elif not files:
        message = Message(
            "{name} has no such trigger. To see its triggers, run `sks triggers list {name}`.",
            name=skill.name,
        )
        raise UsageError(message)
    return TriggerChange(skill.name, trigger, files)


def _find_equivalent_triggers(trigger: str, others: list[str]) -> list[str]:
    """Return the triggers that differ only in case and punctuation."""
    return [other for other in others if make_trigger_key(other) == make_trigger_key(trigger)]


def _validate_trigger(text: str) -> str:
    trigger = " ".join(text.split())
    if not trigger or len(trigger) > MAX_TRIGGER_CHARACTERS:
        raise UsageError(
            Message(
                "A trigger must have 1 to {limit} characters, but this has {count:,}.",
                limit=MAX_TRIGGER_CHARACTERS,
                count=len(trigger),
            )
        )
    if not is_valid_trigger_text(trigger):
        raise UsageError(Message("A trigger can't contain a control character. Remove it."))
    return trigger


class ClearResult(NamedTuple):
    cleared: list[str]
    """The names of the skills."""
    files: list[str]
    trashed: list[str]
    """The trash ids of the files' backups."""

    def describe(self) -> str:
        skills = pluralize(len(self.cleared), "skill")
        return f"the triggers of {skills} from {' and '.join(self.files)}"


def clear_triggers(
    plan: Plan, library: Library, references: Sequence[str] = (), *, local: bool = False
) -> ClearResult:
    """Remove the stored triggers of the named skills, or of all. Those in headers stay."""
    skills = select_skills(library, references)
    stores = load_stores(library, local)
    by_store = {
        store: affected
        for store in stores
        if (affected := _filter_skills_with_triggers(skills, store))
    }
    for store, affected in by_store.items():
        with store.edit(plan):
            for skill in affected:
                store.remove_all(skill)
    names = sorted({skill.name for affected in by_store.values() for skill in affected})
    trashed = [store.trash_id for store in by_store if store.trash_id]
    result = ClearResult(names, [store.path for store in by_store], trashed)
    if names:
        plan.require_consent(Question(f"Remove {result.describe()}?"))
    return result


def _filter_skills_with_triggers(skills: list[Skill], store: TriggerStore) -> list[Skill]:
    return [
        skill
        for skill in skills
        if store.get_manual(skill) or store.get_generated(skill) or store.get_stale(skill)
    ]
