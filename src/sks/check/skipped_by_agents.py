"""The rule of `sks check` that names the agents which would not load a skill in their folders."""

import os
from collections.abc import Iterator
from functools import cache

from sks import agents
from sks.agents.agent import Agent, AgentSkill
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.library import Library
from sks.skills import oddities
from sks.skills.problem import Problem, Severity
from sks.skills.skill import Skill

_REMEDY = Message("Change that. Until then, only the menu names it.")


def find_skipped_by_agents(library: Library, skills: list[Skill]) -> Iterator[Problem]:
    """Cover the installed agents and, for CI, the agent that owns a project's folder."""
    config, locator = library.config(), library.make_skill_locator()
    wanted, installed = {skill.path for skill in skills}, agents.list_installed()
    titles: dict[tuple[str, str], list[str]] = {}
    with_warning = set()
    for agent in (agent for agent in agents.AGENTS if agent.skips):
        for loaded in locator.find_skills_loaded_by(agent, config, all_depths=True):
            skipped_for = [one for one in agent.list_oddities(loaded) if one in agent.skips]
            if not skipped_for or loaded.skill.path not in wanted:
                continue
            key = loaded.skill.path, skipped_for[0]
            is_owner = loaded.scope == "project" and _is_in_own_folder(agent, loaded)
            if is_owner or agent in installed:
                titles.setdefault(key, []).append(agent.title)
            # A project's strict check must not depend on which agents a machine has.
            if is_owner or loaded.scope != "project":
                with_warning.add(key)
    for key, names in titles.items():
        path, oddity = key
        severity: Severity = "warning" if key in with_warning else "note"
        cause = _make_cause(", ".join(names), oddity)
        yield Problem(path, 1, "skipped-by-agent", cause, _REMEDY, severity)


@cache
def _make_cause(titles: str, oddity: str) -> Message:
    cause = oddities.CAUSES[oddity]
    return Message("It is skipped by {agents}, because {cause}.", agents=titles, cause=cause)


def _is_in_own_folder(agent: Agent, loaded: AgentSkill) -> bool:
    level = os.path.dirname(
        os.path.dirname(loaded.path.removesuffix(os.sep + loaded.relative_path))
    )
    return any(is_inside(loaded.path, folder) for folder in agent.own_project_folders(level))
