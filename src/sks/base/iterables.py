"""Helpers for loops. The fast path imports this, so `typing` is for type checking only."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Sequence
    from typing import Any, TypeVar

    Item = TypeVar("Item")
    Key = TypeVar("Key", bound=Hashable)

    Progress = Callable[[Iterable[Any], int | None, str], Iterable[Any]]
    """Shows a loop's progress. It takes the items, their count if that is known, and a label."""


def hide_progress(items: Iterable[Any], total: int | None, label: str) -> Iterable[Any]:
    return items


def run_with_progress(progress: Progress, label: str, step: Callable[[], Item]) -> Item:
    """Run a step that may be slow, and has no items to count."""
    (result,) = [step() for _ in progress([None], None, label)]
    return result


def common_prefix_length(rows: Iterable[Iterable[object]]) -> int:
    from itertools import takewhile

    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


def first_by_key(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, Item]:
    """Map each key to the first item that has it, keeping the order."""
    firsts: dict[Key, Item] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return firsts


def measure_common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    """Return how many items at the start are equal."""
    differing = (
        at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other
    )
    return next(differing, min(len(first), len(second)))
