"""Chooses the files and folders that every query looks at, to notice changes."""

from collections import Counter
from os.path import dirname

from sks.skills.scan.ignore import IGNORE_FILES
from sks.skills.scan.walk import Walk
from sks.skills.skill import Root, Skill

BUDGET = 2000
"""Up to this many, all are watched. A look costs about 4 microseconds."""


def choose(walk: Walk, roots: list[Root], skills: list[Skill], flawed: list[str]) -> dict[str, int]:
    """Return the stamps to watch: all of them, if they are within the budget.

    Past it, they are those of the folders that group skills and of the likeliest places for a new
    skill. The skills' own files are watched as long as they alone are within the budget.
    """
    if len(walk.files) + len(walk.folders) <= BUDGET:
        return walk.stamps
    layout = _Layout(walk, roots, skills)
    watched = [*sorted(layout.groups), *walk.settings_files, *layout.likely_places()[:BUDGET]]
    if len(skills) <= BUDGET:
        watched += [skill.path for skill in skills] + flawed
    return {path: walk.stamps[path] for path in watched if path in walk.stamps}


class _Layout:
    """Tells a library's folders apart by what they hold."""

    def __init__(self, walk: Walk, roots: list[Root], skills: list[Skill]) -> None:
        self.walk = walk
        self.folders = set(walk.folders)
        self.skill_files = {skill.path for skill in skills}
        self.bundles = {skill.folder for skill in skills if skill.folder}
        self.script_counts = Counter(dirname(skill.path) for skill in skills if not skill.folder)
        self.groups = {root.path for root in roots}
        """The folders that group skills: those above a skill's own, or with several scripts."""
        for folder in self.bundles:
            self._add_group(dirname(folder))
        for folder, count in self.script_counts.items():
            self._add_group(folder if count > 1 else dirname(folder))

    def likely_places(self) -> list[str]:
        """Return where a new skill may appear, the likeliest first.

        A folder or a file is often made empty, and becomes a skill a moment later.
        """
        known = self.skill_files | self.bundles | self.groups
        others = [path for path in self.walk.stamps if path not in known]
        beside_skills = [path for path in others if dirname(path) in self.groups]
        beside_skills.sort(key=lambda path: path in self.script_counts)
        ignore_files = [path for path in others if path.endswith(IGNORE_FILES)]
        folders = [path for path in others if path in self.folders]
        unbundled = [folder for folder in folders if dirname(folder) not in self.bundles]
        return list(dict.fromkeys([*beside_skills, *ignore_files, *sorted(unbundled, key=len)]))

    def _add_group(self, folder: str) -> None:
        while folder not in self.groups and folder in self.folders:
            self.groups.add(folder)
            folder = dirname(folder)
