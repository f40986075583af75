"""Finds descriptions that say too little, and those that can't be told apart."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by
from sks.search import text
from sks.search.query import foreign_function_words
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.skill import Skill

_ENOUGH_WORDS = 3
_PLENTY_OF_WORDS = 20
_LETTERS_IN_A_WORD = 2  # in a script without spaces
_FILLER = frozenset(
    map(
        text.stem,
        "assist assistant general help helper misc skill stuff task thing tool useful utility "
        "various work".split(),
    )
)
"""Words that any skill could say of itself."""

LOOKALIKE_RULE = "similar-description"

_MAX_CHARACTERS = 4096
_LEAST_SHARED_WORDS = 6
"""With fewer words in common, one other word is a real difference."""

_CONTRASTS = frozenset("after before no not off up without".split())
"""Stop words that can turn a description's meaning around."""


@lru_cache(maxsize=100_000)
def terms_of(chunk: str) -> tuple[str, ...]:
    """Return the terms that search makes of a chunk, less the filler."""
    words = [word for group in text.compounds(chunk) for word in group]
    terms = [text.stem(word) for word in words if word not in text.STOP_WORDS]
    return tuple(term for term in terms if term not in _FILLER)


def _terms_in(content: str) -> set[str]:
    return {term for chunk in text.chunks(content) for term in terms_of(chunk)}


def vagueness(skill: Skill) -> str | None:
    """Say why the skill's description, keywords and triggers are too little to find it by."""
    content = " ".join([skill.description, skill.keywords, *skill.triggers])
    said = _terms_in(content)
    if len(said) < _PLENTY_OF_WORDS:  # asking every language's list takes time
        said -= set(map(text.stem, foreign_function_words(text.chunks(content))))
    named = _terms_in(skill.name)
    if _word_count(said | named) < _ENOUGH_WORDS or not said:
        return "The description says too little for a request to find the skill."
    if said <= named:
        return "The description says no more than the name."
    return None


def _word_count(terms: set[str]) -> float:
    """Count the words. The terms of a script without spaces overlap, so its letters are counted."""
    spaced = [term for term in terms if not text.unspaced(term)]
    letters = {letter for term in terms if text.unspaced(term) for letter in term}
    return len(spaced) + len(letters) / _LETTERS_IN_A_WORD


# Finds skills whose descriptions can't be told apart. Two descriptions are alike if they have the
# same words, or if long ones differ in one ordinary word. They are matched by fingerprints of their
# words, because comparing all pairs is quadratic.


class _Description(NamedTuple):
    skill: Skill
    terms: tuple[str, ...]
    """Its distinct terms, in their order."""
    subjects: tuple[str, ...]
    """The terms that set it apart by themselves: its skill's name, proper names and numbers."""


def lookalike_findings(checked: list[Skill], indexed: list[Skill]) -> Iterator[Problem]:
    """Report each of the checked skills whose description is like that of another skill."""
    enabled = [skill for skill in indexed + checked if not skill.disabled]
    winners = first_by(enabled, lambda skill: skill.name).values()
    distinct = first_by(winners, lambda skill: skill.digest).values()
    lookalikes: dict[bytes, Skill] = {}
    for one, other in _pairs([_described(skill) for skill in distinct]):
        lookalikes.setdefault(one.digest, other)
        lookalikes.setdefault(other.digest, one)
    for skill in checked:
        if lookalike := lookalikes.get(skill.digest):
            yield _finding(skill, lookalike)


def _described(skill: Skill) -> _Description:
    terms: list[str] = []
    subjects = _terms_in(skill.name)
    for position, chunk in enumerate(text.chunks(skill.description[:_MAX_CHARACTERS])):
        is_contrast = chunk.lower() in _CONTRASTS
        found = (chunk.lower(),) if is_contrast else terms_of(chunk)
        terms += found
        uncapitalised = chunk if position else chunk[0].lower() + chunk[1:]
        is_ordinary = uncapitalised.islower() and chunk.rstrip(".").isalpha()
        if is_contrast or not is_ordinary:
            subjects.update(found)
    return _Description(skill, tuple(dict.fromkeys(terms)), tuple(subjects))


def _pairs(descriptions: list[_Description]) -> Iterator[tuple[Skill, Skill]]:
    """Pair each description with the first that is like it, one length at a time to save memory."""
    by_length: dict[int, list[_Description]] = defaultdict(list)
    for description in descriptions:
        by_length[len(description.terms)].append(description)
    lengths = {*by_length, *(length - 1 for length in by_length)}
    for length in sorted(length for length in lengths if length > 0):
        firsts: dict[int, _Description] = {}
        for description in by_length[length] + by_length[length + 1]:
            for fingerprint in _fingerprints(description, length):
                first = firsts.setdefault(fingerprint, description)
                if first is not description and _have_one_order(first, description):
                    yield first.skill, description.skill
                    break


def _fingerprints(description: _Description, length: int) -> list[int]:
    """Return a number for each set of so many terms that can stand for the description."""
    whole = sum(map(hash, description.terms))
    if len(description.terms) == length:
        return [hash(description.terms), whole]
    if length < _LEAST_SHARED_WORDS:
        return []
    return [whole - hash(term) for term in set(description.terms) - set(description.subjects)]


def _have_one_order(one: _Description, other: _Description) -> bool:
    """Tell whether the subjects come in one order. "CSV to JSON" is not "JSON to CSV"."""
    subjects = {*one.subjects, *other.subjects}.intersection(one.terms, other.terms)
    in_one = [term for term in one.terms if term in subjects]
    return in_one == [term for term in other.terms if term in subjects]


def _finding(skill: Skill, lookalike: Skill) -> Problem:
    try:
        line = Document.of(skill).header.line_of("description")
    except SksError:
        line = 1  # it went away meanwhile
    return Problem(
        skill.path,
        line=line,
        rule=LOOKALIKE_RULE,
        cause=f"Its description can't be told from that of {lookalike.name}, in {lookalike.path}.",
        remedy="Say in each when to use it rather than the other, or remove one.",
        severity="warning",
    )
