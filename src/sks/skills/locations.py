"""Finds skills by any path that reaches them, and so tells which ones an agent loads."""

import os
from bisect import bisect_left
from typing import NamedTuple

from sks.base.firsts import first_by
from sks.base.paths import is_inside
from sks.skills.agent_roots import project_levels
from sks.skills.agents import Agent
from sks.skills.config import Config
from sks.skills.skill import Skill, is_skill_md

_SEPARATORS_TO_A_SKILL = "/name/SKILL.md".count("/")


class Loaded(NamedTuple):
    """A skill as one agent finds it, whether or not it is switched off there."""

    skill: Skill
    path: str
    """Its `SKILL.md`, by way of the agent's own folder."""
    scope: str

    @property
    def folder_name(self) -> str:
        return os.path.basename(os.path.dirname(self.path))


class Locations:
    def __init__(self, skills: list[Skill], aliases: list[tuple[str, str]]) -> None:
        self._skills = sorted(skills, key=lambda skill: skill.path)
        self._aliases = aliases

    def below(self, folder: str) -> dict[str, Skill]:
        """Return the skills that can be reached below a folder, by their path there."""
        reached = {skill.path: skill for skill in self._inside(folder)}
        for alias, known in self._aliases:
            if is_inside(alias, folder) and not is_inside(alias, known):
                for skill in self._inside(known):
                    reached[alias + skill.path.removeprefix(known)] = skill
        return reached

    def loaded_by(self, agent: Agent, config: Config) -> list[Loaded]:
        """Return each `SKILL.md` in the agent's folders and plugins once, the user's first."""
        folders = dict.fromkeys(agent.user_folders(), "user")
        for level in project_levels(config.start, config.project):
            for folder in agent.project_folders(level):
                folders.setdefault(folder, "project")
        if agent.has_plugins:
            folders |= {root.path: "plugin" for root in config.roots if root.plugin}
        loaded = []
        for folder, scope in folders.items():
            for path, skill in sorted(self.below(folder).items()):
                is_nested = path.removeprefix(folder).count(os.sep) > _SEPARATORS_TO_A_SKILL
                if is_skill_md(path) and (agent.loads_nested or not is_nested):
                    loaded.append(Loaded(skill, path, scope))
        return list(first_by(loaded, lambda one: one.skill.path).values())

    def _inside(self, path: str) -> list[Skill]:
        after_its_contents = path + chr(ord(os.sep) + 1)
        start = bisect_left(self._skills, path, key=lambda skill: skill.path)
        stop = bisect_left(self._skills, after_its_contents, key=lambda skill: skill.path)
        return [skill for skill in self._skills[start:stop] if is_inside(skill.path, path)]
