"""What setting up agents did or would do, and likewise undoing it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from sks.agents.agent import Agent
from sks.base.errors import SksError
from sks.skills.additions import Addition

Part = Literal["server", "hook", "skill", "budget"]


class Outcome(NamedTuple):
    """What changes in one agent."""

    agent: Agent
    added: Sequence[Part] = ()
    """Which of the MCP server, the hook, the bridge skill and the budget are added or updated."""
    removed: Sequence[Part] = ()
    under_budget: Sequence[str] = ()
    """The names of the skills that a new budget covers."""
    listed_again: Sequence[str] = ()
    tokens_saved: int = 0
    """The net change in each conversation, with what `sks` itself adds. It may be negative."""
    keeps_listing: str | None = None
    """Why the listing is not shortened, if it is not."""
    paths: Sequence[str] = ()
    """The files that change."""
    steps: Sequence[str] = ()
    """What is left for the user to do."""
    error: SksError | None = None

    def record(self) -> dict[str, object]:
        return {
            "agent": self.agent.name,
            "parts": [*self.added, *self.removed],
            "adopted": list(self.under_budget),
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


def parts_of(changed: Sequence[Addition], has_skill: bool = False) -> list[Part]:
    """Return the parts that these additions belong to, and the bridge skill if it changes too."""
    purposes = {addition.purpose for addition in changed}
    return [part for part in get_args(Part) if part in purposes or (part == "skill" and has_skill)]


def skills_of(changed: Sequence[Addition]) -> list[str]:
    """Return the names of the skills that the switches among these additions are for."""
    return [addition.skill for addition in changed if addition.skill]
