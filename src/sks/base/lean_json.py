"""JSON for the lean path, through the C half of `json`, since its Python half imports `re`."""

from __future__ import annotations

from _json import encode_basestring, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Decoding:
    """The settings that the scanner takes from a `json.JSONDecoder`."""

    strict = False
    object_hook = None
    object_pairs_hook = None
    parse_float = float
    parse_int = int
    parse_constant = float


def loads(text: str) -> object:
    """Return the JSON value that the text starts with, or raise `ValueError`."""
    scan = make_scanner(_Decoding())  # type: ignore[arg-type]
    try:
        return scan(text.lstrip(), 0)[0]
    except (StopIteration, SystemError, RecursionError) as error:
        # The scanner's own error is defined in the Python half, and without that is a SystemError.
        raise ValueError("not JSON") from error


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


def _encoded(value: object, line_start: str) -> str:
    """Encode one value. `line_start` is a line end and the indent so far, or empty for one line."""
    if isinstance(value, str):
        return encode_basestring(value)
    inner_start = f"{line_start}  " if line_start else ""
    if isinstance(value, dict):
        colon = ": " if line_start else ":"
        opening, closing = "{", "}"
        items = [
            encode_basestring(key) + colon + _encoded(member, inner_start)
            for key, member in value.items()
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
