"""What one agent's model has before it, and what it may be offered.

`offering.py` works that out. The answer is cached, so that a hook pays for none of that.
"""

from __future__ import annotations

import os

from sks.base import cache
from sks.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sks.search.index.snapshot import Snapshot
    from sks.skills.config import Config

ANY_AGENT = ""
"""Stands for an agent that `sks` knows nothing of, such as an unknown MCP client."""


class AgentView:
    """It knows a skill by its digest, which identical copies share. It is stored as a dict."""

    def __init__(
        self,
        *,
        withheld: set[bytes],
        listed: dict[bytes, str],
        own_versions: dict[bytes, tuple[Any, ...]],
        how_to_load_unlisted: str,
        menu: str,
        names_in_menu: set[str],
        prompt_event: str | None,
    ) -> None:
        self.withheld = withheld
        """The enabled skills that the agent may not be offered."""
        self.listed = listed
        """The skills in the agent's own listing, each with a sentence on how to load it."""
        self.own_versions = own_versions
        """For a skill of which the agent lists another version, the row of that version."""
        self.how_to_load_unlisted = how_to_load_unlisted
        self.menu = menu
        self.names_in_menu = names_in_menu
        """Empty if the agent is not set up to get the menu."""
        self.prompt_event = prompt_event

    def offers(self, skill: Skill) -> bool:
        return not skill.disabled and skill.digest not in self.withheld

    def shows(self, skill: Skill) -> bool:
        """Tell whether the model has the skill's name before it."""
        return skill.digest in self.listed or skill.name in self.names_in_menu

    def version_of(self, skill: Skill) -> Skill:
        """Return the skill or, if the agent lists another version of it, that one."""
        row = self.own_versions.get(skill.digest)
        return Skill(*row) if row else skill


def of(agent: str, config: Config, snapshot: Snapshot) -> AgentView:
    """Return an agent's view of the skills in a snapshot."""
    place = cache.key_for(agent, config.start, config.project, _is_sks_on_path())
    key = [*place, snapshot.folder, config.menu_tokens]
    name = cache.name_for(place)
    for cached_key, variables, stamps, fields in cache.saved("views", name):
        if cached_key == key and cache.still_hold(variables, stamps):
            return AgentView(**fields)

    from sks import agents
    from sks.agents.settings import AgentSettings
    from sks.library.offering import work_out
    from sks.skills.agent_folders import Locations

    settings = AgentSettings(config.project)
    located = Locations(snapshot.skills(), snapshot.aliases)
    view = work_out(agents.named(agent) if agent else None, config, located, settings)
    if snapshot.folder:
        variables = settings.variables | {name: os.environ.get(name) for name in agents.VARIABLES}
        cache.save_if_possible("views", name, (key, variables, settings.stamps, vars(view)))
    return view


def _is_sks_on_path() -> bool:
    """Tell whether the menu can say plain `sks`. Importing `programs` would slow the hook."""
    folders = filter(os.path.isabs, os.environ.get("PATH", "").split(os.pathsep))
    program = "sks.exe" if os.name == "nt" else "sks"
    return any(os.access(os.path.join(folder, program), os.X_OK) for folder in folders)
