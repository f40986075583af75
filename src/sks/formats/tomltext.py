"""Changes one value of a TOML document, and leaves its comments and other text as they are.

Whole tables are added and removed as text. tomlkit counts the comments after a table as part of it,
though they mostly belong to the next one.
"""

import os
import re
import tomllib
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

from sks.formats.exact_text import newline_of
from sks.formats.values import fingerprint, nested, value_at

_BEFORE_HEADER = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(
    r""" "{3} (?:[^\\]|\\.)*? "{3,5} | '{3} .*? '{3,5} | " (?:[^"\\]|\\.)*+ " | '[^']*+'
       | (?P<comment> \#[^\r\n]*+ ) """,
    re.VERBOSE | re.DOTALL,
)


def assign(text: str, keys: list[str], value: Any) -> str:
    """Set the value at this path, or with None remove it."""
    old = value_at(tomllib.loads(text), *keys)
    with suppress(ValueError):
        edited = _by_tables(text, keys, old, value)
        if (value_at(tomllib.loads(edited), *keys) or None) == (value or None) and edited != text:
            return edited
    return _with_comments_of(text, _with_tomlkit(text, keys, value))


def _by_tables(text: str, keys: list[str], old: Any, new: Any) -> str:
    """Return the text with whole tables added or removed, where the change is one of tables."""
    if old is None and isinstance(new, dict):
        return _appended(text, keys, new)
    if isinstance(old, dict) and new is None:
        return _without_tables(text, lambda section: value_at(section, *keys) is not None)
    if not _are_tables(old or []) or not _are_tables(new or []):
        return text
    old_items = {fingerprint(item): item for item in old or []}
    new_items = {fingerprint(item): item for item in new or []}
    gone = old_items.keys() - new_items.keys()

    def has_gone(section: dict[str, Any]) -> bool:
        items = value_at(section, *keys)
        return _are_tables(items) and not gone.isdisjoint(map(fingerprint, items))

    text = _without_tables(text, has_gone)
    added = [item for key, item in new_items.items() if key not in old_items]
    return _appended(text, keys, added) if added else text


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _appended(text: str, keys: list[str], value: Any) -> str:
    """Return the text with tables at its end, after an empty line."""
    added = tomlkit.dumps(nested(keys, value))
    if text:
        added = ("\n" if text.endswith("\n") else "\n\n") + added
    return text + added.replace("\n", newline_of(text))


def _without_tables(text: str, is_unwanted: Callable[[dict[str, Any]], bool]) -> str:
    """Remove each table that is unwanted, but keep its comments."""
    top, *sections = _BEFORE_HEADER.split(text)
    kept = [top]
    for section in sections:
        if _is_whole_table(section) and is_unwanted(tomllib.loads(section)):
            kept += [comment + newline_of(text) for comment in _comments(section)]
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
    elif isinstance(holder.get(last), tomlkit.items.Array) and isinstance(value, list):
        _change_items(holder[last], value)
    else:
        holder[last] = value
    return tomlkit.dumps(document)


def _change_items(array: Any, items: list[Any]) -> None:
    """Change a list that is written in brackets, and leave the items that stay as they are."""
    wanted = deque(items)
    position = 0
    for item in array.unwrap():
        if wanted and wanted[0] == item:
            wanted.popleft()
            position += 1
        else:
            del array[position]
    array.extend(wanted)


def _with_comments_of(old: str, new: str) -> str:
    """Return the new text with each comment that it lost, above the first line that changed."""
    lost = Counter(_comments(old)) - Counter(_comments(new))
    start = new.rfind("\n", 0, len(os.path.commonprefix([old, new]))) + 1
    comments = "".join(comment + newline_of(old) for comment in lost.elements())
    return new[:start] + comments + new[start:]


def _comments(text: str) -> list[str]:
    return [match["comment"] for match in _STRING_OR_COMMENT.finditer(text) if match["comment"]]
