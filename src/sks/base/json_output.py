"""Serializes results as JSON. Importing `json` would make a search over a third slower."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | str.maketrans(
    {"\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
)


def dumps(value: object, compact: bool) -> str:
    """Serialize to one line if `compact`, or else with an indent of two spaces."""
    return _encode_value(value, "" if compact else "\n")


def to_dict(result: Any) -> dict[str, Any]:
    """Convert a result to its JSON object: its `record()` if it has one, or else its fields."""
    if isinstance(result, dict):
        return result
    if hasattr(result, "record"):
        return dict(result.record())
    return dict(result._asdict() if hasattr(result, "_asdict") else vars(result))


def _quote_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped if escaped.isprintable() else escaped.translate(_ESCAPES)}"'


def _encode_value(value: object, line_start: str) -> str:
    """Encode one value. `line_start` is a newline plus the current indent, or "" if compact."""
    if isinstance(value, str):
        return _quote_string(value)
    inner_start = f"{line_start}  " if line_start else ""
    if isinstance(value, dict):
        colon = ": " if line_start else ":"
        opening, closing = "{", "}"
        items = [
            _quote_string(key) + colon + _encode_value(member, inner_start)
            for key, member in value.items()
        ]
    elif isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
        opening, closing = "[", "]"
        items = [_encode_value(item, inner_start) for item in value]
    elif value is None or isinstance(value, int | float):
        return "null" if value is None else repr(value).lower()
    else:
        return _encode_value(to_dict(value), line_start)
    if not items:
        return opening + closing
    return opening + inner_start + f",{inner_start}".join(items) + line_start + closing
