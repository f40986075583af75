"""What one agent lists itself, and what sks may offer it.

`offered_skills.py` computes this. The result is cached, so that a hook doesn't have to.
"""

from __future__ import annotations

import os

from sks.base import cache
from sks.base.platforms import IS_WINDOWS
from sks.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sks.config.settings import Config
    from sks.search.index.snapshot import Snapshot

ANY_AGENT = ""
"""Stands for an unknown agent, such as an unrecognized MCP client."""


class AgentView:
    """Skills are identified by digest, which identical copies share."""

    def __init__(
        self,
        *,
        withheld: set[bytes],
        listed: dict[bytes, str],
        listed_copies: set[str],
        own_versions: dict[bytes, tuple[Any, ...]],
        how_to_load_unlisted: str,
        menu: str,
        menu_for_server: str,
        has_flat_hook_reply: bool,
        names_in_menu: set[str],
        prompt_event: str | None,
    ) -> None:
        self.withheld = withheld
        """The enabled skills that must not be offered to the agent."""
        self.listed = listed
        """The skills that the agent lists itself, each with a sentence on how to load it."""
        self.listed_copies = listed_copies
        """Where several skills have one name, the paths of those that the agent lists."""
        self.own_versions = own_versions
        """For a skill that the agent has its own version of, that version's row."""
        self.how_to_load_unlisted = how_to_load_unlisted
        self.menu = menu
        self.menu_for_server = menu_for_server
        """It may be shorter, and is empty if a hook sends the menu."""
        self.has_flat_hook_reply = has_flat_hook_reply
        self.names_in_menu = names_in_menu
        """Empty if the agent is not set up to receive the menu."""
        self.prompt_event = prompt_event

    def may_offer(self, skill: Skill) -> bool:
        return not skill.disabled and skill.digest not in self.withheld

    def is_visible(self, skill: Skill) -> bool:
        """Return whether the model already sees the skill's name, in its listing or the menu."""
        return skill.digest in self.listed or skill.name in self.names_in_menu

    def prefer_listed_copies(self, skills: list[Skill]) -> list[Skill]:
        """Of skills with one name, return those that the agent lists, or else all."""
        return [skill for skill in skills if skill.path in self.listed_copies] or skills

    def get_agents_version(self, skill: Skill) -> Skill:
        """Return the agent's own version of the skill, if it has one."""
        row = self.own_versions.get(skill.digest)
        return Skill(*row) if row else skill


def load_view(agent: str, config: Config, snapshot: Snapshot) -> AgentView:
    """Return an agent's view of a snapshot, from the cache if possible."""
    identity = cache.make_key(agent, config.start, config.project, _is_sks_on_path())
    key = [*identity, snapshot.folder, config.menu_tokens]
    name = cache.hash_key_to_file_name(identity)
    for cached_key, variables, stamps, fields in cache.load_candidates("views", name):
        if cached_key == key and cache.is_unchanged(variables, stamps):
            return AgentView(**fields)

    from sks import agents
    from sks.agent_view.offered_skills import build_view
    from sks.agents.settings import AgentSettings
    from sks.skills.locator import SkillLocator

    settings = AgentSettings(config.project, start=config.start)
    locator = SkillLocator(snapshot.skills(), snapshot.aliases)
    view = build_view(agents.get_by_name(agent) if agent else None, config, locator, settings)
    if snapshot.folder:
        variables = settings.variables | {
            name: os.environ.get(name) for name in agents.FOLDER_VARIABLES
        }
        cache.try_save("views", name, (key, variables, settings.stamps, vars(view)))
    return view


def _is_sks_on_path() -> bool:
    """Return whether the menu can say just `sks`. Importing `programs` would slow the hook."""
    folders = filter(os.path.isabs, os.environ.get("PATH", "").split(os.pathsep))
    program = "sks.exe" if IS_WINDOWS else "sks"
    return any(os.access(os.path.join(folder, program), os.X_OK) for folder in folders)
