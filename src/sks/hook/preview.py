"""Shows what the hook would do for a prompt, without running an agent."""

from __future__ import annotations

from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.view import ANY_AGENT
from sks.library import MAX_SUGGESTIONS
from sks.search import text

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
        self.unavailable = _find_named_but_unavailable(library, prompt)
        """The skills that the prompt names but that can't be suggested, each with the reason."""


def _find_named_but_unavailable(library: Library, prompt: str) -> dict[str, str]:
    words = f" {' '.join(text.tokenize(prompt))} "
    named = [
        one
        for one in library.skills(thorough=False)
        if f" {' '.join(text.tokenize(one.name))} " in words
    ]
    view = library.get_agent_view() if isinstance(library, AgentLibrary) else None
    offered = {one.name for one in named if (view.may_offer(one) if view else not one.disabled)}
    reasons = {}
    for skill in named:
        if skill.name not in offered:
            state = "disabled in this project" if skill.off_in_project else "disabled"
            reasons[skill.name] = (
                f"it is {state if skill.disabled else 'withheld from this agent'}. See `sks "
                f"status {skill.name}`"
            )
    return reasons


def find_first_agent_with_hook(project: str) -> str:
    """Return the first agent that runs the hook in this project, or else `ANY_AGENT`."""
    from sks import agents
    from sks.agents.settings import AgentSettings

    settings = AgentSettings(project)
    return next(
        (agent.name for agent in agents.AGENTS if agent.find_sks_hooks(settings)), ANY_AGENT
    )
