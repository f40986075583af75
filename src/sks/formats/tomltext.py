"""Edits one value in a TOML document, preserving comments and formatting.

Whole tables are added and removed as text, because tomlkit attaches the comments after a table to
that table, although they usually describe the next one.
"""

import re
import tomllib
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

from sks.base.iterables import measure_common_prefix
from sks.formats.exact_text import detect_newline
from sks.formats.values import canonical_json, nest_under_keys, value_at

_BEFORE_HEADER = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(
    r""" "{3} (?:[^\\]|\\.)*? "{3,5} | '{3} .*? '{3,5} | " (?:[^"\\]|\\.)*+ " | '[^']*+'
       | (?P<comment> \#[^\r\n]*+ ) """,
    re.VERBOSE | re.DOTALL,
)


def set_value(text: str, keys: list[str], value: Any) -> str:
    """Set the value at `keys`. A value of None removes the key."""
    old = value_at(tomllib.loads(text), *keys)
    with suppress(ValueError):
        edited = _edit_whole_tables(text, keys, old, value)
        if (value_at(tomllib.loads(edited), *keys) or None) == (value or None) and edited != text:
            return edited
    return _restore_comments(text, _edit_with_tomlkit(text, keys, value))


def _edit_whole_tables(text: str, keys: list[str], old: Any, new: Any) -> str:
    """Add or remove whole tables. Any other change returns the text as it is."""
    if old is None and isinstance(new, dict):
        return _append_tables(text, keys, new)
    if isinstance(old, dict) and new is None:
        return _remove_tables(text, lambda section: value_at(section, *keys) is not None)
    if not _are_tables(old or []) or not _are_tables(new or []):
        return text
    old_items = {canonical_json(item): item for item in old or []}
    new_items = {canonical_json(item): item for item in new or []}
    gone = old_items.keys() - new_items.keys()

    def is_removed(section: dict[str, Any]) -> bool:
        items = value_at(section, *keys)
        return _are_tables(items) and not gone.isdisjoint(map(canonical_json, items))

    text = _remove_tables(text, is_removed)
    added = [item for key, item in new_items.items() if key not in old_items]
    return _append_tables(text, keys, added) if added else text


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _append_tables(text: str, keys: list[str], value: Any) -> str:
    added = tomlkit.dumps(nest_under_keys(keys, value))
    if text:
        added = ("\n" if text.endswith("\n") else "\n\n") + added
    return text + added.replace("\n", detect_newline(text))


def _remove_tables(text: str, is_unwanted: Callable[[dict[str, Any]], bool]) -> str:
    """Remove the matching tables, but keep their comments."""
    top, *sections = _BEFORE_HEADER.split(text)
    kept = [top]
    for section in sections:
        if _is_whole_table(section) and is_unwanted(tomllib.loads(section)):
            kept += [comment + detect_newline(text) for comment in _find_comments(section)]
        else:
            kept.append(section)
    return "".join(kept)


def _is_whole_table(section: str) -> bool:
    """Return False for a piece of a multi-line value that happens to start with `[`."""
    try:
        tomllib.loads(section)
    except ValueError:
        return False
    return True


def _edit_with_tomlkit(text: str, keys: list[str], value: Any) -> str:
    document = tomlkit.parse(text)
    *parents, last = keys
    holder: Any = document
    for key in parents:
        holder = holder.setdefault(key, {})
    if value is None:
        holder.pop(last, None)
    elif isinstance(holder.get(last), tomlkit.items.Array) and isinstance(value, list):
        _update_array(holder[last], value)
    else:
        holder[last] = value
    return tomlkit.dumps(document)


def _update_array(array: Any, items: list[Any]) -> None:
    """Update an inline array in place, so that unchanged items keep their formatting."""
    wanted = deque(items)
    position = 0
    for item in array.unwrap():
        if wanted and wanted[0] == item:
            wanted.popleft()
            position += 1
        else:
            del array[position]
    array.extend(wanted)


def _restore_comments(old: str, new: str) -> str:
    """Put the comments that an edit dropped above the first changed line."""
    lost = Counter(_find_comments(old)) - Counter(_find_comments(new))
    start = new.rfind("\n", 0, measure_common_prefix(old, new)) + 1
    comments = "".join(comment + detect_newline(old) for comment in lost.elements())
    return new[:start] + comments + new[start:]


def _find_comments(text: str) -> list[str]:
    return [match["comment"] for match in _STRING_OR_COMMENT.finditer(text) if match["comment"]]
