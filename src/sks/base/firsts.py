"""Keeps the first of the items that are alike."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable
    from typing import TypeVar

    Item = TypeVar("Item")
    Key = TypeVar("Key", bound=Hashable)


def first_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, Item]:
    """Map each key to the first item that has it, in the items' order."""
    firsts: dict[Key, Item] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return firsts
