"""Finds the skills below a folder, and those that an agent loads."""

import os
from bisect import bisect_left

from sks.agents.agent import Agent, AgentSkill
from sks.base.app_paths import list_project_search_folders
from sks.base.iterables import first_by_key
from sks.base.paths import is_inside
from sks.config.settings import Config
from sks.skills.skill import ScanRoot, Skill, is_skill_md

_TOP_LEVEL_SKILL_DEPTH = "/name/SKILL.md".count("/")


class SkillLocator:
    """Looks up skills by folder, including those that are reached through symlinks."""

    def __init__(self, skills: list[Skill], aliases: list[tuple[str, str]]) -> None:
        self.skills = sorted(skills, key=lambda skill: skill.path)
        self._aliases = aliases

    def find_skills_below(self, folder: str) -> dict[str, Skill]:
        """Map each path below a folder that reaches a skill to that skill."""
        reached = {skill.path: skill for skill in self._find_skills_inside(folder)}
        for alias, known in self._aliases:
            if is_inside(alias, folder) and not is_inside(alias, known):
                for skill in self._find_skills_inside(known):
                    reached[alias + skill.path.removeprefix(known)] = skill
        return reached

    def find_skills_loaded_by(
        self, agent: Agent, config: Config, all_depths: bool = False
    ) -> list[AgentSkill]:
        """Return each `SKILL.md` in an agent's folders and plugins once, the user's first."""
        folders = dict.fromkeys(agent.user_folders(), "user")
        above_start = set()
        for level in list_project_search_folders(config.start, config.project):
            for folder in agent.project_folders(level):
                if folders.setdefault(folder, "project") == "project" and level != (
                    config.start or config.project
                ):
                    above_start.add(folder)
        plugins = {root.path: root.plugin for root in config.roots if _is_plugin_of(root, agent)}
        folders |= dict.fromkeys(plugins, "plugin")
        loaded = []
        for folder, scope in folders.items():
            for path, skill in sorted(self.find_skills_below(folder).items()):
                is_nested = path.removeprefix(folder).count(os.sep) > _TOP_LEVEL_SKILL_DEPTH
                if is_skill_md(path) and (all_depths or agent.loads_nested or not is_nested):
                    relative = path.removeprefix(folder + os.sep)
                    plugin = plugins.get(folder, "")
                    loaded.append(
                        AgentSkill(skill, path, scope, plugin, relative, folder in above_start)
                    )
        return list(first_by_key(loaded, lambda one: one.skill.path).values())

    def _find_skills_inside(self, path: str) -> list[Skill]:
        after_its_contents = path + chr(ord(os.sep) + 1)
        start = bisect_left(self.skills, path, key=lambda skill: skill.path)
        stop = bisect_left(self.skills, after_its_contents, key=lambda skill: skill.path)
        return [skill for skill in self.skills[start:stop] if is_inside(skill.path, path)]


def _is_plugin_of(root: ScanRoot, agent: Agent) -> bool:
    return root.scope == "plugin" and root.owner == agent.name
