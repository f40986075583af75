"""Finds the skills whose name a query is, or nearly is."""

from __future__ import annotations

from tantivy import Query

from sks.base.names import folded
from sks.search import text
from sks.search.query import SHORT, all_of, any_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.query import Parsed
    from sks.skills.skill import Skill

_MAX_NAME = 256
_MAX_ABBREVIATION = 40
_CANDIDATES = 40
_MAX_SKILLS = 500
_MIN_KEPT = 0.35
"""The share of its words' letters that an abbreviation keeps. Below it lies chance."""


def exact(query: Parsed, allowed: Query, limit: int) -> list[Skill]:
    """The name as typed; then in another case, with other separators, order or inflections."""
    if len(query.text) > _MAX_NAME:
        return []
    keys = [f"name:{query.text}", f"folded:{folded(query.text)}"]
    if query.all_words:
        keys += text.name_keys(query.all_words)[:2]
    choices = [
        Query.const_score_query(query.term("keys", key), float(len(keys) - rank))
        for rank, key in enumerate(keys)
        if query.frequency("keys", key)
    ]
    if not choices:
        return []
    found = query.snapshot.top(all_of([Query.disjunction_max_query(choices), allowed]), limit)
    return [skill for _, skill, _ in found]


def near(query: Parsed, allowed: Query) -> list[Skill]:
    """Names that the query misspells, cuts short or abbreviates, the closest first."""
    typed = query.all_words
    joined = "".join(typed)
    if not typed or len(typed) > 2 * SHORT or len(joined) > _MAX_NAME or text.unspaced(joined):
        return []
    keys = [text.name_keys(typed)[2]]
    if not all(word.known for word in query.words):
        names = query.lexicon("names")
        similar = names.corrections(joined)
        if len(typed) == 1 and 3 <= len(joined) <= _MAX_ABBREVIATION:
            holders = names.containing(joined)
            holders.sort(key=lambda name: (name[0] != joined[0], len(name)))
            similar += holders[:_CANDIDATES]
        keys += [f"joined:{name}" for name in similar]
    candidates = [query.term("keys", key) for key in keys if query.frequency("keys", key)]
    if not candidates:
        return []
    top = query.snapshot.top(all_of([any_of(candidates), allowed]), _MAX_SKILLS)
    found = [skill for _, skill, _ in top]
    closeness = {name: _closeness(typed, text.words(name)) for name in {it.name for it in found}}
    close = [skill for skill in found if closeness[skill.name]]
    return sorted(close, key=lambda skill: (-closeness[skill.name], skill.order))


def _closeness(typed: list[str], name: list[str]) -> float:
    """Above 2 for one typo, above 1 for words cut short, above 0 for an abbreviation."""
    from sks.search.spelling import is_within_edits

    short, full = "".join(typed), "".join(name)
    kept = len(short) / len(full)
    if len(short) >= 5 and is_within_edits(short, full, 1):
        return 3.0
    if _cut_short(typed, name):
        return 1 + kept
    if len(typed) > 1 or not _abbreviates(short, name):
        return 0.0
    # People drop vowels first, so each dropped consonant counts against a name.
    consonants = sum(letter not in "aeiou" for letter in full) or 1
    return (min(1.0, sum(letter not in "aeiou" for letter in short) / consonants) + kept / 10) / 1.2


def _cut_short(typed: list[str], name: list[str]) -> bool:
    """Whether each word of the name was begun, in any order."""
    left = list(name)
    for word in sorted(typed, key=len, reverse=True):
        whole = next((it for it in left if it.startswith(word)), None)
        if whole is None:
            return False
        left.remove(whole)
    return not left


def _abbreviates(short: str, name: list[str]) -> bool:
    """Whether it takes, from words that follow one another, each first letter and some others."""
    if short == "".join(word[0] for word in name):
        return True
    for first in range(len(name)):
        reached = {0}
        for last, word in enumerate(name[first:], first):
            reached = {end for at in reached for end in _takes(short, at, word)}
            if len(short) in reached and len(short) >= _MIN_KEPT * len(
                "".join(name[first : last + 1])
            ):
                return True
    return False


def _takes(short: str, at: int, word: str) -> list[int]:
    """How far into the abbreviation, from `at`, this word can account for it."""
    if not word.startswith(short[at : at + 1] or " "):
        return []
    ends = []
    for letter in word:
        if short[at : at + 1] == letter:
            at += 1
            ends.append(at)
    return ends
