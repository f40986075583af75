"""Says what would be suggested for a prompt, and which skills fall short."""

from __future__ import annotations

from sks.library import MAX_SUGGESTIONS
from sks.library.sight import ANY_AGENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.library import Library
    from sks.search.hit import Hit

_MOST_NEAR_MISSES = 5


class Trial:
    """The answer in a new conversation of the library's agent."""

    def __init__(self, library: Library, prompt: str, semantic: bool | None = None) -> None:
        limit = MAX_SUGGESTIONS + _MOST_NEAR_MISSES
        hits = library.suggest(prompt, limit, threshold=0, explain=True, semantic=semantic)
        self.suggested = [hit for hit in hits if hit.is_sure_enough][:MAX_SUGGESTIONS]
        others = [hit for hit in hits if hit not in self.suggested]
        self.near_misses: list[Hit] = others[:_MOST_NEAR_MISSES]


def first_hook_agent(project: str) -> str:
    """Return the name of the first agent that runs the hook here, or else `ANY_AGENT`."""
    from sks import agents
    from sks.agents.settings import AgentSettings

    settings = AgentSettings(project)
    return next((agent.name for agent in agents.AGENTS if agent.own_hooks(settings)), ANY_AGENT)
