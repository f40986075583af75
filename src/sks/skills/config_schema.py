"""Checks a config file and turns its text into values."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.base.text import did_you_mean
from sks.formats import yamltext
from sks.formats.yamltext import parse_boolean
from sks.skills.config import DEFAULTS
from sks.skills.skill import MAX_FILE_SIZE

PROJECT_KEYS = frozenset(
    {
        "scan_paths",
        "ignore_patterns",
        "max_file_size",
        "search_limit",
        "cache_ttl_seconds",
        "copy_to_clipboard_on_pick",
        "discover_agents",
        "allowed_tags",
        "disabled_rules",
    }
)
"""What a project's file may set. It comes with whatever was cloned, so it can't be trusted."""

_QUANTITY = re.compile(r"(?P<number>\d{1,15}(?:\.\d{1,15})?)\s*(?P<unit>[a-z]*)")
_BYTES = {
    **dict.fromkeys(["", "b"], 1),
    **dict.fromkeys(["k", "kb", "kib"], 1024),
    **dict.fromkeys(["m", "mb", "mib"], 1024**2),
    **dict.fromkeys(["g", "gb", "gib"], 1024**3),
}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_QUOTES = "Indent with spaces, and put values such as *.md in quotes."
_SMALLEST_MENU = 200
_NULLS = ("", "~", "null")


class Parsed(NamedTuple):
    values: dict[str, Any]
    warnings: list[str]
    """A sentence for each thing that the file may not or can't set."""


class _Kind(NamedTuple):
    """One kind of value that a setting takes."""

    convert: Callable[[Any], Any]
    """Turns what YAML read into the setting's value, or raises `ValueError`."""
    accepted: str
    """The words that complete "must be"."""


def parse(text: str, path: str, *, trusted: bool) -> Parsed:
    """Return the values that a config file sets. Only the global file is `trusted`."""
    values: dict[str, Any] = {}
    warnings = []
    for written, value in _load(text, path).items():
        key = written.lower().replace("-", "_")
        if key not in DEFAULTS:
            warnings.append(f"{path}: unknown key {written!r}.{did_you_mean(key, DEFAULTS, 1)}")
        elif key in values:
            raise _invalid(f"{path}: {key} is given twice.")
        elif not trusted and key not in PROJECT_KEYS:
            warnings.append(f"{path}: {key} is ignored; only the global config may set it.")
        elif value not in _NULLS:
            values[key] = _converted(key, value, path)
    _anchor_paths(values, os.path.dirname(path))
    rules = values.get("disabled_rules", [])
    risks = [rule for rule in rules if rule.startswith("risk")]
    if risks and not trusted:
        values["disabled_rules"] = [rule for rule in rules if rule not in risks]
        warnings.append(f"{path}: only the global config may switch off {', '.join(risks)}.")
    return Parsed(values, warnings)


def _load(text: str, path: str) -> dict[str, Any]:
    try:
        loaded = yamltext.load(text) or {}
    except yamltext.YamlError as error:
        raise _invalid(f"{path}:{error.line}: invalid YAML: {error}. {_QUOTES}") from None
    if not isinstance(loaded, dict):
        raise _invalid(f"{path}: expected lines of `key: value`, such as `scan_paths: [skills]`.")
    return loaded


def _converted(key: str, value: Any, path: str) -> Any:
    kind = _KINDS[key]
    try:
        return kind.convert(value)
    except ValueError:
        raise _invalid(f"{path}: {key} must be {kind.accepted}, not {value!r:.80}.") from None


def _invalid(message: str) -> UsageError:
    return UsageError(message, "invalid_config")


def _anchor_paths(values: dict[str, Any], folder: str) -> None:
    """Make the paths among the values absolute, starting from the config file's folder."""

    def absolute(path: str) -> str:
        return os.path.normpath(os.path.join(folder, os.path.expanduser(path.replace("\\", "/"))))

    if "scan_paths" in values:
        values["scan_paths"] = [absolute(path) for path in values["scan_paths"]]
    if "allowed_tags" in values:
        values["allowed_tags"] = [
            absolute(entry) if entry.lower().endswith((".md", ".txt")) else entry
            for entry in values["allowed_tags"]
        ]
    if values.get("semantic_model", "").startswith(("~", ".")):
        values["semantic_model"] = absolute(values["semantic_model"])


def _text(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError
    return value.strip()


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [text for text in map(_text, items) if text]


def _patterns(value: Any) -> list[str]:
    from sks.skills.scan.ignore import is_pattern  # it builds on the config

    patterns = _texts(value)
    if not all(is_pattern(pattern) or pattern.startswith("#") for pattern in patterns):
        raise ValueError
    return patterns


def _with_commas(value: Any) -> list[str]:
    return _texts(value.split(",") if isinstance(value, str) else value)


def _flag(value: Any) -> bool:
    found = parse_boolean(value)
    if found is None:
        raise ValueError
    return found


def _count(value: Any) -> int:
    count = int(_text(value))
    if count < 1:
        raise ValueError
    return count


def _menu_size(value: Any) -> int:
    if _count(value) < _SMALLEST_MENU:
        raise ValueError
    return _count(value)


def _quantity(value: Any, units: dict[str, Any]) -> float:
    match = _QUANTITY.fullmatch(_text(value).lower())
    if not match or match["unit"] not in units:
        raise ValueError
    amount: float = float(match["number"]) * units[match["unit"]]
    return int(amount) if amount.is_integer() else amount


def _size(value: Any) -> int:
    size = int(_quantity(value, _BYTES))
    if size < 1 or size > MAX_FILE_SIZE:
        raise ValueError
    return size


def _share(value: Any) -> float:
    share = float(_text(value))
    is_in_range = share >= 0 and share <= 1
    if not is_in_range:
        raise ValueError
    return share


def _duration(value: Any) -> float:
    return _quantity(value, _SECONDS)


_FLAG = _Kind(_flag, "true or false")
_KINDS: dict[str, _Kind] = {
    "scan_paths": _Kind(_texts, "a folder or a list of folders"),
    "ignore_patterns": _Kind(_patterns, "a gitignore pattern or a list of them"),
    "max_file_size": _Kind(_size, "a size up to 1GB, in bytes or with K, KB, M, MB, G or GB"),
    "search_limit": _Kind(_count, "a whole number above 0"),
    "cache_ttl_seconds": _Kind(_duration, "a duration, in seconds or with ms, s, m, h or d"),
    "copy_to_clipboard_on_pick": _FLAG,
    "discover_agents": _FLAG,
    "allowed_tags": _Kind(_with_commas, "a list of tags, or the path of a tags.md"),
    "disabled_rules": _Kind(_texts, "a rule id or a list of them"),
    "semantic": _FLAG,
    "semantic_model": _Kind(_text, "a Hugging Face model id or a folder"),
    "suggest_threshold": _Kind(_share, "a number from 0 to 1"),
    "menu_tokens": _Kind(_menu_size, f"a whole number, {_SMALLEST_MENU} or more"),
    "model": _Kind(_text, "the name of a chat model"),
    "api_base": _Kind(_text, "a URL"),
    "pass_env": _Kind(_with_commas, "the name of an environment variable, or a list of them"),
}
