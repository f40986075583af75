"""Merges the streamed pieces of any field in a reply."""

from collections import defaultdict
from typing import Any


def merge_deltas(pieces: list[Any]) -> Any:
    """Merge streamed values: strings and lists are concatenated, and objects merged by key.

    A value that is only ever repeated, such as a label or a signature, is kept once.
    """
    given = [piece for piece in pieces if piece is not None]
    filled = [piece for piece in given if piece not in ("", [], {})] or given
    if not filled:
        return None
    if all(piece == filled[0] for piece in filled) and not _is_repeated_text(filled):
        return filled[0]
    if all(isinstance(piece, str) for piece in filled):
        return "".join(filled)
    if all(isinstance(piece, dict) for piece in filled):
        return merge_fields(filled)
    if all(isinstance(piece, list) for piece in filled):
        return _merge_items([item for piece in filled for item in piece])
    return filled[-1]


def merge_fields(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    by_key = defaultdict(list)
    for piece in pieces:
        for key, value in piece.items():
            by_key[key].append(value)
    return {key: merge_deltas(values) for key, values in by_key.items()}


def _is_repeated_text(pieces: list[Any]) -> bool:
    """Equal pieces with surrounding whitespace are prose. A label has none."""
    return isinstance(pieces[0], str) and pieces[0] != pieces[0].strip()


def _merge_items(items: list[Any]) -> list[Any]:
    """Merge the list items that have the same `index`."""
    groups: list[list[Any]] = []
    open_groups: dict[int, list[Any]] = {}
    for item in items:
        index = item.get("index") if isinstance(item, dict) else None
        if not isinstance(index, int):
            groups.append([item])
        elif index in open_groups and _is_same_item(open_groups[index][0], item):
            open_groups[index].append(item)
        else:
            open_groups[index] = [item]
            groups.append(open_groups[index])
    return [merge_deltas(group) for group in groups]


def _is_same_item(first: dict[str, Any], item: dict[str, Any]) -> bool:
    """Some endpoints give every item the index 0, so compare `type` and `id` too."""
    stated = [key for key in ("type", "id") if first.get(key) and item.get(key)]
    return all(first[key] == item[key] for key in stated)
