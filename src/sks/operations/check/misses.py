"""Tells whether `suggest` answers a query as a skill's author expects and, if not, why."""

from collections.abc import Iterator

from sks.library import MAX_SUGGESTIONS, Library
from sks.operations.check.query_file import Query, QueryFile
from sks.search.hit import Hit
from sks.skills.problem import Problem
from sks.skills.skill import Skill

_CANDIDATES = 50
_QUOTED_CHARACTERS = 80


def findings(library: Library, skill: Skill, file: QueryFile) -> Iterator[Problem]:
    """Report each query for which the skill is wrongly suggested, or wrongly left out."""
    for query in file.queries:
        is_suggested = _place_of(skill, library.suggest(query.text)) is not None
        if is_suggested != query.should_trigger:
            yield _miss(library, skill, file.path, query)


def _place_of(skill: Skill, hits: list[Hit]) -> int | None:
    """Return the index of the hit that is the skill, or an identical copy of it."""
    for place, hit in enumerate(hits):
        if (hit.skill.name, hit.skill.digest) == (skill.name, skill.digest):
            return place
    return None


def _miss(library: Library, skill: Skill, path: str, query: Query) -> Problem:
    threshold = library.config().suggest_threshold
    hits = library.suggest(query.text, _CANDIDATES, threshold=0, explain=True)
    verb = "should" if query.should_trigger else "should not"
    expectation = f"{_quoted(query.text)} {verb} suggest {skill.name}."
    cause = f"{expectation} {_outcome(skill, hits, threshold)}"
    if query.should_trigger:
        return Problem(path, query.line, "not-suggested", cause, _remedy(skill, hits))
    remedy = "Narrow the description, keywords and triggers that have these words."
    return Problem(path, query.line, "wrongly-suggested", cause, remedy)


def _outcome(skill: Skill, hits: list[Hit], threshold: float) -> str:
    """Say which skill won, and how far the expected one got."""
    if not hits or (hits[0].confidence or 0) < threshold:
        return f"No skill reached {threshold:g}. {_standing(skill, hits)}"
    victory = f"{hits[0].skill.name} won with {hits[0].grounds()}."
    return victory if _place_of(skill, hits) == 0 else f"{victory} {_standing(skill, hits)}"


def _standing(skill: Skill, hits: list[Hit]) -> str:
    place = _place_of(skill, hits)
    if skill.disabled:
        return f"{skill.name} is disabled."
    if namesake := _namesake(skill, hits):
        return f"The name {skill.name} went to another skill, {namesake.path}."
    if place is None:
        return f"{skill.name} was not among the candidates."
    limit = f" Only {MAX_SUGGESTIONS} are suggested." if place >= MAX_SUGGESTIONS else ""
    return f"{skill.name} came in place {place + 1} with {hits[place].grounds()}.{limit}"


def _remedy(skill: Skill, hits: list[Hit]) -> str:
    if skill.disabled:
        return "Run `sks enable` on it."
    if _namesake(skill, hits):
        return "Rename one."
    return "Use the words of such requests in the description, keywords or triggers."


def _namesake(skill: Skill, hits: list[Hit]) -> Skill | None:
    """Return the different skill that was found under this one's name, if there is one."""
    namesakes = (hit.skill for hit in hits if hit.skill.name == skill.name)
    return next((other for other in namesakes if other.digest != skill.digest), None)


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > _QUOTED_CHARACTERS:
        line = line[:_QUOTED_CHARACTERS] + "…"
    return f'"{line}"'
