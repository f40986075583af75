"""Lists or searches the library one page at a time, filtered by tag, scope and state."""

import math
from typing import NamedTuple

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.library import Library
from sks.skills.skill import SCOPES, Skill

PAGE_SIZE = 30
STATES = ("enabled", "disabled")
_LIMIT_GROWTH = 8


class Filters(NamedTuple):
    """An empty field matches every skill."""

    words: str = ""
    tag: str = ""
    scope: str = ""
    state: str = ""

    @property
    def tags(self) -> list[str]:
        return [self.tag] if self.tag else []

    def apply(self, skills: list[Skill]) -> list[Skill]:
        """Return the skills with this scope and state."""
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
    """The number of skills on all pages, or None if a search stopped early."""


def get_page(library: Library, filters: Filters, number: int = 1, *, thorough: bool = True) -> Page:
    """Return one page of hits or, without a query, of all skills by name.

    A page number past the end gives the last page.
    """
    _require_one_of("scope", filters.scope, SCOPES)
    _require_one_of("state", filters.state, STATES)
    number = max(number, 1)
    if filters.words.strip():
        skills, is_whole = _search_until_enough_matches(
            library, filters, number * PAGE_SIZE + 1, thorough
        )
    else:
        skills, is_whole = filters.apply(library.skills(filters.tags, thorough=thorough)), True
    last_number = max(math.ceil(len(skills) / PAGE_SIZE), 1)
    number = min(number, last_number)
    shown = skills[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return Page(shown, number, number < last_number, len(skills) if is_whole else None)


def _search_until_enough_matches(
    library: Library, filters: Filters, wanted: int, thorough: bool
) -> tuple[list[Skill], bool]:
    """Return at least `wanted` hits if they exist, and whether those are all the hits."""
    limit = wanted
    while True:
        hits = library.search(
            filters.words,
            limit,
            tags=filters.tags,
            disabled=filters.state != "enabled",
            thorough=thorough,
        )
        skills = filters.apply([hit.skill for hit in hits])
        is_whole = len(hits) < limit
        if is_whole or len(skills) >= wanted:
            return skills, is_whole
        limit *= _LIMIT_GROWTH


def _require_one_of(name: str, given: str, choices: tuple[str, ...]) -> None:
    if given and given not in choices:
        raise UsageError(
            Message("The {name} must be one of {choices}.", name=name, choices=", ".join(choices))
        )
