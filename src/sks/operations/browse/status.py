"""Reports where `sks` looks, what it found, and what agents pay to know of their skills."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from sks.library import Library
from sks.skills import agents
from sks.skills.cost import context_cost
from sks.skills.locations import Locations
from sks.skills.skill import Skill

_HEAVIEST = 3


class RootStatus(NamedTuple):
    path: str
    scope: str
    owner: str
    exists: bool
    skills: int


class IndexStatus(NamedTuple):
    path: str | None
    """The index's folder, or None if it lives in memory."""
    age_seconds: int
    bytes: int


class SkillCost(NamedTuple):
    name: str
    tokens: int


class AgentCost(NamedTuple):
    """What the skills in an agent's folders add to each of its conversations."""

    agent: str
    skills: int
    tokens: int
    heaviest: list[SkillCost]

    def record(self) -> dict[str, object]:
        return self._asdict() | {"heaviest": [cost._asdict() for cost in self.heaviest]}


class Status(NamedTuple):
    project: str
    skills: int
    problems: int
    roots: list[RootStatus]
    search_index: IndexStatus
    agents: list[AgentCost]

    def record(self) -> dict[str, object]:
        return {
            "project": self.project,
            "skills": self.skills,
            "problems": self.problems,
            "roots": [root._asdict() for root in self.roots],
            "index": self.search_index._asdict(),
            "agents": [cost.record() for cost in self.agents],
        }


def status(library: Library) -> Status:
    """Return the state of the library, its index and the agents' folders."""
    places = library.located()
    snapshot = library.snapshot()
    return Status(
        project=library.project,
        skills=snapshot.state.skill_count,
        problems=len(library.problems()),
        roots=_roots(library, places),
        search_index=IndexStatus(
            path=snapshot.folder,
            age_seconds=int(time.time() - snapshot.state.checked_at),
            bytes=snapshot.state.size_in_bytes,
        ),
        agents=_agent_costs(library, places),
    )


def _roots(library: Library, places: Locations) -> list[RootStatus]:
    config = library.config()
    existing = {root.path for root in config.roots}
    return [
        RootStatus(
            path=root.path,
            scope=root.scope,
            owner=root.owner,
            exists=root.path in existing,
            skills=len(places.below(root.path)),
        )
        for root in config.candidate_roots()
    ]


def _agent_costs(library: Library, places: Locations) -> list[AgentCost]:
    """Return the cost for each agent that has one."""
    found = []
    for agent in agents.installed():
        loaded = places.loaded_by(agent, library.config())
        if costs := _heaviest_first(one.skill for one in loaded):
            tokens = sum(cost.tokens for cost in costs)
            found.append(AgentCost(agent.name, len(costs), tokens, costs[:_HEAVIEST]))
    return found


def _heaviest_first(skills: Iterable[Skill]) -> list[SkillCost]:
    """Return the costs of the skills, leaving out those that cost nothing."""
    costs = [SkillCost(skill.name, context_cost(skill)) for skill in skills]
    paid = [cost for cost in costs if cost.tokens]
    return sorted(paid, key=lambda cost: (-cost.tokens, cost.name))
