"""Reads agents' per-skill settings, and tells the user's from those that sks added."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from sks import agents
from sks.agents.agent import Agent, AgentSkill, ListingState
from sks.agents.settings import AgentSettings, Setting
from sks.base import app_paths
from sks.base.errors import SksError
from sks.config.settings import Config
from sks.skills.locator import SkillLocator
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.agents.added_settings import AdditionsFile, Purpose


class _Override(NamedTuple):
    state: ListingState
    file: str
    purpose: Purpose | None
    """Why sks set it, or None if the user did."""

    def state_of(self, skill: Skill) -> ListingState:
        """An override by name also hits other skills with that name, which are only hidden."""
        if self.purpose is None or self.state != "off":
            return self.state
        return "off" if self.purpose == "disable" and skill.disabled_by_header else "hidden"


class AgentOverrides:
    """One agent's per-skill settings."""

    def __init__(self, agent: Agent, settings: AgentSettings) -> None:
        self._agent = agent
        self._overrides: dict[str, _Override] = {}
        self._settings_by_key: dict[str, list[Setting]] = {}
        overrides = list(agent.read_skill_overrides(settings))
        purposes = _map_additions_to_purposes(settings) if overrides else {}
        for setting, key, state in overrides:
            self._settings_by_key.setdefault(key, []).append(setting)
            # Each addition explains only one override.
            purpose = purposes.pop(setting.identity, None)
            if not (purpose and self._is_off_by_user(key)):
                self._overrides[key] = _Override(state, setting.path, purpose)

    @property
    def any_off(self) -> bool:
        return any(map(self._is_off_by_user, self._overrides))

    def state_of(self, loaded: AgentSkill) -> ListingState:
        states = [
            self._overrides[key].state_of(loaded.skill) for key in self._find_override_keys(loaded)
        ]
        return "off" if "off" in states else next(iter(states), "listed")

    def has_override(self, loaded: AgentSkill) -> bool:
        """Return whether any override matches the skill, even one that turns it on."""
        return bool(self._find_override_keys(loaded))

    def list_settings(self, loaded: AgentSkill) -> list[Setting]:
        """Return every override that matches the skill, however it spells the name or path."""
        keys = self._find_override_keys(loaded)
        return [setting for key in keys for setting in self._settings_by_key[key]]

    def is_adopted(self, loaded: AgentSkill) -> bool:
        return any(
            self._overrides[key].purpose == "adopt" for key in self._find_override_keys(loaded)
        )

    def find_file_that_turns_off(self, loaded: AgentSkill) -> str | None:
        """Return the settings file in which the user turned the skill off, if any."""
        keys = filter(self._is_off_by_user, self._find_override_keys(loaded))
        return next((self._overrides[key].file for key in keys), None)

    def _is_off_by_user(self, key: str) -> bool:
        override = self._overrides.get(key)
        return override is not None and override.purpose is None and override.state == "off"

    def _find_override_keys(self, loaded: AgentSkill) -> list[str]:
        keys = self._agent.list_override_keys(loaded) if self._overrides else []
        return [key for key in keys if key in self._overrides]


def find_turned_off(locator: SkillLocator, config: Config, settings: AgentSettings) -> set[str]:
    """Return the paths of the skills that the user turned off in every agent that has them."""
    overrides = {agent: AgentOverrides(agent, settings) for agent in agents.AGENTS}
    with_any_off = [agent for agent in agents.AGENTS if overrides[agent].any_off]
    if not with_any_off:
        return set()
    off: set[str] = set()
    still_loaded: set[str] = set()
    for agent in {*with_any_off, *agents.list_installed()}:
        for loaded in locator.find_skills_loaded_by(agent, config):
            is_off = overrides[agent].state_of(loaded) == "off"
            (off if is_off else still_loaded).add(loaded.skill.path)
    return off - still_loaded


def load_additions(settings: AgentSettings) -> AdditionsFile | None:
    """Return None if the file is missing or damaged. Commands that write it report damage."""
    settings.record_file_stamp(app_paths.additions_file())
    if not os.path.exists(app_paths.additions_file()):
        return None
    from sks.agents import added_settings  # it loads pydantic

    try:
        return added_settings.load()
    except SksError:
        return None


def _map_additions_to_purposes(settings: AgentSettings) -> dict[object, Purpose]:
    """Map the identity of each value that sks added to its purpose. `disable` takes priority."""
    record = load_additions(settings)
    purposes: dict[object, Purpose] = {}
    for addition in record.additions if record else []:
        if purposes.get(addition.identity) != "disable":
            purposes[addition.identity] = addition.purpose
    return purposes
