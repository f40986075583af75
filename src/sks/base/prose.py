"""Phrases that messages share."""

from collections.abc import Iterable

_LEAST_LIKENESS = 60
_LIKENESS_OF_A_PART = 70


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def did_you_mean(word: str, choices: Iterable[str], limit: int = 3) -> str:
    """Return a space and a sentence that offers the nearest choices, or nothing if none is near."""
    from rapidfuzz import fuzz, process, utils

    def likeness(typed: str, choice: str, **_: object) -> float:
        least = _LIKENESS_OF_A_PART if typed and typed in choice else 0
        return max(fuzz.ratio(typed, choice), least)

    nearest = process.extract(
        word[:200],
        sorted(set(choices)),
        scorer=likeness,
        processor=utils.default_process,
        limit=limit,
        score_cutoff=_LEAST_LIKENESS,
    )
    if not nearest:
        return ""
    return f" Did you mean {' or '.join(choice for choice, _, _ in nearest)}?"
