"""What setting up agents did or would do, and likewise undoing it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sks.base.errors import SksError
from sks.skills.agents import Agent

Part = Literal["server", "hook", "skill"]


class Outcome(NamedTuple):
    """What changes in one agent."""

    agent: Agent
    parts: Sequence[Part] = ()
    """Which of the MCP server, the hook and the bridge skill are added, updated or removed."""
    adopted: Sequence[str] = ()
    """The names of the skills that leave the agent's listing."""
    listed_again: Sequence[str] = ()
    tokens_saved: int = 0
    keeps_listing: str | None = None
    """Why nothing is adopted, if the agent is to keep its own listing."""
    paths: Sequence[str] = ()
    """The files that change."""
    steps: Sequence[str] = ()
    """What is left for the user to do."""
    error: SksError | None = None

    def record(self) -> dict[str, object]:
        return {
            "agent": self.agent.name,
            "parts": list(self.parts),
            "adopted": list(self.adopted),
            "listed_again": list(self.listed_again),
            "tokens_saved": self.tokens_saved,
            "keeps_listing": self.keeps_listing,
            "paths": list(self.paths),
            "steps": list(self.steps),
            "error": str(self.error) if self.error else None,
            "kind": self.error.code if self.error else None,
        }


class Setup(NamedTuple):
    """The outcome for each agent."""

    agents: list[Outcome]
    lacking_triggers: int = 0
    """How many skills `sks triggers generate` could help."""

    @property
    def changed(self) -> bool:
        return any(outcome.paths for outcome in self.agents)

    @property
    def failed(self) -> bool:
        return any(outcome.error for outcome in self.agents)

    def record(self) -> dict[str, object]:
        return {
            "agents": [outcome.record() for outcome in self.agents],
            "changed": self.changed,
            "lacking_triggers": self.lacking_triggers,
        }
