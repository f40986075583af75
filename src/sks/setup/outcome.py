"""What `setup` and `connect` did, or would do."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from sks.agents.agent import Agent
from sks.base.errors import SksError, explained
from sks.base.text import count
from sks.skills.additions import Addition
from sks.storage.plan import Plan, Question

Part = Literal["server", "hook", "skill", "budget"]
_PARTS = {
    "server": "the MCP server",
    "hook": "the hook",
    "skill": "a skill that teaches it to search",
    "budget": "a budget for the descriptions in its listing",
}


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
    to_do: Sequence[str] = ()
    """What is left for the user to do."""
    error: SksError | None = None

    def describe(self, is_done: bool) -> Iterator[str]:
        if self.error:
            yield f"Failed: {self.error}"
            return
        for part in self.added:
            yield f"Set up {_PARTS[part]}"
        for part in self.removed:
            yield f"{'Removed' if is_done else 'Remove'} {_PARTS[part]}"
        if self.listed_again:
            yield f"Put {count(len(self.listed_again), 'skill')} back in its listing"
        if not self.paths:
            yield "Nothing to change"
        if self.keeps_listing:
            yield f"It keeps its own listing, as {self.keeps_listing}"
        if self.paths and self.tokens_saved:
            change = "fewer" if self.tokens_saved > 0 else "more"
            yield f"In all, about {abs(self.tokens_saved):,} {change} tokens in each conversation"
        for path in self.paths:
            yield f"File: {path}"

    def record(self) -> dict[str, object]:
        return {
            "agent": self.agent.name,
            "parts": [*self.added, *self.removed],
            "adopted": self.under_budget,
            "listed_again": self.listed_again,
            "tokens_saved": self.tokens_saved,
            "keeps_listing": self.keeps_listing,
            "paths": self.paths,
            "steps": self.to_do,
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

    def describe(self, is_done: bool) -> Iterator[str]:
        for outcome in self.agents:
            yield outcome.agent.title
            yield from (f"  {line}" for line in outcome.describe(is_done))

    def record(self) -> dict[str, object]:
        return {
            "agents": self.agents,
            "changed": self.changed,
            "lacking_triggers": self.lacking_triggers,
        }


def for_each_agent(
    plan: Plan, chosen: list[Agent], change: Callable[[Plan, Agent], Outcome]
) -> Setup:
    """Plan a change in each agent that allows it, and ask for consent to all at once."""
    outcomes = []
    for agent in chosen:
        try:
            with plan.all_or_nothing():
                outcomes.append(change(plan, agent))
        except (SksError, OSError) as error:
            outcomes.append(Outcome(agent, error=explained(error)))
    result = Setup(outcomes)
    if result.changed:
        plan.require_consent(Question("Make these changes?", list(result.describe(is_done=False))))
    return result


def parts_of(changed: Sequence[Addition], has_skill: bool = False) -> list[Part]:
    """Return the parts that these additions belong to, and the bridge skill if it changes too."""
    purposes = {addition.purpose for addition in changed}
    return [part for part in get_args(Part) if part in purposes or (part == "skill" and has_skill)]


def skills_of(changed: Sequence[Addition]) -> list[str]:
    """Return the names of the skills that the switches among these additions are for."""
    return [addition.skill for addition in changed if addition.skill]


class Change(NamedTuple):
    """What `connect` did, or would do: the file that it concerns, and the files that change."""

    path: str
    paths: Sequence[str]
    pasteable: str = ""
    """What is added to a settings file, as the user would paste it."""
    to_do: Sequence[str] = ()
    """What is left for the user to do."""

    @property
    def changed(self) -> bool:
        return bool(self.paths)

    def record(self) -> dict[str, object]:
        return {
            "path": self.path,
            "changed": self.changed,
            "paths": self.paths,
            "steps": self.to_do,
        }
