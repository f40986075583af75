"""Answers what is being typed into a search box: words, and `#tag` filters."""

from typing import NamedTuple

from sks.base.names import folded
from sks.library import Library
from sks.skills.skill import Skill

MAX_HITS = 200


class Matches(NamedTuple):
    skills: list[Skill]
    words: str
    """The query without its tags."""

    @property
    def may_be_more(self) -> bool:
        """Tell whether the search stopped at its limit. A list without words has no limit."""
        return bool(self.words) and len(self.skills) == MAX_HITS


def search(library: Library, typed: str, *, thorough: bool = True) -> Matches:
    """Return the skills that fit the words and have every tag, disabled skills included.

    A tag that no skill has is taken to be unfinished, and stands for all that start with it.
    """
    tags = [folded(word.removeprefix("#")) for word in typed.split() if word.startswith("#")]
    words = " ".join(word for word in typed.split() if not word.startswith("#"))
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


def _ranked(library: Library, words: str, tags: list[str], thorough: bool) -> list[Skill]:
    """Return the best hits or, without words, every skill by name."""
    if not words:
        return library.skills(tags, thorough=thorough)
    hits = library.search(words, MAX_HITS, tags=tags, disabled=True, thorough=thorough)
    return [hit.skill for hit in hits]


def _meanings(typed_tag: str, known: set[str]) -> set[str]:
    if typed_tag in known:
        return {typed_tag}
    return {tag for tag in known if tag.startswith(typed_tag)}


def _with_any_tag(skills: list[Skill], tags: set[str]) -> list[Skill]:
    return [skill for skill in skills if skill.tags and tags.intersection(map(folded, skill.tags))]
