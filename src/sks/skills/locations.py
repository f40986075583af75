"""Finds skills by any path that reaches them, and so tells which ones an agent loads."""

import os
from bisect import bisect_left

from sks.agents.agent import Agent, Loaded
from sks.base.firsts import first_by
from sks.base.paths import is_inside
from sks.skills.agent_roots import project_levels
from sks.skills.config import Config
from sks.skills.skill import Root, Skill, is_skill_md

_SEPARATORS_TO_A_SKILL = "/name/SKILL.md".count("/")


class Locations:
    def __init__(self, skills: list[Skill], aliases: list[tuple[str, str]]) -> None:
        self.skills = sorted(skills, key=lambda skill: skill.path)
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
        plugins = {root.path: root.plugin for root in config.roots if _is_plugin_of(root, agent)}
        folders |= dict.fromkeys(plugins, "plugin")
        loaded = []
        for folder, scope in folders.items():
            for path, skill in sorted(self.below(folder).items()):
                is_nested = path.removeprefix(folder).count(os.sep) > _SEPARATORS_TO_A_SKILL
                if is_skill_md(path) and (agent.loads_nested or not is_nested):
                    loaded.append(Loaded(skill, path, scope, plugins.get(folder, "")))
        return list(first_by(loaded, lambda one: one.skill.path).values())

    def _inside(self, path: str) -> list[Skill]:
        after_its_contents = path + chr(ord(os.sep) + 1)
        start = bisect_left(self.skills, path, key=lambda skill: skill.path)
        stop = bisect_left(self.skills, after_its_contents, key=lambda skill: skill.path)
        return [skill for skill in self.skills[start:stop] if is_inside(skill.path, path)]


def _is_plugin_of(root: Root, agent: Agent) -> bool:
    return root.scope == "plugin" and root.owner == agent.name
