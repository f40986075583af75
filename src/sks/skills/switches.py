"""Reads the switches by which agents' settings hide skills, and tells whose each one is.

| Style | Agent | A switch |
|---|---|---|
| `overrides` | Claude Code | `"skillOverrides": {"FOLDER": "name-only"}`, or `"off"` |
| `config` | Codex | `[[skills.config]]` with a `path` or a `name`, and `enabled = false` |
| `disabled` | Gemini CLI | `"skills": {"disabled": ["NAME"]}`, in any letter case |
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.skills import agents
from sks.skills.agent_settings import AgentSettings, list_at, table_at
from sks.skills.agents import Agent
from sks.skills.config import Config
from sks.skills.locations import Loaded, Locations
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.skills.additions import Addition, Purpose

State = Literal["listed", "name only", "adopted", "off"]
"""`adopted` is hidden by a switch of sks's, which goes on serving it. `off` is by any other."""

_OVERRIDES: dict[str, State] = {
    "off": "off",
    "user-invocable-only": "off",
    "name-only": "name only",
}


class _Switch(NamedTuple):
    state: State
    file: str
    purpose: Purpose | None = None
    """Why `sks` set it. None is for a switch of the user's."""

    def state_of(self, skill: Skill) -> State:
        """Return what it means for the skill. One that goes by name also hits namesakes."""
        if self.purpose is None:
            return self.state
        return "off" if self.purpose == "disable" and skill.disabled_by_header else "adopted"


class Switches:
    """One agent's switches, as they are for one project."""

    def __init__(self, agent: Agent, project: str | None, settings: AgentSettings) -> None:
        self._style = agent.switches.style if agent.switches else None
        self._switches: dict[str, _Switch] = {}
        for path in agent.settings_files(project):
            for key, switch in self._switches_in(path, settings):
                if not (switch.purpose and self._is_off_by_user(key)):
                    self._switches[key] = switch

    @property
    def any_off(self) -> bool:
        return any(map(self._is_off_by_user, self._switches))

    def state_of(self, loaded: Loaded) -> State:
        states = [self._switches[key].state_of(loaded.skill) for key in self._keys_of(loaded)]
        return "off" if "off" in states else next(iter(states), "listed")

    def has_switch(self, loaded: Loaded) -> bool:
        """Tell whether the settings say anything of the skill, if only that it is on."""
        return bool(self._keys_of(loaded))

    def off_by_user_in(self, loaded: Loaded) -> str | None:
        """Return the file in which anyone but `sks` has switched the skill off, if there is one."""
        keys = filter(self._is_off_by_user, self._keys_of(loaded))
        return next((self._switches[key].file for key in keys), None)

    def after(self, add: list[Addition], drop: list[Addition]) -> Switches:
        """Return the switches as they would be once `sks` had added and dropped some of its own."""
        changed = copy(self)
        changed._switches = dict(self._switches)
        for addition in drop:
            key, _ = self._meaning(addition.keys[-1], addition.value) or ("", None)
            if key in changed._switches and changed._switches[key].purpose == addition.purpose:
                del changed._switches[key]
        for addition in add:
            if meaning := self._meaning(addition.keys[-1], addition.value):
                key, state = meaning
                changed._switches.setdefault(key, _Switch(state, addition.path, addition.purpose))
        return changed

    def _is_off_by_user(self, key: str) -> bool:
        switch = self._switches.get(key)
        return switch is not None and switch.purpose is None and switch.state == "off"

    def _keys_of(self, loaded: Loaded) -> list[str]:
        if self._style == "overrides":
            keys = [] if loaded.scope == "plugin" else [loaded.folder_name]
        elif self._style == "config":
            keys = [os.path.realpath(loaded.path), loaded.skill.name]
        else:
            keys = [loaded.skill.name.lower()]
        return [key for key in keys if key in self._switches]

    def _switches_in(self, path: str, settings: AgentSettings) -> Iterator[tuple[str, _Switch]]:
        """Yield a file's switches. Each record of sks's accounts for just one of them."""
        entries = self._entries(settings.values(path))
        ours = _purposes_in(path, settings) if entries else {}
        for name, value in entries:
            if meaning := self._meaning(name, value):
                key, state = meaning
                yield key, _Switch(state, path, ours.pop(_identity(name, value), None))

    def _entries(self, values: dict[str, Any]) -> list[tuple[str, Any]]:
        """Return the value of each switch with its key, or with that of the list that it is in."""
        if self._style == "overrides":
            return list(table_at(values, "skillOverrides").items())
        name = "config" if self._style == "config" else "disabled"
        return [(name, item) for item in list_at(values, "skills", name)]

    def _meaning(self, name: str, item: Any) -> tuple[str, State] | None:
        """Return what one of the `_entries` goes by, and the state that it sets."""
        if self._style == "overrides":
            return name, _OVERRIDES.get(str(item), "listed")
        if self._style == "disabled":
            return str(item).lower(), "off"
        state: State = "off" if table_at(item).get("enabled") is False else "listed"
        path, skill_name = table_at(item).get("path"), table_at(item).get("name")
        if isinstance(path, str) and "\0" not in path:
            return os.path.realpath(os.path.expanduser(path)), state
        return (skill_name, state) if isinstance(skill_name, str) else None


def _purposes_in(path: str, settings: AgentSettings) -> dict[tuple[str, str], Purpose]:
    """Return why `sks` set each of its switches in a file. Disabling outweighs adopting."""
    settings.watch(places.additions_file())
    purposes: dict[tuple[str, str], Purpose] = {}
    for addition in _recorded_additions():
        if addition.path == path and addition.keys and addition.purpose in ("adopt", "disable"):
            identity = _identity(addition.keys[-1], addition.value)
            if purposes.get(identity) != "disable":
                purposes[identity] = addition.purpose
    return purposes


def _identity(key: str, value: Any) -> tuple[str, str]:
    return key, repr(sorted(value.items()) if isinstance(value, dict) else value)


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


class Off(NamedTuple):
    """Where the user has switched a skill off."""

    agents: tuple[str, ...] = ()
    everywhere: bool = False
    """Whether no other agent still loads it."""


def switched_off(locations: Locations, config: Config, settings: AgentSettings) -> dict[str, Off]:
    """Return the skills that the user switched off in any agent, by path."""
    switchable = [agent for agent in agents.AGENTS if agent.switches]
    switches = {agent.name: Switches(agent, config.project, settings) for agent in switchable}
    with_any_off = [agent for agent in switchable if switches[agent.name].any_off]
    if not with_any_off:
        return {}
    off_in: dict[str, list[str]] = {}
    still_loaded: set[str] = set()
    for agent in {agent.name: agent for agent in with_any_off + agents.installed()}.values():
        for loaded in locations.loaded_by(agent, config):
            if agent.name in switches and switches[agent.name].state_of(loaded) == "off":
                off_in.setdefault(loaded.skill.path, []).append(agent.name)
            else:
                still_loaded.add(loaded.skill.path)
    return {path: Off(tuple(names), path not in still_loaded) for path, names in off_in.items()}
