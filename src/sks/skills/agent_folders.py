"""Which of the agents' skill folders exist, and which skills each agent finds in them.

`config.py` caches the first answer, so that a search pays for none of this.
"""

import os
from bisect import bisect_left
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent, Loaded, Switch
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.iterables import first_by
from sks.base.paths import is_inside, leads_into, lineage
from sks.skills.config import Config
from sks.skills.skill import Root, Skill, is_skill_md

_SEPARATORS_TO_A_SKILL = "/name/SKILL.md".count("/")


class Discovery(NamedTuple):
    roots: list[Root]
    has_project_switches: bool
    """Whether the project's settings for some agent switch a skill on or off."""
    variables: list[str]
    present: list[str]
    """Paths that must go on existing for the answer to hold."""
    missing: list[str]
    """Paths that must go on being absent."""
    stamps: dict[str, int]


def discover(start: str | None, project: str | None) -> Discovery:
    """Return the agents' folders of the user, of plugins, and from `start` up to the git root."""
    probe = _Probe()
    settings = AgentSettings(project)
    candidates = []
    for agent in agents.AGENTS:
        candidates += [Root(path, "user", agent.name) for path in agent.own_user_folders()]
        for folder in _project_levels(start, project):
            paths = agent.own_project_folders(folder)
            if paths and _counts_in_projects(agent, probe):
                candidates += [Root(path, "project", agent.name) for path in paths]
        for plugin, path in agent.plugin_folders(settings):
            candidates.append(Root(path, "plugin", agent.name, plugin))
    return Discovery(
        roots=[root for root in candidates if probe.exists(root.path)],
        has_project_switches=_switches_in(settings) != _switches_in(AgentSettings()),
        variables=agents.VARIABLES,
        present=sorted(probe.present),
        missing=sorted(probe.missing),
        stamps=settings.stamps,
    )


def _switches_in(settings: AgentSettings) -> list[Switch]:
    return [switch for agent in agents.AGENTS for switch in agent.switches(settings)]


def _project_levels(start: str | None, project: str | None) -> list[str]:
    """Return the folders in which agents look for a project's skills, the nearest first."""
    if project is None:
        return []
    top = places.git_root(project) or project
    if leads_into(places.home(), top):
        top = project  # a repository of dotfiles is not the project
    return [folder for folder in lineage(start or project) if is_inside(folder, top)]


def project_folders(project: str) -> list[str]:
    """Return each folder of the project from which some agent would load skills."""
    probe = _Probe()
    counting = [agent for agent in agents.AGENTS if _counts_in_projects(agent, probe)]
    folders = [folder for agent in counting for folder in agent.project_folders(project)]
    return list(dict.fromkeys(folders))


class _Probe:
    """Tests paths, and notes the fewest paths by which a change in any answer would show."""

    def __init__(self) -> None:
        self.present: set[str] = set()
        self.missing: set[str] = set()

    def exists(self, path: str) -> bool:
        if os.path.exists(path):
            self.present.add(path)
            return True
        topmost = path
        while not os.path.exists(parent := os.path.dirname(topmost)) and parent != topmost:
            topmost = parent
        self.missing.add(topmost)
        return False


def _counts_in_projects(agent: Agent, probe: _Probe) -> bool:
    """Tell whether to scan its project folders. Plain `skills` is its only if it is installed."""
    has_plain_names = not all(folder.startswith(".") and folder != "." for folder in agent.project)
    if has_plain_names and agent.markers():
        return any(map(probe.exists, agent.markers()))
    return True


class Locations:
    """Finds skills by any path that reaches them, and so tells which ones an agent loads."""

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
        for level in _project_levels(config.start, config.project):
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
