"""Helpers for loops. The hot path imports this file, so its types cost nothing at run time."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable
    from typing import Any, TypeVar

    Item = TypeVar("Item")
    Key = TypeVar("Key", bound=Hashable)

    Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
    """Shows how far a loop is. It takes the items, their number and a label, and yields them."""


def shared_length(rows: Iterable[Iterable[object]]) -> int:
    """Return how many items all the rows start with."""
    from itertools import takewhile

    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


def first_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, Item]:
    """Map each key to the first item that has it, in the items' order."""
    firsts: dict[Key, Item] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return firsts
