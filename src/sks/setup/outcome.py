"""The results of `setup` and `connect`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from sks.agents.added_settings import Addition
from sks.agents.agent import Agent
from sks.base.errors import SksError, as_sks_error
from sks.base.text import pluralize
from sks.changes.consent import Question
from sks.changes.plan import Plan

Part = Literal["server", "hook", "skill", "budget"]
_PARTS = {
    "server": "the MCP server",
    "hook": "the hook",
    "skill": "a skill that teaches it to search",
    "budget": "a budget for the descriptions in its listing",
}


class AgentOutcome(NamedTuple):
    """What changes in one agent."""

    agent: Agent
    added: Sequence[Part] = ()
    """The parts that are added or updated."""
    removed: Sequence[Part] = ()
    under_budget: Sequence[str] = ()
    """The names of the skills that a new budget covers."""
    listed_again: Sequence[str] = ()
    described: Sequence[str] = ()
    """The skills given to `--except`."""
    tokens_saved: int = 0
    """The net saving per conversation, including what sks adds. It may be negative."""
    keeps_listing: str | None = None
    """If the listing is not shortened, the reason."""
    paths: Sequence[str] = ()
    """The files that change."""
    remaining_steps: Sequence[str] = ()
    error: SksError | None = None

    def describe(self, is_done: bool) -> Iterator[str]:
        if self.error:
            yield f"Failed: {self.error}"
            return
        for part in self.added:
            yield f"{'Added' if is_done else 'Will add'} {_PARTS[part]}"
        for part in self.removed:
            yield f"{'Removed' if is_done else 'Will remove'} {_PARTS[part]}"
        if self.listed_again:
            yield f"Put {pluralize(len(self.listed_again), 'skill')} back in its listing"
        if self.described:
            yield f"Its model always gets the description of {', '.join(self.described)}"
        elif not self.paths:
            yield "Nothing to change"
        if self.keeps_listing:
            yield f"Its skill listing is unchanged, because {self.keeps_listing}"
        if self.paths and self.tokens_saved:
            change = "fewer" if self.tokens_saved > 0 else "more"
            yield f"Net effect: about {abs(self.tokens_saved):,} {change} tokens per conversation"
        if "budget" in self.added:
            yield "A model with a context window under a million tokens saves less, or nothing"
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
            "steps": self.remaining_steps,
            "error": str(self.error) if self.error else None,
            "kind": self.error.code if self.error else None,
        }


class SetupResult(NamedTuple):
    agents: list[AgentOutcome]
    lacking_triggers: int = 0
    """The number of skills without triggers."""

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


def plan_for_each_agent(
    plan: Plan, chosen: list[Agent], change: Callable[[Plan, Agent], AgentOutcome]
) -> SetupResult:
    """Plan a change in each agent, recording failures, and ask for consent once."""
    outcomes = []
    for agent in chosen:
        try:
            with plan.all_or_nothing():
                outcomes.append(change(plan, agent))
        except (SksError, OSError) as error:
            outcomes.append(AgentOutcome(agent, error=as_sks_error(error)))
    result = SetupResult(outcomes)
    if result.changed:
        plan.require_consent(Question("Make these changes?", list(result.describe(is_done=False))))
    return result


def list_changed_parts(changed: Sequence[Addition], has_skill: bool = False) -> list[Part]:
    """Return the parts that these additions belong to, plus the bridge skill if `has_skill`."""
    purposes = {addition.purpose for addition in changed}
    return [part for part in get_args(Part) if part in purposes or (part == "skill" and has_skill)]


def list_skill_names(changed: Sequence[Addition]) -> list[str]:
    return [addition.skill for addition in changed if addition.skill]


class ConnectResult(NamedTuple):
    """The result of `connect`: its target file, and the files that change."""

    path: str
    paths: Sequence[str]
    snippet: str = ""
    """The addition, as text that the user could paste."""
    remaining_steps: Sequence[str] = ()

    @property
    def changed(self) -> bool:
        return bool(self.paths)

    def record(self) -> dict[str, object]:
        return {
            "path": self.path,
            "changed": self.changed,
            "paths": self.paths,
            "steps": self.remaining_steps,
        }
