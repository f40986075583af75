"""Finds where `npx skills` put a skill, and which agents load it."""

import os
from typing import NamedTuple

from sks import agents
from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.paths import (
    is_inside,
    is_symlink_to,
    relative_posix_path,
    resolve_parent,
    resolves_inside,
)
from sks.base.platforms import is_symlink
from sks.config.agent_folders import list_project_skill_folders
from sks.install.npx.lock_files import NpxLock
from sks.skills.scan import read


class SkillFolders(NamedTuple):
    folder: str
    """The folder that sks manages from now on."""
    copies: list[str]
    """The copies in other agents' folders."""

    @property
    def all_folders(self) -> list[str]:
        return [self.folder, *self.copies]


class AgentFolders:
    """The folders where the skills of one lock file may be."""

    def __init__(self, lock: NpxLock) -> None:
        self._project = lock.store.project
        top = lock.folder if self._project else app_paths.home()
        folders = [os.path.join(top, ".agents", "skills")]
        if self._project:
            folders += list_project_skill_folders(top)
        else:
            folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
        usable = [folder for folder in folders if self._is_usable(folder)]
        # One folder may be a symlink to another. Prefer the real one.
        usable.sort(key=lambda folder: os.path.realpath(folder) != folder)
        self._folders = list(first_by_key(usable, os.path.realpath).values())
        self._top = top

    def find(self, name: str) -> SkillFolders | None:
        """Find the real skill folders with this name, with `.agents/skills` first."""
        paths = [os.path.join(folder, name) for folder in self._folders]
        real = [path for path in paths if _is_real_skill_folder(path)]
        # A non-hidden folder such as `skills` more likely holds the original than a copy.
        hidden = [path for path in real if not self._project or self._is_hidden_folder(path)]
        found = hidden or real
        return SkillFolders(found[0], found[1:]) if found else None

    def get_portable_parent_folder(self, skill_folder: str) -> str:
        """Return a skill's parent folder as the lock file records it."""
        folder = os.path.dirname(skill_folder)
        start = self._project or app_paths.home()
        return relative_posix_path(folder, start) if is_inside(folder, start) else folder

    def find_linked_agents(self, target: str, copies: list[str]) -> list[str]:
        """Return one agent for each folder that has a symlink to `target`, or one of the copies."""
        links = {}
        for agent in agents.AGENTS:
            project = self._project
            folders = agent.project_folders(project) if project else agent.user_folders()
            for folder in folders[:1]:
                link = os.path.join(folder, os.path.basename(target))
                if (link in copies or is_symlink_to(link, target)) and self._is_usable(folder):
                    links[agent.name] = resolve_parent(link)
        return sorted(first_by_key(links, links.__getitem__).values())

    def _is_hidden_folder(self, path: str) -> bool:
        return relative_posix_path(path, self._top).startswith(".")

    def _is_usable(self, folder: str) -> bool:
        stays_inside = not self._project or resolves_inside(folder, self._project)
        return os.path.isdir(folder) and stays_inside


def _is_real_skill_folder(path: str) -> bool:
    return not is_symlink(path) and read.find_skill_md(path) is not None
