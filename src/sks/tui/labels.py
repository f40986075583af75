"""Fits skill names into a column, and labels the rows that would then look the same."""

import os
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from sks.base.iterables import common_prefix_length
from sks.base.text import to_single_line
from sks.skills.skill import Skill

_KEPT_SUFFIX_LENGTH = 6


def truncate_middle(text: str, cells: int) -> str:
    """Fit the text into `cells` columns. The middle is cut, since names often differ at the end."""
    text = to_single_line(text)
    if cell_len(text) <= cells:
        return text
    end = text[-_KEPT_SUFFIX_LENGTH:]
    while cell_len(end) > cells // 3:
        end = end[1:]
    start = set_cell_size(text, cells - cell_len(end) - 1).rstrip()
    return f"{start}…{end}"


class Disambiguator:
    """Finds a label for rows whose truncated names look the same. It works lazily, row by row."""

    def __init__(self, skills: list[Skill], cells: int) -> None:
        self.cells = cells
        self._by_start: dict[str, list[Skill]] = {}
        for skill in skills:
            self._by_start.setdefault(self._get_name_prefix(skill), []).append(skill)
        self._differences: dict[str, str] = {}

    def get_label(self, skill: Skill) -> str:
        """Return what distinguishes this skill from rows that look the same, or "" if none does."""
        alike: dict[str, list[Skill]] = {}
        for other in self._by_start.pop(self._get_name_prefix(skill), []):
            alike.setdefault(truncate_middle(other.name, self.cells).lower(), []).append(other)
        for group in alike.values():
            if len(group) > 1:
                paths = [member.path for member in group]
                self._differences.update(
                    zip(paths, _make_distinguishing_labels(group), strict=True)
                )
        return self._differences.get(skill.path, "")

    def _get_name_prefix(self, skill: Skill) -> str:
        """Return a prefix of the name that is short enough never to be truncated."""
        return skill.name[: self.cells // 4].lower()


def _make_distinguishing_labels(group: list[Skill]) -> list[str]:
    """Label each skill by the first of name, scope and path that differs across the group."""
    names = [skill.name for skill in group]
    if len({name.lower() for name in names}) == len(group):
        shared = names[0][: common_prefix_length(names)]
        whole_words = max(map(shared.rfind, "-_ ")) + 1 or len(shared)
        return [name[whole_words:] or name for name in names]
    scopes = [skill.scope for skill in group]
    if len(set(scopes)) == len(group):
        return scopes
    return _strip_common_prefix_and_suffix([skill.path.split(os.sep) for skill in group])


def _strip_common_prefix_and_suffix(paths: Sequence[list[str]]) -> list[str]:
    start = common_prefix_length(paths)
    end = common_prefix_length([parts[:start:-1] for parts in paths])
    return ["/".join(parts[start : len(parts) - end]) for parts in paths]
