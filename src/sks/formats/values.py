"""Reads and builds the nested maps and lists that JSON, TOML and YAML come to."""

import json
from typing import Any


def value_at(values: Any, *keys: str) -> Any:
    """Return what is at these keys, or None if the way there leaves the maps."""
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def table_at(values: Any, *keys: str) -> dict[str, Any]:
    """Return the map at these keys, or an empty one if something else is there."""
    found = value_at(values, *keys)
    return found if isinstance(found, dict) else {}


def text_at(values: Any, *keys: str) -> str:
    """Return the text at these keys, or an empty one if something else is there."""
    found = value_at(values, *keys)
    return found if isinstance(found, str) else ""


def list_at(values: Any, *keys: str) -> list[Any]:
    """Return the list at these keys. A single value counts as a list of one."""
    found = table_at(values, *keys[:-1]).get(keys[-1], [])
    return found if isinstance(found, list) else [found]


def nested(keys: list[str], value: Any) -> Any:
    """Return maps within maps that have just this value at these keys."""
    for key in reversed(keys):
        value = {key: value}
    return value


def fingerprint(value: Any) -> str:
    """Return a text that equal values share, so that they can be kept in a set."""
    return json.dumps(value, sort_keys=True, default=str)
