"""Answers what is typed in the picker: words, and `#tag` filters."""

from sks.library import Library
from sks.skills.skill import Skill

MAX_HITS = 200


def search(library: Library, typed: str, thorough: bool) -> tuple[list[Skill], str]:
    """The hits, and the query less its tags. A tag that is still being typed is a prefix."""
    tags = [word[1:].casefold() for word in typed.split() if word.startswith("#")]
    words = " ".join(word for word in typed.split() if not word.startswith("#"))
    if words and not tags:
        hits = library.search(words, MAX_HITS, disabled=True, thorough=thorough)
        return [hit.skill for hit in hits], words
    skills = library.skills(thorough=thorough)
    known = {it.casefold() for skill in skills for it in skill.tags} if tags else set()
    whole = [tag for tag in tags if tag in known]
    if words:
        hits = library.search(words, MAX_HITS, tags=whole, disabled=True, thorough=thorough)
        skills = [hit.skill for hit in hits]
    for tag in filter(None, tags):
        fitting = {tag} if tag in known else {it for it in known if it.startswith(tag)}
        skills = [
            it for it in skills if it.tags and not fitting.isdisjoint(map(str.casefold, it.tags))
        ]
    return skills, words
