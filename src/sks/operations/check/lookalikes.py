"""Finds skills whose descriptions can't be told apart.

Two descriptions are alike if they have the same words, or if long ones differ in one ordinary word.
They are matched by fingerprints of their words, because comparing all pairs is quadratic.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.operations.check import wording
from sks.search import text
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.skill import Skill

RULE = "similar-description"

_MAX_CHARACTERS = 4096
_LEAST_SHARED_WORDS = 6
"""With fewer words in common, one other word is a real difference."""

_CONTRASTS = frozenset("after before no not off up without".split())
"""Stop words that can turn a description's meaning around."""


class _Description(NamedTuple):
    skill: Skill
    terms: tuple[str, ...]
    """Its distinct terms, in their order."""
    subjects: tuple[str, ...]
    """The terms that set it apart by themselves: its skill's name, proper names and numbers."""


def findings(checked: list[Skill], indexed: list[Skill]) -> Iterator[Problem]:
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
    subjects = wording.terms_in(skill.name)
    for position, chunk in enumerate(text.chunks(skill.description[:_MAX_CHARACTERS])):
        is_contrast = chunk.lower() in _CONTRASTS
        found = (chunk.lower(),) if is_contrast else wording.terms_of(chunk)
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
        rule=RULE,
        cause=f"Its description can't be told from that of {lookalike.name}, in {lookalike.path}.",
        remedy="Say in each when to use it rather than the other, or remove one.",
        severity="warning",
    )
