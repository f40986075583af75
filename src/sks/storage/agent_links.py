"""Chooses the agents into which a new skill is linked unasked: those that have been set up."""

import os
from collections.abc import Callable

from sks import agents
from sks.agents import codex
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base.paths import lineage, real_place
from sks.skills.listing import recorded_additions
from sks.skills.source.choosing import Candidate
from sks.storage.store import Store, points_to


class SetUpAgents:
    """A project's store has none, as its agents' folders are the team's."""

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
