"""Parses and validates a config file."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import did_you_mean
from sks.config.settings import DEFAULTS, SPECS
from sks.formats import yamltext
from sks.formats.yamltext import parse_boolean
from sks.skills.skill import MAX_FILE_SIZE

_QUANTITY = re.compile(r"(?P<number>\d{1,15}(?:\.\d{1,15})?)\s*(?P<unit>[a-z]*)")
_BYTES = {
    **dict.fromkeys(["", "b"], 1),
    **dict.fromkeys(["k", "kb", "kib"], 1024),
    **dict.fromkeys(["m", "mb", "mib"], 1024**2),
    **dict.fromkeys(["g", "gb", "gib"], 1024**3),
}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_MIN_MENU_TOKENS = 200
_NULLS = ("", "~", "null")


class ParsedConfig(NamedTuple):
    values: dict[str, Any]
    warnings: list[Message]


class _ValueType(NamedTuple):
    convert: Callable[[Any], Any]
    """Converts a parsed YAML value, or raises `ValueError`."""
    expected: Message
    """Completes the error message "KEY must be ..."."""


def parse(text: str, path: str, *, trusted: bool) -> ParsedConfig:
    """Parse a config file. Only the global one is `trusted`."""
    values: dict[str, Any] = {}
    warnings = []
    for written, value in _load_yaml(text, path).items():
        key = written.lower().replace("-", "_")
        if key not in DEFAULTS:
            warnings.append(
                Message(
                    "{path}: unknown key {written!r}.{hint}",
                    path=path,
                    written=written,
                    hint=did_you_mean(key, DEFAULTS, 1),
                )
            )
        elif key in values:
            raise _config_error(Message("{path}: {key} is given twice.", path=path, key=key))
        elif not trusted and not SPECS[key].per_project:
            warnings.append(
                Message(
                    "{path}: {key} is ignored; only the global config may set it.",
                    path=path,
                    key=key,
                )
            )
        elif value not in _NULLS:
            values[key] = _convert_value(key, value, path)
    _resolve_paths(values, os.path.dirname(path))
    rules = values.get("disabled_rules", [])
    risks = [rule for rule in rules if rule.startswith("risk")]
    if risks and not trusted:
        values["disabled_rules"] = [rule for rule in rules if rule not in risks]
        warnings.append(
            Message(
                "{path}: only the global config may disable {risks}.",
                path=path,
                risks=", ".join(risks),
            )
        )
    return ParsedConfig(values, warnings)


def _load_yaml(text: str, path: str) -> dict[str, Any]:
    try:
        loaded = yamltext.load(text) or {}
    except yamltext.YamlError as error:
        raise _config_error(
            Message(
                "{path}:{line}: invalid YAML: {error}. "
                "Indent with spaces, and put values such as *.md in quotes.",
                path=path,
                line=error.line,
                error=error,
            )
        ) from None
    if not isinstance(loaded, dict):
        raise _config_error(
            Message(
                "{path}: expected lines of `key: value`, such as `scan_paths: [skills]`.", path=path
            )
        )
    return loaded


def _convert_value(key: str, value: Any, path: str) -> Any:
    value_type = VALUE_TYPES[SPECS[key].value_type]
    try:
        return value_type.convert(value)
    except ValueError:
        raise _config_error(
            Message(
                "{path}: {key} must be {expected}, not {value!r:.80}.",
                path=path,
                key=key,
                expected=value_type.expected,
                value=value,
            )
        ) from None


def _config_error(message: Message) -> UsageError:
    return UsageError(message, "invalid_config")


def _resolve_paths(values: dict[str, Any], folder: str) -> None:
    """Make path values absolute, relative to the config file's folder."""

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


def _parse_string(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError
    return value.strip()


def _parse_strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [text for text in map(_parse_string, items) if text]


def _parse_patterns(value: Any) -> list[str]:
    from sks.skills.scan.ignore_patterns import is_valid_pattern  # imported here to avoid a cycle

    patterns = _parse_strings(value)
    if not all(is_valid_pattern(pattern) or pattern.startswith("#") for pattern in patterns):
        raise ValueError
    return patterns


def _parse_comma_list(value: Any) -> list[str]:
    return _parse_strings(value.split(",") if isinstance(value, str) else value)


def _parse_boolean(value: Any) -> bool:
    found = parse_boolean(value)
    if found is None:
        raise ValueError
    return found


def _parse_count(value: Any) -> int:
    count = int(_parse_string(value))
    if count < 1:
        raise ValueError
    return count


def _parse_menu_size(value: Any) -> int:
    if _parse_count(value) < _MIN_MENU_TOKENS:
        raise ValueError
    return _parse_count(value)


def _parse_number_with_unit(value: Any, units: dict[str, Any]) -> float:
    match = _QUANTITY.fullmatch(_parse_string(value).lower())
    if not match or match["unit"] not in units:
        raise ValueError
    amount: float = float(match["number"]) * units[match["unit"]]
    return int(amount) if amount.is_integer() else amount


def _parse_size(value: Any) -> int:
    size = int(_parse_number_with_unit(value, _BYTES))
    if size < 1 or size > MAX_FILE_SIZE:
        raise ValueError
    return size


def _parse_fraction(value: Any) -> float:
    fraction = float(_parse_string(value))
    is_in_range = fraction >= 0 and fraction <= 1
    if not is_in_range:
        raise ValueError
    return fraction


def _parse_duration(value: Any) -> float:
    return _parse_number_with_unit(value, _SECONDS)


VALUE_TYPES: dict[str, _ValueType] = {
    "boolean": _ValueType(_parse_boolean, Message("true or false")),
    "count": _ValueType(_parse_count, Message("a whole number above 0")),
    "fraction": _ValueType(_parse_fraction, Message("a number from 0 to 1")),
    "size": _ValueType(
        _parse_size, Message("a size up to 1GB, in bytes or with K, KB, M, MB, G or GB")
    ),
    "duration": _ValueType(
        _parse_duration, Message("a duration, in seconds or with ms, s, m, h or d")
    ),
    "menu size": _ValueType(
        _parse_menu_size, Message("a whole number, {minimum} or more", minimum=_MIN_MENU_TOKENS)
    ),
    "folders": _ValueType(_parse_strings, Message("a folder or a list of folders")),
    "patterns": _ValueType(_parse_patterns, Message("a gitignore pattern or a list of them")),
    "tags": _ValueType(_parse_comma_list, Message("a list of tags, or the path of a tags.md")),
    "rule ids": _ValueType(_parse_strings, Message("a rule id or a list of them")),
    "variables": _ValueType(
        _parse_comma_list, Message("the name of an environment variable, or a list of them")
    ),
    "embedding model": _ValueType(_parse_string, Message("a Hugging Face model id or a folder")),
    "chat model": _ValueType(_parse_string, Message("the name of a chat model")),
    "url": _ValueType(_parse_string, Message("a URL")),
}
