"""Finds the agent settings by which `sks disable` hides a skill."""

import os
from collections.abc import Iterator
from functools import cached_property

from sks import agents
from sks.agents.added_settings import Addition, AdditionsFile
from sks.agents.agent import AgentSkill
from sks.agents.settings import AgentSettings
from sks.base import app_paths, stored_files
from sks.base.paths import is_inside, resolve_parent
from sks.library import Library


class DisableOverrides:
    """Finds the overrides that `sks disable` added, with one pass over the library."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def for_paths(self, name: str, paths: list[str]) -> list[Addition]:
        """Return the overrides for the skills at or below these paths.

        An override that also hides another disabled skill with the same name is left out.
        """
        stored = stored_files.load_for_skill(name, app_paths.additions_file(), AdditionsFile)
        recorded = [one for one in stored.additions if one.purpose == "disable"]
        removed = list(map(resolve_parent, paths))
        return [override for override in recorded if self._is_only_for(removed, override)]

    def _is_only_for(self, removed: list[str], override: Addition) -> bool:
        hidden = self._skills_by_override.get(override.identity, [])
        others = [loaded for loaded in hidden if not _is_among(removed, loaded)]
        hides_removed_skill = len(others) < len(hidden)
        return hides_removed_skill and not any(one.skill.disabled_by_header for one in others)

    @cached_property
    def _skills_by_override(self) -> dict[object, list[AgentSkill]]:
        found: dict[object, list[AgentSkill]] = {}
        for loaded, override in iter_disable_overrides(self._library):
            found.setdefault(override.identity, []).append(loaded)
        return found


def _is_among(removed: list[str], loaded: AgentSkill) -> bool:
    reached_by = (resolve_parent(loaded.path), resolve_parent(os.path.dirname(loaded.path)))
    return any(is_inside(path, place) for path in reached_by for place in removed)


def iter_disable_overrides(library: Library) -> Iterator[tuple[AgentSkill, Addition]]:
    """Yield each skill that an agent loads, with the override that would hide it there."""
    full_library = library.with_default_paths()
    locator, config = full_library.make_skill_locator(), full_library.config()
    settings = AgentSettings(library.project)
    for agent in agents.list_installed():
        for loaded in locator.find_skills_loaded_by(agent, config):
            if override := agent.build_disabling_override(loaded, settings):
                yield loaded, Addition.for_disabled_skill(override, agent, loaded)
