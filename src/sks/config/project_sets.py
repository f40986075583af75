"""`project_sets.json`: the skills that the user has turned off in each project.

Skills are given by name, so every copy of one is covered. The file is in the data folder because
the choice is personal, and so that a cloned project can't make it.
"""

from collections.abc import Callable

from sks.base import app_paths, stored_files
from sks.base.stored_files import StoredFile, StoredObject
from sks.skills.skill import BRIDGE_NAMES, Skill


class ProjectSet(StoredObject):
    disabled: list[str] = []
    """The user's and plugins' skills given to `disable --local`."""
    disabled_own: list[str] = []
    """The project's own skills given to `disable --local`."""
    tags: list[str] | None = None
    """The tags given to `enable --only`, or None if that is not in effect."""
    enabled: list[str] = []
    """The skills named in `enable --only`, or in a later `enable --local`."""
    excluded: list[str] = []
    """The skills that were outside the set when `--only` last ran."""

    def make_matcher(self) -> Callable[[Skill], bool]:
        """Return a function that tells whether a skill is turned off."""
        own, others = set(self.disabled_own), {*self.disabled, *self.excluded}
        return lambda skill: skill.name in (own if skill.scope == "project" else others)

    def list_outside_set(self, skills: list[Skill]) -> list[str]:
        """Return the names that `--only` would exclude now. A tag on any copy of a skill counts."""
        if self.tags is None:
            return []
        others = [skill for skill in skills if skill.scope != "project"]
        tagged = {skill.name for skill in others if skill.has_any_tag(self.tags)}
        return sorted({skill.name for skill in others} - {*tagged, *self.enabled, *BRIDGE_NAMES})


class ProjectSetsFile(StoredFile):
    projects: dict[str, ProjectSet] = {}
    """A repository's worktrees share the main checkout's entry."""


def load(project: str) -> ProjectSet | None:
    stored = stored_files.load(app_paths.project_sets_file(), ProjectSetsFile)
    return stored.projects.get(app_paths.to_main_worktree(project))
