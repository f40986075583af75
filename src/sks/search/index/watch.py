"""Chooses the files and folders that every query looks at, to notice changes."""

import os
from collections import Counter
from itertools import islice

from sks.skills.scan.ignore import IGNORE_FILES
from sks.skills.scan.walk import Walk
from sks.skills.skill import Root, Skill, is_skill_md

BUDGET = 2000
"""Up to this many, all are watched. A look costs about 4 microseconds."""


def choose(tree: Walk, roots: list[Root], skills: list[Skill], flawed: list[str]) -> dict[str, int]:
    """Return the stamps to watch: all of them, if they are within the budget.

    Past it, they are those of the folders that group skills and of the likeliest places for a new
    skill. The skills' own files are watched as long as they alone are within the budget.
    """
    if len(tree.files) + len(tree.folders) <= BUDGET:
        return tree.stamps
    parent = os.path.dirname
    bundles = {parent(skill.path) for skill in skills if is_skill_md(skill.path)}
    scripts = Counter(parent(skill.path) for skill in skills if not is_skill_md(skill.path))
    groups = {root.path for root in roots}
    folders = set(tree.folders)
    several = (folder for folder, number in scripts.items() if number > 1)
    for folder in [*map(parent, bundles), *map(parent, scripts), *several]:
        while folder not in groups and folder in folders:
            groups.add(folder)
            folder = parent(folder)

    # A folder or a file is often made empty, and becomes a skill a moment later.
    known = {skill.path for skill in skills} | bundles | groups
    candidates = [path for path in tree.stamps if path not in known]
    beside = [path for path in candidates if parent(path) in groups]
    below = [path for path in candidates if path in folders and parent(path) not in bundles]
    ignore_files = [path for path in candidates if path.endswith(IGNORE_FILES)]
    likely = dict.fromkeys(
        [*sorted(beside, key=lambda path: path in scripts), *ignore_files, *sorted(below, key=len)]
    )
    watched = [*sorted(groups), *tree.settings_files, *islice(likely, BUDGET)]
    if len(skills) <= BUDGET:
        watched += [skill.path for skill in skills] + flawed
    return {path: tree.stamps[path] for path in watched if path in tree.stamps}
