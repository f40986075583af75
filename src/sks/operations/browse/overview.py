"""Sums up the agents and the library's problems, with the skill that each line is about."""

from pathlib import PurePath
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent
from sks.base.firsts import first_by
from sks.library import Library
from sks.operations.browse.agent_status import AgentStatus, agent_status
from sks.operations.check import report
from sks.skills.locations import Locations
from sks.skills.problem import Problem
from sks.skills.skill import Skill

MOST_PROBLEMS = 50


class Weight(NamedTuple):
    name: str
    tokens: int
    skill: Skill | None


class AgentOverview(NamedTuple):
    status: AgentStatus
    heaviest: list[Weight]


class SkillProblem(NamedTuple):
    problem: Problem
    skill: Skill | None
    """None if the file is no skill, or too broken to be read as one."""


class Overview(NamedTuple):
    skill_count: int
    agents: list[AgentOverview]
    """The installed agents, with the costliest listing first."""
    problems: list[SkillProblem]
    """At most `MOST_PROBLEMS`, with errors first."""
    problem_count: int


def overview(library: Library, with_warnings: bool = False) -> Overview:
    """Return the overview. Looking for warnings runs the whole of `check`, which is slower."""
    if with_warnings:
        problems = set(report.check(library).problems)
    else:
        problems = {*report.errors(library), *library.problems()}
    ordered = sorted(problems, key=lambda one: (one.severity != "error", one))
    skills = library.skills(thorough=False)
    by_path = {skill.path: skill for skill in skills}
    located = library.located()
    installed = [_of_agent(agent, library, located) for agent in agents.installed()]
    return Overview(
        skill_count=len(skills),
        agents=sorted(installed, key=lambda agent: -agent.status.listing.tokens),
        problems=[SkillProblem(one, _owner(one.path, by_path)) for one in ordered[:MOST_PROBLEMS]],
        problem_count=len(problems),
    )


def _of_agent(agent: Agent, library: Library, located: Locations) -> AgentOverview:
    status = agent_status(agent, library.config(), located)
    loaded = first_by(located.loaded_by(agent, library.config()), lambda one: one.skill.name)
    heaviest = [
        Weight(name, tokens, loaded[name].skill if name in loaded else None)
        for name, tokens in status.listing.heaviest
    ]
    return AgentOverview(status, heaviest)


def _owner(path: str, by_path: dict[str, Skill]) -> Skill | None:
    """Return the skill that the file is, or that bundles it."""
    candidates = [path, *(str(folder / "SKILL.md") for folder in PurePath(path).parents)]
    return next((by_path[one] for one in candidates if one in by_path), None)
