"""Phrases that messages share."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def did_you_mean(word: str, choices: Iterable[str], limit: int = 3) -> str:
    """A space and a sentence that offers the nearest choices. Empty if none is near."""
    from rapidfuzz import fuzz, process, utils

    near = process.extract(
        word[:200],
        sorted(set(choices)),
        scorer=lambda a, b, **_: max(fuzz.ratio(a, b), fuzz.partial_ratio(a, b) * 0.7 * (a in b)),
        processor=utils.default_process,
        limit=limit,
        score_cutoff=60,
    )
    return f" Did you mean {' or '.join(choice for choice, _, _ in near)}?" if near else ""
