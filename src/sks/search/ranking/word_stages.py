"""The stages that find skills by the words of their headers."""

from __future__ import annotations

from sks.search.hit import EVERY_WORD, SOME_WORDS
from sks.search.ranking.scoring import all_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.ranking.request import Request

_MOST_WORDS_IN_ONE_HEADER = 12


def every_word(request: Request, limit: int) -> list[Hit]:
    """Find the skills whose header has each word as it was typed."""
    words = request.query.words
    if not words or len(words) > _MOST_WORDS_IN_ONE_HEADER:
        return []
    has_all = all_of([request.holding("head", word.term) for word in words])
    if not request.snapshot.has_match(has_all):
        return []
    return request.top([has_all], limit, EVERY_WORD)


def some_words(request: Request, limit: int) -> list[Hit]:
    """Find the skills that have any of the words, or a guess at one."""
    if not request.query.words:
        return []
    return request.top([request.any_word()], limit, SOME_WORDS)
