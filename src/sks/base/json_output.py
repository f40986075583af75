"""Writes results as JSON. Importing `json` would add over a third to the time of a search."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | str.maketrans(
    {"\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
)


def dumps(value: object, compact: bool) -> str:
    """Return plain values and results as JSON: on one line, or indented by two spaces."""
    return _encoded(value, "" if compact else "\n")


def fields(result: Any) -> dict[str, Any]:
    """Return the JSON keys of a result. They are its fields, unless it has a `record` method."""
    if isinstance(result, dict):
        return result
    if hasattr(result, "record"):
        return dict(result.record())
    return dict(result._asdict() if hasattr(result, "_asdict") else vars(result))


def _quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped if escaped.isprintable() else escaped.translate(_ESCAPES)}"'


def _encoded(value: object, line_start: str) -> str:
    """Encode one value. `line_start` is a line end and the indent so far, or empty for one line."""
    if isinstance(value, str):
        return _quote(value)
    inner_start = f"{line_start}  " if line_start else ""
    if isinstance(value, dict):
        colon = ": " if line_start else ":"
        opening, closing = "{", "}"
        items = [
            _quote(key) + colon + _encoded(member, inner_start) for key, member in value.items()
        ]
    elif isinstance(value, list | tuple) and not hasattr(value, "_asdict"):
        opening, closing = "[", "]"
        items = [_encoded(item, inner_start) for item in value]
    elif value is None or isinstance(value, int | float):
        return "null" if value is None else repr(value).lower()
    else:
        return _encoded(fields(value), line_start)
    if not items:
        return opening + closing
    return opening + inner_start + f",{inner_start}".join(items) + line_start + closing
