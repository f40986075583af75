"""Checks a config file and turns its text into values."""

import os
import re
from collections.abc import Callable
from typing import Any

from sks.base.errors import UsageError
from sks.base.prose import did_you_mean
from sks.formats import gitignore, yamltext
from sks.formats.booleans import parse_boolean
from sks.skills.config import DEFAULTS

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

MAX_FILE_SIZE = 1 << 30
_QUANTITY = re.compile(r"(\d{1,15}(?:\.\d{1,15})?)\s*([a-z]*)")
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate("kmg", 1)
    for suffix in ("", "b", "ib")
}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_QUOTES = "Indent with spaces, and put values such as *.md in quotes."
_NULLS = ("", "~", "null")


def parse(text: str, path: str, *, trusted: bool) -> tuple[dict[str, Any], list[str]]:
    """The values that the file sets, and warnings about what it may not or can't."""
    try:
        raw = yamltext.load(text) or {}
    except yamltext.YamlError as error:
        raise UsageError(f"{path}:{error.line}: invalid YAML: {error}. {_QUOTES}") from None
    if not isinstance(raw, dict):
        raise UsageError(f"{path}: expected lines of `key: value`, such as `scan_paths: [skills]`.")
    values: dict[str, Any] = {}
    warnings = []
    for written, value in raw.items():
        key = written.lower().replace("-", "_")
        if key not in DEFAULTS:
            warnings.append(f"{path}: unknown key {written!r}.{did_you_mean(key, DEFAULTS, 1)}")
        elif key in values:
            raise UsageError(f"{path}: {key} is given twice.")
        elif not trusted and key not in PROJECT_KEYS:
            warnings.append(f"{path}: {key} is ignored; only the global config may set it.")
        elif value not in _NULLS:
            convert, accepted = _KINDS[key]
            try:
                values[key] = convert(value)
            except ValueError:
                raise UsageError(f"{path}: {key} must be {accepted}, not {value!r:.80}.") from None
    _anchor_paths(values, os.path.dirname(path))
    rules = values.get("disabled_rules", [])
    if not trusted and (risks := [rule for rule in rules if rule.startswith("risk")]):
        values["disabled_rules"] = [rule for rule in rules if rule not in risks]
        warnings.append(f"{path}: only the global config may switch off {', '.join(risks)}.")
    return values, warnings


def _anchor_paths(values: dict[str, Any], folder: str) -> None:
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
    return [text for text in map(_text, value if isinstance(value, list) else [value]) if text]


def _patterns(value: Any) -> list[str]:
    patterns = _texts(value)
    for pattern in patterns:
        gitignore.parse(pattern)
    return patterns


def _with_commas(value: Any) -> list[str]:
    return _texts(value.split(",") if isinstance(value, str) else value)


def _flag(value: Any) -> bool:
    if (found := parse_boolean(value)) is None:
        raise ValueError
    return found


def _count(value: Any) -> int:
    if (count := int(_text(value))) < 1:
        raise ValueError
    return count


def _quantity(value: Any, units: dict[str, Any]) -> float:
    match = _QUANTITY.fullmatch(_text(value).lower())
    if not match or match[2] not in units:
        raise ValueError
    amount: float = float(match[1]) * units[match[2]]
    return int(amount) if amount.is_integer() else amount


def _size(value: Any) -> int:
    if not 0 < (size := int(_quantity(value, _BYTES))) <= MAX_FILE_SIZE:
        raise ValueError
    return size


_FLAG = (_flag, "true or false")
_KINDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "scan_paths": (_texts, "a folder or a list of folders"),
    "ignore_patterns": (_patterns, "a gitignore pattern or a list of them"),
    "max_file_size": (_size, "a size up to 1GB, in bytes or with K, KB, M, MB, G or GB"),
    "search_limit": (_count, "a whole number above 0"),
    "cache_ttl_seconds": (
        lambda value: _quantity(value, _SECONDS),
        "a duration, in seconds or with ms, s, m, h or d",
    ),
    "copy_to_clipboard_on_pick": _FLAG,
    "discover_agents": _FLAG,
    "allowed_tags": (_with_commas, "a list of tags, or the path of a tags.md"),
    "disabled_rules": (_texts, "a rule id or a list of them"),
    "semantic": _FLAG,
    "semantic_model": (_text, "a Hugging Face model id or a folder"),
    "model": (_text, "the name of a chat model"),
    "api_base": (_text, "a URL"),
    "pass_env": (_with_commas, "the name of an environment variable, or a list of them"),
}
