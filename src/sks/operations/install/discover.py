"""Finds the skills that a folder offers, by the rule in `sks.skills.source`."""

from sks.skills.source.choosing import choose
from sks.skills.source.contents import Contents
from sks.skills.source.offer import Offer, slug

__all__ = ["Offer", "choose", "offers", "slug"]


def offers(start: str, max_size: int, top: str | None = None) -> list[Offer]:
    """Return all that has a header in a file or below a folder. `choose` picks the skills.

    Links are followed as far as they stay inside `top`, which is `start` unless it is given.
    """
    return Contents(start, top or start, max_size).offers
