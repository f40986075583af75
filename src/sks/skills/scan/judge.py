"""Applies the rule for skills to the files that a walk found."""

import os
from collections import defaultdict
from collections.abc import Iterator

from sks.base.paths import is_inside, lineage
from sks.skills.scan import rule
from sks.skills.scan.walk import Walk
from sks.skills.skill import Root, is_skill_md


class Judge:
    """Judges files by what the walk has seen, without another look at the disk."""

    def __init__(self, walk: Walk, roots: list[Root]) -> None:
        self._files = walk.files
        self._roots = roots
        self._aliases: dict[str, list[str]] = defaultdict(list)
        for alias, known_as in walk.aliases:
            self._aliases[known_as].append(alias)
        paths = [*walk.files, *(alias for alias, _ in walk.aliases)]
        self._bundles = {path.rpartition(os.sep)[0] for path in paths if is_skill_md(path)}

    def objection(self, path: str, name: str) -> rule.Objection | None:
        """Say why the file is no skill, unless a link gives it a place in which it is one."""
        has_skill_md = self._bundles.__contains__
        found = rule.objection(path, name, self._files[path].path, has_skill_md)
        if found:
            for alias, top in self._other_places(path):
                if not rule.objection(alias, name, top, has_skill_md):
                    return None
        return found

    def _other_places(self, path: str) -> Iterator[tuple[str, str]]:
        """Yield each other path to the file, with a root that holds it."""
        for step in lineage(path):
            for alias in self._aliases.get(step, ()):
                for root in self._roots:
                    if is_inside(alias, root.path):
                        yield alias + path.removeprefix(step), root.path
