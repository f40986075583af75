"""Changes one value of a TOML document, and leaves its comments and other text as they are.

Whole tables are added and removed as text. tomlkit counts the comments after a table as part of it,
though they mostly belong to the next one.
"""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

_BEFORE_HEADER = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)


def assign(text: str, keys: list[str], value: Any) -> str:
    """Set the value at this path, or with None remove it. Losing a comment is a `ValueError`."""
    old = _at(tomllib.loads(text), keys)
    with suppress(ValueError):
        edited = _by_tables(text, keys, old, value)
        if (_at(tomllib.loads(edited), keys) or None) == (value or None) and edited != text:
            return edited
    edited = _with_tomlkit(text, keys, value)
    if _comment_lines(text) - _comment_lines(edited):
        raise ValueError("a comment would be lost")
    return edited


def _by_tables(text: str, keys: list[str], old: Any, new: Any) -> str:
    """Return the text with whole tables added or removed, where the change is one of tables."""
    if old is None and isinstance(new, dict):
        return _appended(text, keys, new)
    if isinstance(old, dict) and new is None:
        return _without_tables(text, lambda section: _at(section, keys) is not None)
    if not _are_tables(old or []) or not _are_tables(new or []):
        return text
    old_items = {_fingerprint(item): item for item in old or []}
    new_items = {_fingerprint(item): item for item in new or []}
    gone = old_items.keys() - new_items.keys()

    def has_gone(section: dict[str, Any]) -> bool:
        items = _at(section, keys)
        return _are_tables(items) and not gone.isdisjoint(map(_fingerprint, items))

    text = _without_tables(text, has_gone)
    added = [item for fingerprint, item in new_items.items() if fingerprint not in old_items]
    return _appended(text, keys, added) if added else text


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _fingerprint(table: dict[str, Any]) -> str:
    return json.dumps(table, sort_keys=True, default=str)


def _appended(text: str, keys: list[str], value: Any) -> str:
    """Return the text with tables at its end, after an empty line."""
    for key in reversed(keys):
        value = {key: value}
    added = tomlkit.dumps(value)
    if text:
        added = ("\n" if text.endswith("\n") else "\n\n") + added
    return text + (added.replace("\n", "\r\n") if "\r\n" in text else added)


def _without_tables(text: str, is_unwanted: Callable[[dict[str, Any]], bool]) -> str:
    """Remove each table that is unwanted, but keep its comment lines."""
    top, *sections = _BEFORE_HEADER.split(text)
    kept = [top]
    for section in sections:
        if _is_whole_table(section) and is_unwanted(tomllib.loads(section)):
            lines = section.splitlines(keepends=True)
            kept += [line for line in lines if line.lstrip().startswith("#")]
        else:
            kept.append(section)
    return "".join(kept)


def _is_whole_table(section: str) -> bool:
    """Tell a table's text from a piece of a long value that happens to start with a bracket."""
    try:
        tomllib.loads(section)
    except ValueError:
        return False
    return True


def _with_tomlkit(text: str, keys: list[str], value: Any) -> str:
    document = tomlkit.parse(text)
    *parents, last = keys
    holder: Any = document
    for key in parents:
        holder = holder.setdefault(key, {})
    if value is None:
        holder.pop(last, None)
    else:
        holder[last] = value
    return tomlkit.dumps(document)


def _at(values: Any, keys: list[str]) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def _comment_lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if line.lstrip().startswith("#")}
