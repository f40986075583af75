"""What an agent makes of its skills: the switches in its settings, and the list that it sends."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from sks import agents
from sks.agents.agent import Agent, Entry, Loaded, State
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.errors import SksError
from sks.skills.agent_folders import Locations
from sks.skills.config import Config
from sks.skills.skill import Skill, tokens

if TYPE_CHECKING:
    from sks.skills.additions import AdditionsFile, Purpose

_HEAVIEST = 3


class _Switch(NamedTuple):
    state: State
    file: str
    purpose: Purpose | None
    """Why `sks` set it. None is for a switch of the user's."""

    def state_of(self, skill: Skill) -> State:
        """Return what it means for the skill. One that goes by name also hits namesakes."""
        if self.purpose is None or self.state != "off":
            return self.state
        return "off" if self.purpose == "disable" and skill.disabled_by_header else "hidden"


class Switches:
    """One agent's switches."""

    def __init__(self, agent: Agent, settings: AgentSettings) -> None:
        self._agent = agent
        self._switches: dict[str, _Switch] = {}
        switches = list(agent.switches(settings))
        purposes = _purposes(settings) if switches else {}
        for setting, key, state in switches:
            purpose = purposes.pop(setting.identity, None)  # a record accounts for just one switch
            if not (purpose and self._is_off_by_user(key)):
                self._switches[key] = _Switch(state, setting.path, purpose)

    @property
    def any_off(self) -> bool:
        return any(map(self._is_off_by_user, self._switches))

    def state_of(self, loaded: Loaded) -> State:
        states = [self._switches[key].state_of(loaded.skill) for key in self._keys_of(loaded)]
        return "off" if "off" in states else next(iter(states), "listed")

    def has_switch(self, loaded: Loaded) -> bool:
        """Tell whether the settings say anything of the skill, if only that it is on."""
        return bool(self._keys_of(loaded))

    def is_adopted(self, loaded: Loaded) -> bool:
        return any(self._switches[key].purpose == "adopt" for key in self._keys_of(loaded))

    def off_by_user_in(self, loaded: Loaded) -> str | None:
        """Return the file in which anyone but `sks` has switched the skill off, if there is one."""
        keys = filter(self._is_off_by_user, self._keys_of(loaded))
        return next((self._switches[key].file for key in keys), None)

    def _is_off_by_user(self, key: str) -> bool:
        switch = self._switches.get(key)
        return switch is not None and switch.purpose is None and switch.state == "off"

    def _keys_of(self, loaded: Loaded) -> list[str]:
        keys = self._agent.switch_keys(loaded) if self._switches else []
        return [key for key in keys if key in self._switches]


def switched_off(locations: Locations, config: Config, settings: AgentSettings) -> set[str]:
    """Return the paths of the skills that the user switched off in every agent that has them."""
    switches = {agent: Switches(agent, settings) for agent in agents.AGENTS}
    with_any_off = [agent for agent in agents.AGENTS if switches[agent].any_off]
    if not with_any_off:
        return set()
    off: set[str] = set()
    still_loaded: set[str] = set()
    for agent in {*with_any_off, *agents.installed()}:
        for loaded in locations.loaded_by(agent, config):
            is_off = switches[agent].state_of(loaded) == "off"
            (off if is_off else still_loaded).add(loaded.skill.path)
    return off - still_loaded


def off_in(skill: Skill, locations: Locations, config: Config) -> list[str]:
    """Return the names of the agents in which the user has switched the skill off."""
    settings = AgentSettings(config.project)
    names = []
    for agent in agents.AGENTS:
        switches = Switches(agent, settings)
        loaded = locations.loaded_by(agent, config) if switches.any_off else []
        if any(switches.off_by_user_in(one) for one in loaded if one.skill.path == skill.path):
            names.append(agent.name)
    return names


def recorded_additions(settings: AgentSettings) -> AdditionsFile | None:
    """Return what `sks` added. A damaged record is reported by the commands that would write it."""
    settings.watch(places.additions_file())
    if not os.path.exists(places.additions_file()):
        return None
    from sks.skills import additions  # it loads pydantic

    try:
        return additions.load()
    except SksError:
        return None


def _purposes(settings: AgentSettings) -> dict[object, Purpose]:
    """Return why `sks` set each of its values, by its identity. Disabling outweighs the rest."""
    record = recorded_additions(settings)
    purposes: dict[object, Purpose] = {}
    for addition in record.additions if record else []:
        if purposes.get(addition.identity) != "disable":
            purposes[addition.identity] = addition.purpose
    return purposes


# Works out the list of skills that an agent sends to its model in every conversation. Only skills
# that `sks` finds in the agent's folders and plugins are counted.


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
        costs = [SkillCost(entry.loaded.skill, tokens(entry.text)) for entry in self.entries]
        return sorted(costs, key=lambda cost: (-cost.tokens, cost.skill.name))[:_HEAVIEST]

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
