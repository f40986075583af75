"""Narrows the library down: as a query is typed in the picker, or page by page in the browser."""

import math
from typing import NamedTuple

from sks.base.errors import UsageError
from sks.base.text import folded
from sks.library import Library
from sks.library.uses import stored_counts, uses_in
from sks.skills.agent_folders import Locations
from sks.skills.skill import SCOPES, Skill

MAX_HITS = 200
_MOST_RECENT = 10

PAGE_SIZE = 30
STATES = ("enabled", "disabled")
_WIDENING = 8


class Matches(NamedTuple):
    skills: list[Skill]
    words: str
    """The query without its tags."""

    @property
    def may_be_more(self) -> bool:
        """Tell whether the search stopped at its limit. A list without words has no limit."""
        return bool(self.words) and len(self.skills) == MAX_HITS


def search_as_typed(library: Library, typed: str, *, thorough: bool = True) -> Matches:
    """Return the skills that fit the words and have every tag, disabled skills included.

    A tag that no skill has is taken to be unfinished, and stands for all that start with it.
    """
    tags = [folded(word.removeprefix("#")) for word in typed.split() if word.startswith("#")]
    words = " ".join(word for word in typed.split() if not word.startswith("#"))
    if not tags and not words:
        return Matches(_recent_first(library, library.skills(thorough=thorough)), words)
    if not tags:
        return Matches(_ranked(library, words, [], thorough), words)

    everything = library.skills(thorough=thorough)
    known = {folded(tag) for skill in everything for tag in skill.tags}
    whole_tags = [tag for tag in tags if tag in known]
    skills = _ranked(library, words, whole_tags, thorough) if words else everything
    for tag in tags:
        if tag:  # a lone `#` filters nothing yet
            skills = _with_any_tag(skills, _meanings(tag, known))
    return Matches(skills, words)


def _recent_first(library: Library, skills: list[Skill]) -> list[Skill]:
    """Put the enabled skills that agents loaded last before the others, if there are counts."""
    counts = stored_counts()
    if counts is None:
        return skills
    uses = uses_in(counts, library.config(), Locations(skills, library.aliases(thorough=False)))
    used = [skill for skill in skills if skill.path in uses and not skill.disabled]
    recent = sorted(used, key=lambda skill: -uses[skill.path][-1].time)[:_MOST_RECENT]
    return list(dict.fromkeys([*recent, *skills]))


def _ranked(library: Library, words: str, tags: list[str], thorough: bool) -> list[Skill]:
    hits = library.search(words, MAX_HITS, tags=tags, disabled=True, thorough=thorough)
    return [hit.skill for hit in hits]


def _meanings(typed_tag: str, known: set[str]) -> set[str]:
    if typed_tag in known:
        return {typed_tag}
    return {tag for tag in known if tag.startswith(typed_tag)}


def _with_any_tag(skills: list[Skill], tags: set[str]) -> list[Skill]:
    return [skill for skill in skills if skill.tags and tags.intersection(map(folded, skill.tags))]


# Lists or searches the library one page at a time, under filters for tag, scope and state.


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
