"""Adds one trigger to a skill."""

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.operations.triggers.plain_text import is_plain
from sks.operations.triggers.store import stores_in_use
from sks.skills.skill import MAX_TRIGGER_CHARACTERS, MAX_TRIGGERS, Skill


def add_trigger(library: Library, skill: Skill, text: str) -> None:
    """Store the text beside the skill's other triggers, and bring the index up to date.

    It goes into the user's file, unless the project's has triggers that would hide it there.
    """
    trigger = _checked(text)
    if trigger in skill.triggers:
        return
    stores = stores_in_use(library, local=False)
    store = next((store for store in stores if store.current(skill)), stores[-1])
    with store.editing():
        if len(store.current(skill)) >= MAX_TRIGGERS:
            message = (
                f"{skill.name} has {MAX_TRIGGERS} stored triggers, which is the limit. "
                f"Remove one from {store.path}."
            )
            raise SksError(message, "too_large")
        store.add(skill, trigger)
    if store.project:
        library.notify(f"The trigger is in {store.path}, which your team can read.")
    library.sync()


def _checked(text: str) -> str:
    trigger = " ".join(text.split())
    if not trigger or len(trigger) > MAX_TRIGGER_CHARACTERS:
        limit = f"A trigger has 1 to {MAX_TRIGGER_CHARACTERS} characters"
        raise UsageError(f"{limit}, and this has {len(trigger):,}. Try a prompt of that length.")
    if not is_plain(trigger):
        raise UsageError("A trigger can't hold a control character. Remove it from the prompt.")
    return trigger
