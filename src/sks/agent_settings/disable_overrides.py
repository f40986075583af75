"""Finds the agent settings by which `sks disable` hides a skill."""

import os
from collections.abc import Iterator
from functools import cached_property

from sks import agents
from sks.agents.added_settings import Addition, AdditionsFile
from sks.agents.agent import Agent, AgentSkill
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.base import app_paths, stored_files
from sks.base.iterables import first_by_key
from sks.base.paths import resolve_parent, self_and_ancestors
from sks.library import Library


class DisableOverrides:
    """Finds the overrides that `sks disable` added, with one pass over the library."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def for_removal(self, skills: list[tuple[str, list[str]]]) -> dict[str, list[Addition]]:
        """Given each skill's name and paths, return its overrides by its first path.

        An override that also hides another disabled skill with the same name is left out.
        """
        owners = {resolve_parent(path): paths[0] for _, paths in skills for path in paths}
        found: dict[str, list[Addition]] = {}
        names = [name for name, _ in skills]
        stored = stored_files.load_for_skills(names, app_paths.additions_file(), AdditionsFile)
        for override in (one for one in stored.additions if one.purpose == "disable"):
            hidden = self._skills_by_override.get(override.identity, [])
            removed = {loaded: _find_owner(owners, loaded) for loaded in hidden}
            if not any(one.skill.disabled_by_header for one in hidden if not removed[one]):
                for owner in set(filter(None, removed.values())):
                    found.setdefault(owner, []).append(override)
        return found

    @cached_property
    def _skills_by_override(self) -> dict[object, list[AgentSkill]]:
        found: dict[object, list[AgentSkill]] = {}
        for loaded, override in iter_disable_overrides(self._library):
            found.setdefault(override.identity, []).append(loaded)
        return found


def _find_owner(owners: dict[str, str], loaded: AgentSkill) -> str | None:
    reached_by = (resolve_parent(loaded.path), resolve_parent(os.path.dirname(loaded.path)))
    places = (place for path in reached_by for place in self_and_ancestors(path))
    return next((owners[place] for place in places if place in owners), None)


def list_possible_overrides(
    agent: Agent, loaded: AgentSkill, settings: AgentSettings, overrides: AgentOverrides
) -> list[Addition]:
    """Return the override that `disable` would add, and any that names the skill in another way."""
    built = agent.build_disabling_override(loaded, settings)
    found = [built.setting, *overrides.list_settings(loaded)] if built else []
    same_file = [setting for setting in found if setting.path == found[0].path]
    return [
        Addition.from_setting(setting, agent.name, "disable", skill=loaded.skill.name)
        for setting in first_by_key(same_file, lambda setting: setting.identity).values()
    ]


def iter_disable_overrides(library: Library) -> Iterator[tuple[AgentSkill, Addition]]:
    """Yield each skill that an agent loads, with each override that could hide it there."""
    full_library = library.with_default_paths()
    locator, config = full_library.make_skill_locator(), full_library.config()
    settings = AgentSettings(library.project)
    for agent in agents.list_installed():
        overrides = AgentOverrides(agent, settings)
        for loaded in locator.find_skills_loaded_by(agent, config):
            for override in list_possible_overrides(agent, loaded, settings, overrides):
                yield loaded, override
