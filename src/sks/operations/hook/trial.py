"""Says what the hook would suggest for a prompt, and which skills fall short."""

import json
from typing import NamedTuple

from sks.library import MAX_SUGGESTIONS, Library
from sks.operations.hook.event import Event
from sks.search.hit import Hit
from sks.skills import bridge

_MOST_NEAR_MISSES = 5


class Trial(NamedTuple):
    suggested: list[Hit]
    near_misses: list[Hit]
    threshold: float
    is_slash_command: bool
    """Whether the hook would pass the prompt over, as a command to the agent."""


def try_prompt(library: Library, prompt: str) -> Trial:
    """Return the answer for a new conversation, in an agent that has no skill switched off."""
    threshold = library.config().suggest_threshold
    if Event(json.dumps({"prompt": prompt})).is_slash_command:
        return Trial([], [], threshold, is_slash_command=True)
    limit = MAX_SUGGESTIONS + _MOST_NEAR_MISSES + len(bridge.NAMES)
    hits = library.suggest(prompt, limit, threshold=0, explain=True)
    hits = [hit for hit in hits if hit.skill.name not in bridge.NAMES]
    suggested = [hit for hit in hits if (hit.confidence or 0) >= threshold][:MAX_SUGGESTIONS]
    others = [hit for hit in hits if hit not in suggested]
    return Trial(suggested, others[:_MOST_NEAR_MISSES], threshold, is_slash_command=False)
