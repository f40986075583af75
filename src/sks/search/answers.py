"""Answers a search or a prompt from one snapshot: by words alone, or by meaning too."""

from __future__ import annotations

from sks.base.firsts import first_by
from sks.search.hit import NAME
from sks.search.query import ParsedQuery
from sks.search.ranking import name_stages, rank
from sks.search.ranking.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.meaning import Meaning

_SUGGESTION_POOL = 12
_END_CHARACTERS = 1000


def search(request: Request, limit: int, meaning: Meaning | None) -> list[Hit]:
    """Return the best hits first."""
    if meaning is None:
        return rank(request, limit)
    return meaning.rank(request, limit)


def likeliest(snapshot: Snapshot, prompt: str, meaning: Meaning | None, explain: bool) -> list[Hit]:
    """Return the skills that a prompt most likely needs, with their confidence, one to a name."""
    hits = []
    for passage in _passages(prompt):
        request = Request(ParsedQuery(snapshot, passage, with_guesses=False))
        found = _likeliest_for(request, meaning)
        if explain:
            explain_all(request, found)
        hits += found
    hits.sort(key=lambda hit: -(hit.confidence or 0))
    return list(first_by(hits, lambda hit: hit.skill.name).values())


def explain_all(request: Request, hits: list[Hit]) -> None:
    from sks.search.ranking.explain import explain

    for hit in hits:
        explain(request, hit)


def _passages(prompt: str) -> list[str]:
    """Return the prompt's start and end as one text, and its first and last lines by themselves.

    A person's own words stand before or after what they paste, and would drown in it.
    """
    prompt = prompt.strip()
    start, end = prompt[:_END_CHARACTERS], prompt[-_END_CHARACTERS:]
    whole = prompt if len(prompt) <= 2 * _END_CHARACTERS else f"{start}\n{end}"
    return list(dict.fromkeys([whole, start.partition("\n")[0], end.rpartition("\n")[2]]))


def _likeliest_for(request: Request, meaning: Meaning | None) -> list[Hit]:
    from sks.search.ranking import confidence

    hits = confidence.by_words(request, _SUGGESTION_POOL)
    if meaning is not None:
        hits = meaning.with_evidence(request, hits, _SUGGESTION_POOL)
    for hit in hits:
        hit.confidence = confidence.from_evidence(hit.score)
    named = name_stages.exact_name(request, 1) if request.query.has_content_words else []
    rate(request, named, meaning)
    return name_stages.winners_first(request, hits) + named


def rate(request: Request, hits: list[Hit], meaning: Meaning | None) -> None:
    """Fill in the confidence that each hit would have as a suggestion for the same text."""
    from sks.search.ranking import confidence

    if not hits:
        return
    among = request.one_of([hit.skill for hit in hits])
    rated = confidence.by_words(request, 2 * len(hits), among)
    if meaning is not None:
        rated = meaning.with_evidence(request, rated, 2 * len(hits), among)
    evidence = {hit.skill.path: hit.score for hit in rated}
    for hit in hits:
        least = confidence.NAMED if hit.match == NAME else 0.0
        hit.confidence = max(least, confidence.from_evidence(evidence.get(hit.skill.path, 0.0)))
