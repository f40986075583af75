"""Finds skills whose descriptions are nearly the same.

That means the same words or, for long descriptions, all but one ordinary word. They are matched by
hashes of their words, because comparing all pairs is quadratic.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.check.vague_descriptions import extract_chunk_terms, extract_content_terms
from sks.search import text
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem
from sks.skills.skill import Skill

SIMILAR_DESCRIPTION_RULE = "similar-description"
_MAX_CHARACTERS = 4096
_MIN_SHARED_WORDS = 6
"""With fewer words in common, one different word is a real difference."""
_CONTRASTS = frozenset("after before no not off up without".split())
"""Stop words that can reverse a description's meaning."""


class _Description(NamedTuple):
    skill: Skill
    terms: tuple[str, ...]
    """Its distinct terms, in order."""
    subjects: tuple[str, ...]
    """The terms that are distinctive alone: the skill's name, proper names and numbers."""


DescriptionTerms = tuple[tuple[str, ...], tuple[str, ...]]
"""The `terms` and `subjects` of a `_Description`."""


def find_similar_descriptions(
    checked: list[Skill], indexed: list[Skill], known: Mapping[str, DescriptionTerms]
) -> Iterator[Problem]:
    """Report each checked skill whose description is nearly the same as another's.

    `known` has the results of `analyse_description` for any of the skills, by path.
    """
    enabled = [skill for skill in indexed + checked if not skill.disabled]
    winners = first_by_key(enabled, lambda skill: skill.name).values()
    distinct = first_by_key(winners, lambda skill: skill.digest).values()
    descriptions = [
        _Description(skill, *(known.get(skill.path) or analyse_description(skill)))
        for skill in distinct
    ]
    similar: dict[bytes, Skill] = {}
    for one, other in _find_similar_pairs(descriptions):
        similar.setdefault(one.digest, other)
        similar.setdefault(other.digest, one)
    for skill in checked:
        if other_skill := similar.get(skill.digest):
            yield _make_similarity_problem(skill, other_skill)


def analyse_description(skill: Skill) -> DescriptionTerms:
    terms: list[str] = []
    subjects = extract_content_terms(skill.name)
    for position, chunk in enumerate(text.split_chunks(skill.description[:_MAX_CHARACTERS])):
        is_contrast = chunk.lower() in _CONTRASTS
        found = (chunk.lower(),) if is_contrast else extract_chunk_terms(chunk)
        terms += found
        uncapitalised = chunk if position else chunk[0].lower() + chunk[1:]
        is_ordinary = uncapitalised.islower() and chunk.rstrip(".").isalpha()
        if is_contrast or not is_ordinary:
            subjects.update(found)
    return tuple(dict.fromkeys(terms)), tuple(subjects)


def _find_similar_pairs(descriptions: list[_Description]) -> Iterator[tuple[Skill, Skill]]:
    """Pair each description with the first similar one, one length at a time to save memory."""
    by_length: dict[int, list[_Description]] = defaultdict(list)
    for description in descriptions:
        by_length[len(description.terms)].append(description)
    lengths = {*by_length, *(length - 1 for length in by_length)}
    for length in sorted(length for length in lengths if length > 0):
        firsts: dict[int, _Description] = {}
        for description in by_length[length] + by_length[length + 1]:
            for fingerprint in _hash_term_subsets(description, length):
                first = firsts.setdefault(fingerprint, description)
                if first is not description and _have_same_order(first, description):
                    yield first.skill, description.skill
                    break


def _hash_term_subsets(description: _Description, length: int) -> list[int]:
    """Hash each subset of `length` terms that can represent the description."""
    whole = sum(map(hash, description.terms))
    if len(description.terms) == length:
        return [hash(description.terms), whole]
    if length < _MIN_SHARED_WORDS:
        return []
    return [whole - hash(term) for term in set(description.terms).difference(description.subjects)]


def _have_same_order(one: _Description, other: _Description) -> bool:
    """Compare the order of the subjects, since "CSV to JSON" is not "JSON to CSV"."""
    subjects = {*one.subjects, *other.subjects}.intersection(one.terms, other.terms)
    in_one = [term for term in one.terms if term in subjects]
    return in_one == [term for term in other.terms if term in subjects]


def _make_similarity_problem(skill: Skill, other_skill: Skill) -> Problem:
    try:
        line = SkillDocument.read(skill).header.get_line_number("description")
    except SksError:
        line = 1  # deleted since it was indexed
    return Problem(
        skill.path,
        line=line,
        rule=SIMILAR_DESCRIPTION_RULE,
        cause=(
            Message(
                "Its description is nearly the same as that of {name}, in {path}.",
                name=other_skill.name,
                path=other_skill.path,
            )
        ),
        remedy=Message("Say in each when to use it rather than the other, or remove one."),
        severity="warning",
    )
