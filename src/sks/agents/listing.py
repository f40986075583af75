"""Computes the list of skills that an agent sends to its model, and its cost in tokens.

Only the skills in the agent's folders and plugins are counted, not its built-in ones.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from sks.agents.agent import Agent, AgentSkill, ListingEntry
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.skills.skill import Skill, estimate_tokens

_COSTLIEST_COUNT = 3


class SkillCost(NamedTuple):
    skill: Skill
    tokens: int

    def record(self) -> dict[str, object]:
        return {"name": self.skill.name, "tokens": self.tokens}


class PluginCost(NamedTuple):
    name: str
    skills: int
    tokens: int


class Listing:
    """The skill list that an agent sends under these settings."""

    def __init__(self, agent: Agent, loaded: list[AgentSkill], settings: AgentSettings) -> None:
        overrides = AgentOverrides(agent, settings)
        self.loaded = [item._replace(state=overrides.state_of(item)) for item in loaded]
        on = [item for item in self.loaded if item.state in ("listed", "name only")]
        on = [item for item in on if not agent.is_known_to_skip(item)]
        if agent.obeys_disabled_flag:
            on = [item for item in on if not item.skill.disabled_by_header]
        self.entries = agent.build_listing(on, settings)
        self.names_only = agent.lists_names_only(settings)

    @property
    def skills(self) -> int:
        """The number of skills listed, with or without a description."""
        return len(self.entries)

    @property
    def tokens(self) -> int:
        return _count_tokens(self.entries)

    @property
    def dropped_descriptions(self) -> int:
        """The number of descriptions dropped to fit the agent's budget."""
        return len([entry for entry in self.entries if entry.lost_description])

    @property
    def heaviest(self) -> list[SkillCost]:
        costs = [
            SkillCost(entry.agent_skill.skill, estimate_tokens(entry.text))
            for entry in self.entries
        ]
        return sorted(costs, key=lambda cost: (-cost.tokens, cost.skill.name))[:_COSTLIEST_COUNT]

    @property
    def plugins(self) -> list[PluginCost]:
        """The cost of each plugin, highest first."""
        by_plugin = defaultdict(list)
        for entry in self.entries:
            if entry.agent_skill.plugin:
                by_plugin[entry.agent_skill.plugin].append(entry)
        costs = [PluginCost(name, len(own), _count_tokens(own)) for name, own in by_plugin.items()]
        return sorted(costs, key=lambda cost: (-cost.tokens, cost.name))


def _count_tokens(entries: list[ListingEntry]) -> int:
    return estimate_tokens("".join(entry.text for entry in entries))
