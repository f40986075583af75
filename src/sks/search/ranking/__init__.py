"""Orders the hits of a query.

Each stage finds the hits of one tier, and runs only if those before it have not filled the limit.
"""

from __future__ import annotations

from sks.base.firsts import first_by
from sks.search.ranking import name_stages, word_stages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.ranking.request import Request

STAGES = (
    name_stages.exact_name,
    word_stages.every_word,
    name_stages.near_name,
    word_stages.some_words,
)


def rank(request: Request, limit: int) -> list[Hit]:
    """Return the best hits by their words and names."""
    hits: list[Hit] = []
    for stage in STAGES:
        hits = list(first_by(hits + stage(request, limit), lambda hit: hit.skill.path).values())
        if len(hits) >= limit:
            break
    return name_stages.winners_first(request, hits[:limit])
