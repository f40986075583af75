"""Finds the agents' skill folders that exist. `settings.py` caches the result."""

import os
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent, SkillOverride
from sks.agents.settings import AgentSettings
from sks.base import app_paths
from sks.base.app_paths import list_project_search_folders
from sks.base.errors import SksError
from sks.skills.skill import ScanRoot


class Discovery(NamedTuple):
    roots: list[ScanRoot]
    has_project_overrides: bool
    """Whether the project has a set, or its agent settings turn any skill on or off."""
    variables: list[str]
    present: list[str]
    """The result is valid while these paths exist."""
    missing: list[str]
    """The result is valid while these paths don't exist."""
    stamps: dict[str, int]


def discover_agent_folders(start: str | None, project: str | None) -> Discovery:
    """Find the user's and plugins' folders, and the project's from `start` up to the git root."""
    tracker = _ExistenceTracker()
    settings = AgentSettings(project)
    candidates = []
    for agent in agents.AGENTS:
        candidates += [ScanRoot(path, "user", agent.name) for path in agent.own_user_folders()]
        for folder in list_project_search_folders(start, project):
            paths = agent.own_project_folders(folder)
            if paths and _should_scan_project_folders(agent, tracker):
                candidates += [ScanRoot(path, "project", agent.name) for path in paths]
        for plugin, path in agent.find_plugin_folders(settings):
            candidates.append(ScanRoot(path, "plugin", agent.name, plugin))
    return Discovery(
        roots=[root for root in candidates if tracker.exists(root.path)],
        has_project_overrides=_has_project_set(settings)
        or _read_all_agents_overrides(settings) != _read_all_agents_overrides(AgentSettings()),
        variables=[*agents.FOLDER_VARIABLES, "XDG_DATA_HOME"],
        present=sorted(tracker.present),
        missing=sorted(tracker.missing),
        stamps=settings.stamps,
    )


def _has_project_set(settings: AgentSettings) -> bool:
    settings.record_file_stamp(app_paths.project_sets_file())
    if not (settings.project and os.path.exists(app_paths.project_sets_file())):
        return False
    from sks.config import project_sets  # it loads pydantic

    try:
        return project_sets.load(settings.project) is not None
    except SksError:
        return True  # the scan reports the damage


def _read_all_agents_overrides(settings: AgentSettings) -> list[SkillOverride]:
    return [
        override for agent in agents.AGENTS for override in agent.read_skill_overrides(settings)
    ]


def list_project_skill_folders(project: str) -> list[str]:
    """Return each folder in the project from which some agent would load skills."""
    tracker = _ExistenceTracker()
    counting = [agent for agent in agents.AGENTS if _should_scan_project_folders(agent, tracker)]
    folders = [folder for agent in counting for folder in agent.project_folders(project)]
    return list(dict.fromkeys(folders))


class _ExistenceTracker:
    """Checks whether paths exist, and records the fewest paths needed to detect a change."""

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


def _should_scan_project_folders(agent: Agent, tracker: _ExistenceTracker) -> bool:
    """An agent that claims a non-hidden folder, such as `skills`, must be installed."""
    has_plain_names = not all(folder.startswith(".") and folder != "." for folder in agent.project)
    if has_plain_names and agent.install_markers():
        return any(map(tracker.exists, agent.install_markers()))
    return True
