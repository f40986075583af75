"""The links by which agents reach a skill in a store: which there are, and which to make."""

import os
from collections.abc import Callable

from sks import agents
from sks.agents import codex
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.iterables import first_by
from sks.base.paths import lineage, points_to, real_place, target_of
from sks.skills.agent_folders import project_folders
from sks.skills.listing import recorded_additions
from sks.skills.source.choosing import Candidate
from sks.storage import receipts
from sks.storage.plan import Plan
from sks.storage.store import Installed, Store


class SetUpAgents:
    """The agents into which a new skill is linked unasked: those that have been set up.

    A project's store has none, as its agents' folders are the team's.
    """

    def __init__(self, store: Store, notify: Callable[[str], object], declined: bool) -> None:
        record = None if declined or store.project else recorded_additions(AgentSettings())
        names = record.agents_set_up() if record else set()
        self._agents = [agent for agent in agents.AGENTS if agent.name in names and agent.user]
        self._notify = notify

    def for_candidate(self, candidate: Candidate, folder: str, named: list[str]) -> list[str]:
        """Return the agents for a skill from a source, which is to be in this folder."""
        if not candidate.is_folder:
            if named:
                self._notify(
                    f"{candidate.name} is a script, which no agent loads, so it gets no link."
                )
            return []
        if codex.is_only_called_by_name(candidate.unit):
            return named  # only Codex heeds that policy, and others read its folder
        return self.for_skill(folder, named, candidate.disabled)

    def for_skill(self, folder: str, named: list[str], is_disabled: bool = False) -> list[str]:
        """Return the `named` agents, and then each other that would lack the skill in this folder.

        Agents read each other's folders, so one link may serve several.
        """
        chosen = list(map(agents.named, named))
        for agent in self._agents:
            if is_disabled and not agent.obeys_disabled_flag:
                continue  # its model would be offered what is only for calling by name
            served = {other.user_folders()[0] for other in chosen if other.user}
            if served.isdisjoint(agent.user_folders()) and self._is_free_in(agent, folder):
                chosen.append(agent)
        return [agent.name for agent in chosen]

    def _is_free_in(self, agent: Agent, folder: str) -> bool:
        for home in agent.user_folders():
            place = os.path.join(home, os.path.basename(folder))
            is_this_skill = points_to(place, folder) or real_place(place) == real_place(folder)
            if os.path.lexists(place) and not is_this_skill:
                self._notify(f"{agent.title} keeps its own {place}, and gets no link.")
                return False
        nearest = next(filter(os.path.lexists, lineage(agent.user_folders()[0])))
        if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
            self._notify(f"{agent.title} gets no link, as {nearest} is no folder to write to.")
            return False
        return True


def links_in_skill_folders(project: str) -> list[str]:
    """Return the links that stand directly in `sks`'s folders and in those of agents."""
    folders = [places.own_skills(), places.local_skills(project)]
    folders += project_folders(project)
    folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
    existing = [folder for folder in folders if os.path.isdir(folder)]
    links: list[str] = []
    for folder in first_by(existing, os.path.realpath).values():
        links += [child.path for child in os.scandir(folder) if child.is_symlink()]
    return sorted(links)


class LinkIndex:
    """Those of some paths that are links, by where they lead."""

    def __init__(self, paths: list[str]) -> None:
        self._to: dict[str, list[str]] = {}
        for link in first_by(filter(os.path.islink, paths), real_place).values():
            self._to.setdefault(target_of(link), []).append(link)

    def to(self, path: str) -> list[str]:
        """Return the links that lead straight to the path."""
        return self._to.get(real_place(path), [])


def update_links(plan: Plan, installed: Installed, agent_names: list[str]) -> list[str]:
    """Remove a skill's stale links, and make and return those that these agents lack."""
    missing = installed.store.missing_links(agent_names, installed.folder)
    for link in stale_links(installed):
        plan.delete(link)
    for link in missing:
        installed.store.link(plan, link, installed.folder)
    return missing


def stale_links(installed: Installed) -> list[str]:
    """Return the links that were made for agents which the skill's entry no longer names."""

    def links_by_place(agent_names: list[str]) -> dict[str, str]:
        known = map(agents.named, agent_names)
        links = (installed.store.link_place(agent, installed.folder) for agent in known)
        return {real_place(link): link for link in links if link}

    receipt = receipts.of(installed.folder)
    wanted = links_by_place(installed.entry.agents)
    return [
        link
        for place, link in links_by_place((receipt and receipt.agents) or []).items()
        if place not in wanted and points_to(link, installed.folder)
    ]
