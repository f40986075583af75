"""Runs a search or a suggestion against one index snapshot, with or without semantic ranking."""

from __future__ import annotations

from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.search.hit import NAME
from sks.search.query import ParsedQuery
from sks.search.ranking import coverage
from sks.search.ranking.request import SearchRequest
from sks.search.ranking.stages import apply_scope_priority, rank
from sks.search.text import make_trigger_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from sks.search.hit import Hit
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.semantic import SemanticRanker

_SUGGESTION_POOL = 12


def search(request: SearchRequest, limit: int, semantic: SemanticRanker | None) -> list[Hit]:
    ranker = semantic.rank if semantic else rank
    if not coverage.is_list_of_phrasings(request.query):
        return ranker(request, limit)
    hits = coverage.cover_query(request, ranker(request, max(limit, coverage.POOL)))
    return apply_scope_priority(request, hits[:limit])


def explain_poor_fit(hits: list[Hit], threshold: float) -> Message | None:
    """Return advice if none of a search's rated hits fits well."""
    if not hits:
        return Message("No skill matches. Try other words, or go on without one.")
    if not any(hit.is_good_match(threshold) for hit in hits):
        return Message("No skill fits well. Unless one of these is right, go on without.")
    return None


def suggest(
    snapshot: Snapshot,
    text: str,
    semantic: SemanticRanker | None,
    explain: bool,
    withheld: Collection[bytes] = (),
) -> list[Hit]:
    """Return the skills that a prompt probably needs, with a confidence, one per name.

    Skills that it asks for explicitly come first.
    """
    from sks.search.prompt import Prompt
    from sks.search.ranking import confidence, mentions

    prompt = Prompt(text)
    requests = [
        SearchRequest(ParsedQuery(snapshot, passage, with_guesses=False), withheld=withheld)
        for passage in prompt.passages()
    ]
    guesses = [hit for request in requests for hit in _suggest_by_score(request, semantic, explain)]
    guesses.sort(key=lambda hit: -(hit.confidence or 0))
    requested = mentions.find_requested(requests[0], prompt, guesses)
    best_guesses = first_by_key(guesses, lambda hit: hit.skill.path)
    for hit in requested:
        guess = best_guesses.get(hit.skill.path)
        hit.score = guess.score if guess else 0.0
        hit.confidence = max(
            confidence.EXPLICIT_CONFIDENCE, confidence.evidence_to_confidence(hit.score)
        )
    if explain:
        explain_all(requests[0], requested)
    return list(first_by_key(requested + guesses, lambda hit: hit.skill.name).values())


def explain_all(request: SearchRequest, hits: list[Hit]) -> None:
    from sks.search.ranking.explain import explain_hit

    for hit in hits:
        explain_hit(request, hit)


def _suggest_by_score(
    request: SearchRequest, semantic: SemanticRanker | None, explain: bool
) -> list[Hit]:
    from sks.search.ranking import confidence

    hits = confidence.rank_by_evidence(request, _SUGGESTION_POOL)
    if semantic is not None:
        hits = semantic.rank_by_evidence(request, hits, _SUGGESTION_POOL)
    for hit in hits:
        hit.confidence = confidence.evidence_to_confidence(hit.score)
    hits = apply_scope_priority(request, hits)
    if explain:
        explain_all(request, hits)
    return hits


def add_confidence(
    request: SearchRequest, hits: list[Hit], semantic: SemanticRanker | None
) -> None:
    """Set each hit's confidence to what it would be as a suggestion for the same text."""
    from sks.search.ranking import confidence

    if not hits:
        return
    among = request.skills_query([hit.skill for hit in hits])
    rated = confidence.rank_by_evidence(request, 2 * len(hits), among)
    if semantic is not None:
        rated = semantic.rank_by_evidence(request, rated, 2 * len(hits), among)
    evidence = {hit.skill.path: hit.score for hit in rated}
    typed = make_trigger_key(request.query.text)
    for hit in hits:
        is_explicit = hit.match == NAME or typed in map(make_trigger_key, hit.skill.triggers)
        minimum = confidence.EXPLICIT_CONFIDENCE if is_explicit else 0.0
        hit.confidence = max(
            minimum, confidence.evidence_to_confidence(evidence.get(hit.skill.path, 0.0))
        )
