"""Explains why `suggest` did not answer a test query as expected."""

from collections.abc import Iterator

from sks.agent_view.agent_library import THRESHOLD_WHEN_LISTED
from sks.base.message import Message, join
from sks.evaluation.queries import Query, QueryFile
from sks.library import MAX_SUGGESTIONS, Library
from sks.search.hit import Hit
from sks.skills.problem import Problem
from sks.skills.skill import Skill

_CANDIDATES = 50
_QUOTED_CHARACTERS = 80


def find_misses(library: Library, skill: Skill, file: QueryFile) -> Iterator[Problem]:
    """Report each query for which the skill is wrongly suggested, or wrongly missed."""
    for query in file.queries:
        is_suggested = _find_rank(skill, library.suggest(query.text)) is not None
        if is_suggested != query.should_trigger:
            yield _describe_failed_query(library, skill, file.path, query)


def count_passed_only_below_hook(library: Library, skill: Skill, file: QueryFile) -> int:
    """Count the queries that suggest the skill, but too weakly for the hook if it is listed."""
    if library.config().is_set("suggest_threshold"):
        return 0
    wanted = [library.suggest(query.text) for query in file.queries if query.should_trigger]
    found = [hits[rank] for hits in wanted if (rank := _find_rank(skill, hits)) is not None]
    return sum((hit.confidence or 0) < THRESHOLD_WHEN_LISTED for hit in found)


def _find_rank(skill: Skill, hits: list[Hit]) -> int | None:
    """Return the index of the hit that is this skill or an identical copy."""
    for rank, hit in enumerate(hits):
        if (hit.skill.name, hit.skill.digest) == (skill.name, skill.digest):
            return rank
    return None


def _describe_failed_query(library: Library, skill: Skill, path: str, query: Query) -> Problem:
    hits = library.suggest(query.text, _CANDIDATES, threshold=0, explain=True)
    threshold = hits[0].threshold if hits else library.config().suggest_threshold
    verb = "should" if query.should_trigger else "should not"
    expectation = f"{_quote_query(query.text)} {verb} suggest {skill.name}."
    cause = join([expectation, _describe_result(skill, hits, threshold)])
    if query.should_trigger:
        return Problem(path, query.line, "not-suggested", cause, _suggest_remedy(skill, hits))
    remedy = Message("Narrow the description, keywords and triggers that have these words.")
    return Problem(path, query.line, "wrongly-suggested", cause, remedy)


def _describe_result(skill: Skill, hits: list[Hit], threshold: float) -> str:
    """Say which skill won, and how the expected one ranked."""
    if not hits or (hits[0].confidence or 0) < threshold:
        return f"No skill reached {threshold:g}. {_describe_rank(skill, hits)}"
    winner = f"{hits[0].skill.name} won with {hits[0].describe_confidence()}."
    return winner if _find_rank(skill, hits) == 0 else f"{winner} {_describe_rank(skill, hits)}"


def _describe_rank(skill: Skill, hits: list[Hit]) -> str:
    rank = _find_rank(skill, hits)
    if skill.disabled:
        return f"{skill.name} is disabled."
    if other_skill := _find_other_skill_with_same_name(skill, hits):
        return f"Another skill named {skill.name} takes priority: {other_skill.path}."
    if rank is None:
        return f"{skill.name} was not among the candidates."
    limit = f" Only {MAX_SUGGESTIONS} are suggested." if rank >= MAX_SUGGESTIONS else ""
    return f"{skill.name} ranked {rank + 1} with {hits[rank].describe_confidence()}.{limit}"


def _suggest_remedy(skill: Skill, hits: list[Hit]) -> Message:
    if skill.disabled:
        return Message("Run `sks enable` on it.")
    if _find_other_skill_with_same_name(skill, hits):
        return Message("Rename one of them.")
    return Message("Use the words of such requests in the description, keywords or triggers.")


def _find_other_skill_with_same_name(skill: Skill, hits: list[Hit]) -> Skill | None:
    same_name = (hit.skill for hit in hits if hit.skill.name == skill.name)
    return next((other for other in same_name if other.digest != skill.digest), None)


def _quote_query(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > _QUOTED_CHARACTERS:
        line = line[:_QUOTED_CHARACTERS] + "…"
    return f'"{line}"'
