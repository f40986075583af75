"""Phrases that messages share."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_LEAST_LIKENESS = 60
_LIKENESS_OF_A_PART = 70


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some_of(names: Sequence[str], most: int = 20) -> str:
    """Return the first names with commas between, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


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
