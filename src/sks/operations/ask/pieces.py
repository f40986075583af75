"""Joins the pieces in which any field of a reply is streamed, whatever the field is called."""

from collections import defaultdict
from typing import Any


def joined(pieces: list[Any]) -> Any:
    """Return the value that the pieces make up.

    Texts and lists are joined in order, and objects key by key. A value that is only ever
    repeated, as a label or a signature is, counts once.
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
        return joined_fields(filled)
    if all(isinstance(piece, list) for piece in filled):
        return _joined_items([item for piece in filled for item in piece])
    return filled[-1]


def joined_fields(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the object that the pieces make up."""
    by_key = defaultdict(list)
    for piece in pieces:
        for key, value in piece.items():
            by_key[key].append(value)
    return {key: joined(values) for key, values in by_key.items()}


def _is_repeated_text(pieces: list[Any]) -> bool:
    """Tell whether equal pieces are prose, which has spaces where a label has none."""
    return isinstance(pieces[0], str) and pieces[0] != pieces[0].strip()


def _joined_items(items: list[Any]) -> list[Any]:
    """Return a list in which the items that have one `index` are one item."""
    groups: list[list[Any]] = []
    open_groups: dict[int, list[Any]] = {}
    for item in items:
        index = item.get("index") if isinstance(item, dict) else None
        if not isinstance(index, int):
            groups.append([item])
        elif index in open_groups and _continues(open_groups[index][0], item):
            open_groups[index].append(item)
        else:
            open_groups[index] = [item]
            groups.append(open_groups[index])
    return [joined(group) for group in groups]


def _continues(first: dict[str, Any], item: dict[str, Any]) -> bool:
    """Tell whether two pieces are of one item. Some endpoints give every item the index 0."""
    stated = [key for key in ("type", "id") if first.get(key) and item.get(key)]
    return all(first[key] == item[key] for key in stated)
