"""Lists or searches the library one page at a time, under filters for tag, scope and state."""

import math
from typing import NamedTuple

from sks.base.errors import UsageError
from sks.library import Library
from sks.skills.skill import SCOPES, Skill

PAGE_SIZE = 30
STATES = ("enabled", "disabled")
_WIDENING = 8


class Filters(NamedTuple):
    """What is asked for. An empty field lets every skill through."""

    words: str = ""
    tag: str = ""
    scope: str = ""
    state: str = ""

    @property
    def tags(self) -> list[str]:
        return [self.tag] if self.tag else []

    def keep(self, skills: list[Skill]) -> list[Skill]:
        """Return the skills of this scope and state."""
        if self.scope:
            skills = [skill for skill in skills if skill.scope == self.scope]
        if self.state:
            wants_disabled = self.state == "disabled"
            skills = [skill for skill in skills if skill.disabled == wants_disabled]
        return skills


class Page(NamedTuple):
    skills: list[Skill]
    number: int
    has_next: bool
    total: int | None
    """The number of skills on all pages, or None if a search stopped before its last hit."""


def page(library: Library, filters: Filters, number: int = 1, *, thorough: bool = True) -> Page:
    """Return a page of the best hits or, without words, of the skills by name.

    A number beyond the end gives the last page.
    """
    _require_one_of("scope", filters.scope, SCOPES)
    _require_one_of("state", filters.state, STATES)
    number = max(number, 1)
    if filters.words.strip():
        skills, is_whole = _best(library, filters, number * PAGE_SIZE + 1, thorough)
    else:
        skills, is_whole = filters.keep(library.skills(filters.tags, thorough=thorough)), True
    last_number = max(math.ceil(len(skills) / PAGE_SIZE), 1)
    number = min(number, last_number)
    shown = skills[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return Page(shown, number, number < last_number, len(skills) if is_whole else None)


def _best(
    library: Library, filters: Filters, wanted: int, thorough: bool
) -> tuple[list[Skill], bool]:
    """Return at least so many hits if there are that many, and whether those are all."""
    limit = wanted
    while True:
        hits = library.search(
            filters.words,
            limit,
            tags=filters.tags,
            disabled=filters.state != "enabled",
            thorough=thorough,
        )
        skills = filters.keep([hit.skill for hit in hits])
        is_whole = len(hits) < limit
        if is_whole or len(skills) >= wanted:
            return skills, is_whole
        limit *= _WIDENING


def _require_one_of(name: str, given: str, choices: tuple[str, ...]) -> None:
    if given and given not in choices:
        raise UsageError(f"The {name} must be one of {', '.join(choices)}.")
