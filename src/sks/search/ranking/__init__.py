"""Orders the hits of a query.

Each stage finds the hits of one tier, and runs only if those before it have not filled the limit.
"""

from __future__ import annotations

from sks.search.ranking import names, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.ranking.request import Request

STAGES = (names.exact_name, words.every_word, names.near_name, words.some_words)


def rank(request: Request, limit: int) -> list[Hit]:
    """Return the best hits by their words and names."""
    hits: dict[str, Hit] = {}
    for stage in STAGES:
        for hit in stage(request, limit):
            hits.setdefault(hit.skill.path, hit)
        if len(hits) >= limit:
            break
    return names.winners_first(request, list(hits.values())[:limit])
