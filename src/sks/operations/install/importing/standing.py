"""Finds where `npx skills` put a skill, and which agents reach it there."""

import os
from typing import NamedTuple

from sks import agents
from sks.base import places
from sks.base.firsts import first_by
from sks.base.paths import is_inside, leads_into, real_place, relative
from sks.operations.install.importing.npx_lock import NpxLock
from sks.skills import agent_roots
from sks.skills.scan import read
from sks.storage.links import points_to


class Standing(NamedTuple):
    """The folders of one skill."""

    folder: str
    """The one that `sks` looks after from now on."""
    copies: list[str]
    """The others, in other agents' folders."""

    @property
    def every(self) -> list[str]:
        return [self.folder, *self.copies]


class AgentFolders:
    """The folders in which the skills of one lock may be."""

    def __init__(self, lock: NpxLock) -> None:
        self._project = lock.shelf.project
        top = lock.folder if self._project else places.home()
        folders = [os.path.join(top, ".agents", "skills")]
        if self._project:
            folders += agent_roots.project_folders(top)
        else:
            folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
        usable = [folder for folder in folders if self._is_usable(folder)]
        # A folder may be a link to another, and then the real one names both.
        usable.sort(key=lambda folder: os.path.realpath(folder) != folder)
        self._folders = list(first_by(usable, os.path.realpath).values())
        self._top = top

    def find(self, name: str) -> Standing | None:
        """Return the real folders with this name that hold a skill, the shared one first."""
        paths = [os.path.join(folder, name) for folder in self._folders]
        real = [path for path in paths if _holds_skill(path)]
        # A folder in plain sight, such as `skills`, more often holds an original than a copy.
        hidden = [path for path in real if not self._project or self._is_hidden(path)]
        found = hidden or real
        return Standing(found[0], found[1:]) if found else None

    def spelling_of(self, skill_folder: str) -> str:
        """Return how the lock names the agent's folder that holds a skill."""
        folder = os.path.dirname(skill_folder)
        start = self._project or places.home()
        return relative(folder, start) if is_inside(folder, start) else folder

    def agents_reaching(self, target: str, copies: list[str]) -> list[str]:
        """Return an agent for each folder with a link to the target, or with one of the copies."""
        links = {}
        for agent in agents.AGENTS:
            project = self._project
            folders = agent.project_folders(project) if project else agent.user_folders()
            for folder in folders[:1]:
                link = os.path.join(folder, os.path.basename(target))
                if (link in copies or points_to(link, target)) and self._is_usable(folder):
                    links[agent.name] = real_place(link)
        return sorted(first_by(links, links.__getitem__).values())

    def _is_hidden(self, path: str) -> bool:
        return relative(path, self._top).startswith(".")

    def _is_usable(self, folder: str) -> bool:
        stays_inside = not self._project or leads_into(folder, self._project)
        return os.path.isdir(folder) and stays_inside


def _holds_skill(path: str) -> bool:
    return not os.path.islink(path) and read.skill_file(path) is not None
