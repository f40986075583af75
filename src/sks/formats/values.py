"""Looks up and builds values in the nested dicts and lists of JSON, TOML and YAML."""

import json
from typing import Any

_CANONICAL = json.JSONEncoder(sort_keys=True, default=str)


def value_at(values: Any, *keys: str) -> Any:
    """Return the value at these nested keys, or None."""
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def dict_at(values: Any, *keys: str) -> dict[str, Any]:
    """Return the dict at these keys, or an empty one."""
    found = value_at(values, *keys)
    return found if isinstance(found, dict) else {}


def text_at(values: Any, *keys: str) -> str:
    """Return the string at these keys, or ""."""
    found = value_at(values, *keys)
    return found if isinstance(found, str) else ""


def list_at(values: Any, *keys: str) -> list[Any]:
    """Return the list at these keys. A single value counts as a list of one."""
    found = dict_at(values, *keys[:-1]).get(keys[-1], [])
    return found if isinstance(found, list) else [found]


def nest_under_keys(keys: list[str], value: Any) -> Any:
    """For the keys `["a", "b"]`, return `{"a": {"b": value}}`."""
    for key in reversed(keys):
        value = {key: value}
    return value


def canonical_json(value: Any) -> str:
    """Serialize so that equal values give equal strings, for use in sets."""
    return _CANONICAL.encode(value)
