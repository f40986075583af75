"""The data for the Overview page: the agents, and the library's problems by skill."""

from pathlib import PurePath
from typing import NamedTuple

from sks.check import report
from sks.library import Library
from sks.setup.mcp_entry import UserServers
from sks.skills.problem import Problem
from sks.skills.skill import Skill
from sks.status.agent_status import AgentStatus, list_agent_statuses

MAX_PROBLEMS = 50


class SkillProblem(NamedTuple):
    problem: Problem
    skill: Skill | None
    """None if the file is not a skill, or is too broken to be read as one."""


class Overview(NamedTuple):
    skill_count: int
    agents: list[AgentStatus]
    """The installed agents, the most expensive first."""
    problems: list[SkillProblem]
    """At most `MAX_PROBLEMS`, with errors first."""
    problem_count: int


def get_overview(library: Library, servers: UserServers, with_warnings: bool = False) -> Overview:
    """Including warnings runs all of `check`, which is slower."""
    if with_warnings:
        problems = set(report.run_check(library).problems)
    else:
        problems = {*report.find_errors(library), *library.problems()}
    ordered = sorted(problems, key=lambda item: (item.severity != "error", item))
    skills = library.skills(thorough=False)
    by_path = {skill.path: skill for skill in skills}
    return Overview(
        skill_count=len(skills),
        agents=sorted(list_agent_statuses(library, servers), key=lambda agent: -agent.cost.tokens),
        problems=[
            SkillProblem(item, _find_owning_skill(item.path, by_path))
            for item in ordered[:MAX_PROBLEMS]
        ],
        problem_count=len(problems),
    )


def _find_owning_skill(path: str, by_path: dict[str, Skill]) -> Skill | None:
    """Return the skill that this file is, or is bundled with."""
    candidates = [path, *(str(folder / "SKILL.md") for folder in PurePath(path).parents)]
    return next((by_path[item] for item in candidates if item in by_path), None)
