"""Reads the switches by which agents' settings hide skills, and tells whose each one is.

| Style | Agent | A switch |
|---|---|---|
| `overrides` | Claude Code | `"skillOverrides": {"FOLDER": "name-only"}`, or `"off"` |
| `config` | Codex | `[[skills.config]]` with a `path` or a `name`, and `enabled = false` |
| `disabled` | Gemini CLI | `"skills": {"disabled": ["NAME"]}`, in any letter case |
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal

from sks.base import places
from sks.base.errors import SksError
from sks.skills import agents
from sks.skills.agent_settings import AgentSettings, list_at, table_at
from sks.skills.agents import Agent
from sks.skills.config import Config
from sks.skills.locations import Loaded, Locations

if TYPE_CHECKING:
    from sks.skills.additions import Addition, Purpose

State = Literal["listed", "name only", "adopted", "off"]
"""`adopted` is hidden by a switch of sks's, which goes on serving it. `off` is by any other."""

_OVERRIDES: dict[str, State] = {
    "off": "off",
    "user-invocable-only": "off",
    "name-only": "name only",
}


class Switches:
    """One agent's switches, as they are for one project."""

    def __init__(self, agent: Agent, project: str | None, settings: AgentSettings) -> None:
        self._style = agent.switches.style if agent.switches else None
        self._states: dict[str, State] = {}
        files = agent.settings_files(project)
        for path in files:
            states = self._states_in(settings.values(path))
            if states and path == files[0]:
                states |= self._adopted_in(path, states, settings)
            self._states |= states

    @property
    def any_off(self) -> bool:
        return "off" in self._states.values()

    def state_of(self, loaded: Loaded) -> State:
        states = self._switches_of(loaded)
        return "off" if "off" in states else next(iter(states), "listed")

    def has_switch(self, loaded: Loaded) -> bool:
        """Tell whether the settings say anything of the skill, if only that it is on."""
        return bool(self._switches_of(loaded))

    def _switches_of(self, loaded: Loaded) -> list[State]:
        if self._style == "overrides":
            keys = [] if loaded.scope == "plugin" else [loaded.folder_name]
        elif self._style == "config":
            keys = [os.path.realpath(loaded.path), loaded.skill.name]
        else:
            keys = [loaded.skill.name.lower()]
        return [self._states[key] for key in keys if key in self._states]

    def _states_in(self, values: dict[str, Any]) -> dict[str, State]:
        if self._style == "overrides":
            overrides = table_at(values, "skillOverrides").items()
            return {name: _OVERRIDES.get(str(value), "listed") for name, value in overrides}
        items = list_at(values, "skills", "config" if self._style == "config" else "disabled")
        return dict(filter(None, map(self._switch_of, items)))

    def _switch_of(self, item: Any) -> tuple[str, State] | None:
        """Return the key and the state that one item of a list sets."""
        if self._style == "disabled":
            return str(item).lower(), "off"
        state: State = "off" if table_at(item).get("enabled") is False else "listed"
        path, name = table_at(item).get("path"), table_at(item).get("name")
        if isinstance(path, str) and "\0" not in path:
            return os.path.realpath(os.path.expanduser(path)), state
        return (name, state) if isinstance(name, str) else None

    def _adopted_in(
        self, path: str, states: dict[str, State], settings: AgentSettings
    ) -> dict[str, State]:
        """Return those of a file's switches that `sks` set in order to adopt a skill."""
        settings.watch(places.additions_file())
        adopted: dict[str, State] = {}
        for addition in _recorded_additions():
            if addition.purpose != "adopt" or addition.path != path:
                continue
            if self._style == "overrides":
                key, state = addition.keys[-1], "name only"
            else:
                key, state = self._switch_of(addition.value) or ("", "off")
            if states.get(key) == state:
                adopted[key] = "adopted"
        return adopted


def switch_for(agent: Agent, loaded: Loaded, purpose: Purpose) -> Addition:
    """Return the value in the user's settings that takes the skill out of the agent's listing."""
    from sks.skills.additions import Addition  # it loads pydantic

    assert agent.switches is not None
    value: Any
    if agent.switches.style == "overrides":
        keys, value = ["skillOverrides", loaded.folder_name], "name-only"
    elif agent.switches.style == "config":
        keys, value = ["skills", "config"], {"path": loaded.path, "enabled": False}
    else:
        keys, value = ["skills", "disabled"], loaded.skill.name
    return Addition(
        agent=agent.name,
        purpose=purpose,
        path=agents.user_path(agent.switches.user),
        keys=keys,
        value=value,
        is_item=agent.switches.style != "overrides",
        skill=loaded.skill.name,
    )


def _recorded_additions() -> list[Addition]:
    """Return what `sks` added. A damaged record is reported by the commands that would write it."""
    if not os.path.exists(places.additions_file()):
        return []
    from sks.skills import additions  # it loads pydantic

    try:
        return additions.load().additions
    except SksError:
        return []


def switched_off(locations: Locations, config: Config, settings: AgentSettings) -> set[str]:
    """Return the paths of the skills that the user switched off in every agent that has them."""
    switchable = [agent for agent in agents.AGENTS if agent.switches]
    switches = {agent.name: Switches(agent, config.project, settings) for agent in switchable}
    with_any_off = [agent for agent in switchable if switches[agent.name].any_off]
    if not with_any_off:
        return set()
    off: set[str] = set()
    still_loaded: set[str] = set()
    for agent in {agent.name: agent for agent in with_any_off + agents.installed()}.values():
        for loaded in locations.loaded_by(agent, config):
            is_off = agent.name in switches and switches[agent.name].state_of(loaded) == "off"
            (off if is_off else still_loaded).add(loaded.skill.path)
    return off - still_loaded
