"""Turns an agent's event into the reply that adds suggestions to its prompt."""

from __future__ import annotations

from sks.base.errors import SksError
from sks.library import MAX_SUGGESTIONS
from sks.library.impatient import ImpatientLibrary
from sks.operations.hook.event import EVENT_NAMES, Event
from sks.operations.hook.memory import Memory
from sks.skills import bridge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.library import Library
    from sks.skills.skill import Skill

_CANDIDATES = 2 * MAX_SUGGESTIONS


def answer(agent: str, event_text: str) -> dict[str, object] | None:
    """Return what the agent is to read on stdout, or None if there is nothing to suggest."""
    if agent not in EVENT_NAMES:
        message = f"There is no hook for {agent!r}, only for {', '.join(EVENT_NAMES)}."
        raise SksError(message, "unknown_agent")
    event = Event(event_text)
    if not event.is_prompt_of(agent):
        return None
    memory = Memory(agent)
    try:
        context = _context(agent, event, memory)
    finally:
        memory.save()
    if context is None:
        return None
    output = {"hookEventName": EVENT_NAMES[agent], "additionalContext": context}
    return {"hookSpecificOutput": output}


def _context(agent: str, event: Event, memory: Memory) -> str | None:
    if not event.is_typed_by_person or event.is_slash_command:
        return None
    library = ImpatientLibrary(event.folder)
    known = memory.suggested_lately(event.conversation)
    fitting = _fitting(library, event.prompt, agent)
    skills = [skill for skill in fitting if skill.name not in known]
    memory.note_prompt(event.conversation, [skill.name for skill in skills])
    if not skills:
        return None
    from sks.operations.hook import context

    return context.for_agent(agent, skills, library.config().roots)


def _fitting(library: Library, prompt: str, agent: str) -> list[Skill]:
    skills = [hit.skill for hit in library.suggest(prompt, _CANDIDATES)]
    skills = [_agents_own(library, skill, agent) for skill in skills]
    wanted = [one for one in skills if one.name not in bridge.NAMES and agent not in one.off_in]
    return wanted[:MAX_SUGGESTIONS]


def _agents_own(library: Library, skill: Skill, agent: str) -> Skill:
    """Return the skill or, if the agent has its own version in the same scope, that one."""
    own_roots = [root.path for root in library.config().roots if root.owner == agent]
    if not own_roots or skill.root in own_roots:
        return skill
    for namesake in library.indexed_under(skill.name):
        if namesake.root in own_roots and namesake.scope == skill.scope and not namesake.disabled:
            return namesake
    return skill
