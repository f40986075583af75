"""Turns an agent's event into the reply that adds the menu or suggestions to its conversation."""

from __future__ import annotations

from sks.base.errors import SksError
from sks.library.impatient import ImpatientLibrary
from sks.operations.hook.event import Event
from sks.operations.hook.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.library import Library
    from sks.library.sight import Sight


def answer(agent: str, event_text: str) -> dict[str, object] | None:
    """Return what the agent is to read on stdout, or None if there is nothing to say."""
    event = Event(event_text)
    library = ImpatientLibrary(event.folder, agent)
    sight = library.sight()
    if sight.prompt_event is None:
        raise SksError(f"There is no hook for {agent!r}.", "unknown_agent")
    event_name = event.name or sight.prompt_event
    is_prompt = event_name == sight.prompt_event
    if not is_prompt and not event.is_start:
        return None  # other agents run Claude Code's hooks too
    memory = Memory(agent)
    try:
        text = (
            _suggestions(library, sight, event, memory)
            if is_prompt
            else _menu(sight, event, memory)
        )
    finally:
        memory.save()
    if not text:
        return None
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


def _menu(sight: Sight, event: Event, memory: Memory) -> str:
    if event.is_in_subagent:
        return sight.menu
    if event.is_resumed and memory.has_sent(event.conversation, sight.menu):
        return ""
    memory.note_start(event.conversation, sight.menu)
    return sight.menu


def _suggestions(library: Library, sight: Sight, event: Event, memory: Memory) -> str:
    if not event.is_typed_by_person:
        return ""
    known = memory.suggested_lately(event.conversation)
    skills = [hit.skill for hit in library.suggest(event.prompt) if hit.skill.name not in known]
    memory.note_prompt(event.conversation, [skill.name for skill in skills])
    if not skills:
        return ""
    from sks.operations.hook import context

    return context.of_suggestions(skills, sight)
