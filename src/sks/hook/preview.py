"""Shows what the hook would do for a prompt, without running an agent."""

from __future__ import annotations

from sks.agent_view.view import ANY_AGENT
from sks.library import MAX_SUGGESTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.library import Library
    from sks.search.hit import Hit

_MAX_NEAR_MISSES = 5


class SuggestionPreview:
    """What the hook would suggest for a prompt in a new conversation, and the near misses."""

    def __init__(self, library: Library, prompt: str, semantic: bool | None = None) -> None:
        limit = MAX_SUGGESTIONS + _MAX_NEAR_MISSES
        hits = library.suggest(prompt, limit, threshold=0, explain=True, semantic=semantic)
        self.suggested = [hit for hit in hits if hit.meets_threshold][:MAX_SUGGESTIONS]
        others = [hit for hit in hits if hit not in self.suggested]
        self.near_misses: list[Hit] = others[:_MAX_NEAR_MISSES]


def find_first_agent_with_hook(project: str) -> str:
    """Return the first agent that runs the hook in this project, or else `ANY_AGENT`."""
    from sks import agents
    from sks.agents.settings import AgentSettings

    settings = AgentSettings(project)
    return next(
        (agent.name for agent in agents.AGENTS if agent.find_sks_hooks(settings)), ANY_AGENT
    )
