"""Answers a search or a prompt from one snapshot: by words alone, or by meaning too."""

from __future__ import annotations

from sks.base.iterables import first_by
from sks.search.hit import NAME
from sks.search.query import ParsedQuery
from sks.search.ranking.request import Request
from sks.search.ranking.stages import rank, winners_first

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from sks.search.hit import Hit
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.meaning import Meaning

_SUGGESTION_POOL = 12


def search(request: Request, limit: int, meaning: Meaning | None) -> list[Hit]:
    """Return the best hits first."""
    if meaning is None:
        return rank(request, limit)
    return meaning.rank(request, limit)


def likeliest(
    snapshot: Snapshot,
    text: str,
    meaning: Meaning | None,
    explain: bool,
    withheld: Collection[bytes] = (),
) -> list[Hit]:
    """Return the skills that a prompt most likely needs, with their confidence, one to a name.

    Those that it plainly asks for come first, and then the guesses.
    """
    from sks.search.prompt import Prompt
    from sks.search.ranking import confidence, mentions

    prompt = Prompt(text)
    requests = [
        Request(ParsedQuery(snapshot, passage, with_guesses=False), withheld=withheld)
        for passage in prompt.passages()
    ]
    guesses = [hit for request in requests for hit in _guesses(request, meaning, explain)]
    guesses.sort(key=lambda hit: -(hit.confidence or 0))
    asked_for = mentions.asked_for(requests[0], prompt, guesses)
    best_guesses = first_by(guesses, lambda hit: hit.skill.path)
    for hit in asked_for:
        guess = best_guesses.get(hit.skill.path)
        hit.score = guess.score if guess else 0.0
        hit.confidence = max(confidence.SURE, confidence.from_evidence(hit.score))
    if explain:
        explain_all(requests[0], asked_for)
    return list(first_by(asked_for + guesses, lambda hit: hit.skill.name).values())


def explain_all(request: Request, hits: list[Hit]) -> None:
    from sks.search.ranking.explain import explain

    for hit in hits:
        explain(request, hit)


def _guesses(request: Request, meaning: Meaning | None, explain: bool) -> list[Hit]:
    from sks.search.ranking import confidence

    hits = confidence.by_words(request, _SUGGESTION_POOL)
    if meaning is not None:
        hits = meaning.with_evidence(request, hits, _SUGGESTION_POOL)
    for hit in hits:
        hit.confidence = confidence.from_evidence(hit.score)
    hits = winners_first(request, hits)
    if explain:
        explain_all(request, hits)
    return hits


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
        least = confidence.SURE if hit.match == NAME else 0.0
        hit.confidence = max(least, confidence.from_evidence(evidence.get(hit.skill.path, 0.0)))
