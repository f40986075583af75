"""Fits names into their column, and tells rows apart whose names then look alike."""

import os
from collections.abc import Sequence
from itertools import takewhile

from rich.cells import cell_len, set_cell_size

from sks.base.display import one_line
from sks.skills.skill import Skill

_KEPT_END = 6


def shortened(text: str, cells: int) -> str:
    """Return the text within so many cells, cut in the middle, since names often differ last."""
    text = one_line(text)
    if cell_len(text) <= cells:
        return text
    end = text[-_KEPT_END:]
    while cell_len(end) > cells // 3:
        end = end[1:]
    start = set_cell_size(text, cells - cell_len(end) - 1).rstrip()
    return f"{start}…{end}"


class Labels:
    """Compares only the rows that are asked about, so that a long list costs little."""

    def __init__(self, skills: list[Skill], cells: int) -> None:
        self.cells = cells
        self._by_start: dict[str, list[Skill]] = {}
        for skill in skills:
            self._by_start.setdefault(self._start(skill), []).append(skill)
        self._differences: dict[str, str] = {}

    def difference(self, skill: Skill) -> str:
        """Return what sets the skill apart from those that look like it, if any do."""
        alike: dict[str, list[Skill]] = {}
        for other in self._by_start.pop(self._start(skill), []):
            alike.setdefault(shortened(other.name, self.cells).lower(), []).append(other)
        for group in alike.values():
            if len(group) > 1:
                paths = [member.path for member in group]
                self._differences.update(zip(paths, _differences(group), strict=True))
        return self._differences.get(skill.path, "")

    def _start(self, skill: Skill) -> str:
        """Return a start of the name that is short enough never to be cut."""
        return skill.name[: self.cells // 4].lower()


def _differences(group: list[Skill]) -> list[str]:
    """Return the first of these that differs throughout: the name, the scope, or the path."""
    names = [skill.name for skill in group]
    if len({name.lower() for name in names}) == len(group):
        shared = names[0][: _shared_length(names)]
        whole_words = max(map(shared.rfind, "-_ ")) + 1 or len(shared)
        return [name[whole_words:] or name for name in names]
    scopes = [skill.scope for skill in group]
    if len(set(scopes)) == len(group):
        return scopes
    return _without_shared_ends([skill.path.split(os.sep) for skill in group])


def _without_shared_ends(paths: Sequence[list[str]]) -> list[str]:
    start = _shared_length(paths)
    end = _shared_length([parts[:start:-1] for parts in paths])
    return ["/".join(parts[start : len(parts) - end]) for parts in paths]


def _shared_length(rows: Sequence[Sequence[str]]) -> int:
    """Return how many items all the rows start with."""
    columns = zip(*rows, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
