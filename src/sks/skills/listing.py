"""Works out the list of skills that an agent sends to its model in every conversation.

Only skills that `sks` finds in the agent's folders and plugins are counted.
"""

from collections import defaultdict
from typing import NamedTuple

from sks.agents.agent import Agent, Entry, Loaded
from sks.agents.settings import AgentSettings
from sks.skills.cost import tokens
from sks.skills.switches import Switches

_HEAVIEST = 3


class SkillCost(NamedTuple):
    name: str
    tokens: int


class PluginCost(NamedTuple):
    name: str
    skills: int
    tokens: int


class Listing:
    """What an agent makes of the skills that it finds, under these settings."""

    def __init__(self, agent: Agent, loaded: list[Loaded], settings: AgentSettings) -> None:
        switches = Switches(agent, settings)
        self.loaded = [one._replace(state=switches.state_of(one)) for one in loaded]
        on = [one for one in self.loaded if one.state in ("listed", "name only")]
        if agent.obeys_disabled_flag:
            on = [one for one in on if not one.skill.disabled_by_header]
        self.entries = agent.listing(on, settings)
        self.names_only = agent.lists_names_only(settings)

    @property
    def skills(self) -> int:
        """How many skills it names, with or without a description."""
        return len(self.entries)

    @property
    def tokens(self) -> int:
        return _tokens_of(self.entries)

    @property
    def dropped_descriptions(self) -> int:
        """How many descriptions are left out because the whole would pass the agent's budget."""
        return len([entry for entry in self.entries if entry.lost_description])

    @property
    def heaviest(self) -> list[SkillCost]:
        costs = [SkillCost(entry.loaded.skill.name, tokens(entry.text)) for entry in self.entries]
        return sorted(costs, key=lambda cost: (-cost.tokens, cost.name))[:_HEAVIEST]

    @property
    def plugins(self) -> list[PluginCost]:
        """What each plugin's skills cost, the costliest first."""
        by_plugin = defaultdict(list)
        for entry in self.entries:
            if entry.loaded.plugin:
                by_plugin[entry.loaded.plugin].append(entry)
        costs = [PluginCost(name, len(own), _tokens_of(own)) for name, own in by_plugin.items()]
        return sorted(costs, key=lambda cost: (-cost.tokens, cost.name))


def _tokens_of(entries: list[Entry]) -> int:
    return tokens("".join(entry.text for entry in entries))
