"""A file that is about to run, and whose it is."""

import os
from typing import NamedTuple

from sks.base.paths import is_inside, leads_into, lineage
from sks.skills.skill import Skill


class Script(NamedTuple):
    path: str
    text: str
    project: str | None
    """The current project, if the script is its own. Only then may it supply what runs it."""

    @property
    def folder(self) -> str:
        return os.path.dirname(os.path.realpath(self.path))

    def project_folders(self) -> list[str]:
        """Return the folders from the script's up to its project's. Other scripts have none."""
        if self.project is None:
            return []
        return [folder for folder in lineage(self.folder) if is_inside(folder, self.project)]


def owning_project(skill: Skill, project: str) -> str | None:
    """Return the project if the skill is its own, and no link to a file elsewhere."""
    is_own = skill.scope == "project" and leads_into(skill.path, project)
    return project if is_own else None
