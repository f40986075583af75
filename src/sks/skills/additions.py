"""`additions.json`: each value that `sks` added to an agent's settings, so that it can go again.

`storage/agent_settings.py` writes it, together with the settings themselves.
"""

from typing import Any, Literal

from sks.agents.agent import Agent, Loaded, Switch
from sks.agents.settings import Setting
from sks.base import places, records
from sks.base.records import AbsolutePath, Record, Versioned

Purpose = Literal["server", "hook", "budget", "adopt", "disable"]


class Addition(Record):
    agent: str
    purpose: Purpose
    path: AbsolutePath
    """The settings file."""
    keys: list[str]
    """The way from the top of the file to the value or, for an item, to its list."""
    value: Any
    is_item: bool = False
    replaces: Any = None
    """The value that was in its place, and that comes back."""
    skill: str | None = None
    """The name of the skill that a switch is for."""
    by_setup: bool = False

    @classmethod
    def of(cls, setting: Setting, agent: str, purpose: Purpose, **more: Any) -> "Addition":
        return cls(agent=agent, purpose=purpose, **setting._asdict(), **more)

    @classmethod
    def disabling(cls, switch: Switch, agent: Agent, loaded: Loaded) -> "Addition":
        return cls.of(switch.setting, agent.name, "disable", skill=loaded.skill.name)

    @property
    def hides_skill(self) -> bool:
        """Whether it is a switch by which the agent loses the whole skill."""
        return self.skill is not None and self.value != "name-only"

    @property
    def identity(self) -> tuple[str, tuple[str, ...], str]:
        return Setting(self.path, self.keys, self.value).identity


class TouchedFile(Record):
    """How a settings file was before the first of the additions that it now has."""

    existed: bool
    made_keys: list[list[str]] = []
    """The maps and lists that were made to hold additions."""
    hashes: list[str] = []
    """What the file may be if nobody else has changed it. Empty once somebody has."""


class AdditionsFile(Versioned):
    additions: list[Addition] = []
    files: dict[str, TouchedFile] = {}
    made_folders: list[AbsolutePath] = []
    """The folders that were made to hold those files, or bridge skills."""
    kept_listed: list[str] = []
    """The names of the skills that were given to `--except`, and so keep their descriptions."""
    bridges: dict[AbsolutePath, str] = {}
    """The bridge skills that `sks setup` installed, each with the name of its agent."""

    def agents_set_up(self) -> set[str]:
        """Return the names of the agents to which `sks setup` added something."""
        return {one.agent for one in self.additions if one.by_setup} | set(self.bridges.values())


def load() -> AdditionsFile:
    return records.load(places.additions_file(), AdditionsFile)
