"""Filters the library as a query is typed in the picker."""

from typing import NamedTuple

from sks.base.text import fold_case
from sks.library import Library
from sks.skills.locator import SkillLocator
from sks.skills.skill import Skill
from sks.usage.attribution import group_loads_by_skill, load_usage_file

MAX_HITS = 200
_MAX_RECENT = 10


class Matches(NamedTuple):
    skills: list[Skill]
    words: str
    """The query without its tags."""

    @property
    def may_be_more(self) -> bool:
        """Whether the search stopped at its limit. An empty query has no limit."""
        return bool(self.words) and len(self.skills) == MAX_HITS


def search_as_typed(library: Library, typed: str, *, thorough: bool = True) -> Matches:
    """Return the skills that match the words and every `#tag`, including disabled ones.

    An unknown tag is treated as a prefix, since the user may still be typing it.
    """
    tags = [fold_case(word.removeprefix("#")) for word in typed.split() if word.startswith("#")]
    words = " ".join(word for word in typed.split() if not word.startswith("#"))
    if not tags and not words:
        return Matches(
            _move_recently_used_to_front(library, library.skills(thorough=thorough)), words
        )
    if not tags:
        return Matches(_search_skills(library, words, [], thorough), words)

    everything = library.skills(thorough=thorough)
    known = {fold_case(tag) for skill in everything for tag in skill.tags}
    whole_tags = [tag for tag in tags if tag in known]
    skills = _search_skills(library, words, whole_tags, thorough) if words else everything
    for tag in tags:
        if tag:  # a lone `#` filters nothing yet
            skills = _filter_by_any_tag(skills, _match_tag_or_prefix(tag, known))
    return Matches(skills, words)


def _move_recently_used_to_front(library: Library, skills: list[Skill]) -> list[Skill]:
    """Move the most recently loaded enabled skills to the front."""
    counts = load_usage_file()
    if counts is None:
        return skills
    uses = group_loads_by_skill(
        counts, library.config(), SkillLocator(skills, library.list_path_aliases(thorough=False))
    )
    used = [skill for skill in skills if skill.path in uses and not skill.disabled]
    recent = sorted(used, key=lambda skill: -uses[skill.path][-1].time)[:_MAX_RECENT]
    return list(dict.fromkeys([*recent, *skills]))


def _search_skills(library: Library, words: str, tags: list[str], thorough: bool) -> list[Skill]:
    hits = library.search(words, MAX_HITS, tags=tags, disabled=True, thorough=thorough)
    return [hit.skill for hit in hits]


def _match_tag_or_prefix(typed_tag: str, known: set[str]) -> set[str]:
    if typed_tag in known:
        return {typed_tag}
    return {tag for tag in known if tag.startswith(typed_tag)}


def _filter_by_any_tag(skills: list[Skill], tags: set[str]) -> list[Skill]:
    return [
        skill for skill in skills if skill.tags and tags.intersection(map(fold_case, skill.tags))
    ]
