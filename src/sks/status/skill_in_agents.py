"""Explains how each agent sees one skill."""

import os
from typing import Literal, NamedTuple

from sks import agents
from sks.agent_view.offered_skills import build_view, find_withheld_skills
from sks.agents.agent import Agent, ListingEntry
from sks.agents.listing import Listing
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.base import app_paths
from sks.base.message import Message
from sks.config.settings import Config
from sks.library import Library
from sks.skills import oddities
from sks.skills.locator import SkillLocator
from sks.skills.skill import Skill

State = Literal["listed", "menu", "search", "withheld", "unreachable"]


class SkillInAgent(NamedTuple):
    agent: Agent
    state: State
    reason: str

    def record(self) -> dict[str, object]:
        return {"agent": self.agent.name, "state": self.state, "reason": self.reason}


def explain_for_each_agent(library: Library, skill: Skill) -> list[SkillInAgent]:
    for_agents = Library(library.start, library.paths, for_agent=True)
    config, locator = for_agents.config(), for_agents.make_skill_locator()
    return [
        SkillInAgent(agent, *_explain(agent, skill, config, locator))
        for agent in agents.list_installed()
    ]


def _explain(
    agent: Agent, skill: Skill, config: Config, locator: SkillLocator
) -> tuple[State, str]:
    settings = AgentSettings(config.project, start=config.start)
    listing = Listing(agent, locator.find_skills_loaded_by(agent, config), settings)
    why_off = _explain_why_off(agent, skill, listing, settings)
    why_off = why_off or find_withheld_skills(agent, locator.skills, listing, settings).get(
        skill.digest
    )
    for entry in listing.entries:
        if (
            entry.agent_skill.skill.digest == skill.digest
            and entry.agent_skill.skill.name == skill.name
        ):
            return "listed", _describe_entry(agent, entry, listing, why_off)
    if why_off:
        return "withheld", Message("{reason}.", reason=why_off)
    view = build_view(agent, config, locator, settings)
    if (other := view.get_agents_version(skill)) is not skill:
        path = app_paths.abbreviate_home(other.path)
        return "withheld", Message("it lists another copy, which differs: {path}", path=path)
    same_name = [one for one in locator.skills if one.name == skill.name and view.may_offer(one)]
    winner = min(same_name, key=lambda one: one.sort_key, default=skill)
    if not (
        agent.gets_menu(settings)
        or agent.has_sks_server(settings)
        or agent.find_sks_hooks(settings)
    ):
        remedy: str = f"`sks setup {agent.name}`"
        if skill.folder:
            link = f"`sks link {skill.name} --agent {agent.name}`"
            remedy = Message("{one} or {other}", one=link, other=remedy)
        return "unreachable", Message(
            "{reason}, and it gets no menu. Run {remedy}.",
            reason=_explain_why_not_listed(agent, skill, listing),
            remedy=remedy,
        )
    if winner.digest != skill.digest:
        path = app_paths.abbreviate_home(winner.path)
        return "search", Message("its name stands for another skill: {path}", path=path)
    if skill.name in view.names_in_menu:
        reason = _explain_why_not_listed(agent, skill, listing)
        return "menu", Message("{reason}, so sks sends its name.", reason=reason)
    if not agent.gets_menu(settings):
        return "search", Message("the agent gets no menu. `sks status` says why.")
    return "search", Message("the menu has no room for its name.")


def _explain_why_not_listed(agent: Agent, skill: Skill, listing: Listing) -> Message:
    for loaded in listing.loaded:
        if loaded.skill.path == skill.path and agent.is_known_to_skip(loaded):
            causes = (
                oddities.CAUSES[one] for one in agent.list_oddities(loaded) if one in agent.skips
            )
            cause = next(causes, Message("it is in a parent folder"))
            return Message("the agent skips it because {cause}", cause=cause)
    return Message("the agent doesn't list it")


def _explain_why_off(
    agent: Agent, skill: Skill, listing: Listing, settings: AgentSettings
) -> str | None:
    overrides = AgentOverrides(agent, settings)
    for loaded in listing.loaded:
        if loaded.skill.path == skill.path and (file := overrides.find_file_that_turns_off(loaded)):
            return Message("you turned it off in {path}", path=app_paths.abbreviate_home(file))
    if skill.disabled_by_header:
        return Message("it is disabled in its header")
    if skill.off_in_project:
        return Message("it is turned off in this project")
    return Message("you turned it off in every agent that has it") if skill.disabled else None


def _describe_entry(
    agent: Agent, entry: ListingEntry, listing: Listing, why_off: str | None
) -> str:
    loaded = entry.agent_skill
    text = Message("from {path}", path=app_paths.abbreviate_home(os.path.dirname(loaded.path)))
    if listing.names_only or loaded.state == "name only":
        text = Message("{text}, by name only", text=text)
    elif entry.lost_description:
        text = Message("{text}, and its description may not fit", text=text)
    if not (why_off and loaded.skill.disabled):
        return Message("{text}.", text=text)
    text = Message("{text}, although {reason}", text=text, reason=why_off)
    if loaded.skill.off_in_project and not agent.build_project_override(loaded, ""):
        return Message("{text}: {reason}", text=text, reason=agent.why_no_project_override)
    return Message("{text}.", text=text)
