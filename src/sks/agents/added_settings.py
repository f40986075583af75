"""`additions.json`: each value that sks added to an agent's settings, so that it can be removed.

The scan reads this to tell sks's overrides from the user's. `agent_settings/editor.py` writes it.
"""

from typing import Any, Literal

from sks.agents.settings import Setting
from sks.base import app_paths, stored_files
from sks.base.stored_files import AbsolutePath, StoredFile, StoredObject

Purpose = Literal["server", "hook", "budget", "adopt", "disable", "project set"]


class Addition(StoredObject):
    agent: str
    purpose: Purpose
    path: AbsolutePath
    """The settings file."""
    keys: list[str]
    """The nested keys that lead to the value, or to its list if `is_item`."""
    value: Any
    is_item: bool = False
    replaces: Any = None
    """The previous value, which is restored on removal."""
    skill: str | None = None
    """For an override, the name of its skill."""
    by_setup: bool = False

    @classmethod
    def from_setting(
        cls, setting: Setting, agent: str, purpose: Purpose, **more: Any
    ) -> "Addition":
        return cls(agent=agent, purpose=purpose, **setting._asdict(), **more)

    @property
    def hides_skill(self) -> bool:
        """Whether this override hides the whole skill, and not only its description."""
        return self.skill is not None and self.value != "name-only"

    @property
    def identity(self) -> tuple[str, tuple[str, ...], str]:
        return Setting(self.path, self.keys, self.value).identity


class TouchedFile(StoredObject):
    """The state of a settings file before sks first added to it."""

    existed: bool
    made_keys: list[list[str]] = []
    """The maps and lists that were created to hold additions."""
    hashes: list[str] = []
    """The hashes that the file can have if only sks edited it. Empty after any other edit."""


class AdditionsFile(StoredFile):
    additions: list[Addition] = []
    files: dict[str, TouchedFile] = {}
    made_folders: list[AbsolutePath] = []
    """The folders that were created for settings files or bridge skills."""
    kept_listed: list[str] = []
    """The skills given to `--except`, which keep their descriptions."""
    bridges: dict[AbsolutePath, str] = {}
    """The bridge skills that `sks setup` installed, each with the name of its agent."""

    def list_configured_agents(self) -> set[str]:
        """Return the names of the agents to which `sks setup` added something."""
        return {addition.agent for addition in self.additions if addition.by_setup} | set(
            self.bridges.values()
        )


def load() -> AdditionsFile:
    return stored_files.load(app_paths.additions_file(), AdditionsFile)
