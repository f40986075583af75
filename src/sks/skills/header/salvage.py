"""Parses a header's YAML and, where that fails, recovers it one key at a time."""

import json
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sks.formats import yamltext
from sks.skills.header.locate import KEY, key_of, unslipped

Report = Callable[[int, str, str, str], None]
"""Takes a line number, a rule id, a cause and a remedy."""

_TEXT_KEYS = ("name", "description")
_REMEDY = "Put the value in double quotes, indent with spaces, and give each key once."


class KeySpan(NamedTuple):
    """A top-level key and the range of lines that it covers."""

    key: str
    start: int
    stop: int


def entries(lines: list[str]) -> list[KeySpan]:
    """Blank lines and comments after a value belong to no entry."""
    found: list[KeySpan] = []
    for at, line in enumerate(lines):
        if key := key_of(line):
            found.append(KeySpan(key, at, at + 1))
        elif found and line.strip() and not line.startswith("#"):
            found[-1] = found[-1]._replace(stop=at + 1)
    return found


def parse(lines: list[str], first_line: int, report: Report) -> dict[str, Any]:
    """The values by lower-case key. Raises `RunawayError` past the limits."""
    try:
        parsed = yamltext.load("\n".join(lines) + "\n") or {}
        if not isinstance(parsed, dict):
            raise yamltext.YamlError("expected lines of `key: value`", 1)
        values = {key.lower(): value for key, value in parsed.items()}
        if len(values) < len(parsed):
            raise yamltext.YamlError("a key is given twice, in different letter case", 1)
        if all(isinstance(values.get(key, ""), str) for key in _TEXT_KEYS):
            return values
        failure = yamltext.YamlError("the name and the description must be text", 1)
    except yamltext.RunawayError:
        raise
    except yamltext.YamlError as error:
        failure = error

    given = {key_of(line).lower() for line in lines}
    mended = [it if key_of(unslipped(it)) in given else unslipped(it) for it in lines]
    salvaged, flaws = _salvage(mended, 0)
    whole = min(failure.line, len(lines)) - 1, f"The header is not valid YAML: {failure}."
    for at, cause in flaws or [whole]:
        report(first_line + at, "invalid-yaml", cause, _REMEDY)
    return {key.lower(): value for key, value in salvaged.items()}


def _salvage(lines: list[str], depth: int) -> tuple[dict[str, Any], list[tuple[int, str]]]:
    values, flaws = {}, []
    for key, start, stop in entries(lines):
        own = lines[start:stop]
        try:
            values[key] = _value(key, own)
        except yamltext.RunawayError:
            raise
        except yamltext.YamlError as error:
            at = start + min(error.line, len(own)) - 1
            flaws.append((at, f"The value of {key} is not valid YAML: {error}."))
            values[key] = _best_guess(key, own, depth)
    return values, flaws


def _value(key: str, lines: list[str]) -> Any:
    parsed = yamltext.load("\n".join(lines) + "\n")
    if not isinstance(parsed, dict) or list(parsed) != [key]:
        raise yamltext.YamlError("expected `key: value`, with a space after the colon", 1)
    if key.lower() in _TEXT_KEYS and not isinstance(parsed[key], str):
        raise yamltext.YamlError("it reads as a list or a map, not as text", 1)
    return parsed[key]


def _best_guess(key: str, lines: list[str], depth: int) -> Any:
    """What the author meant: the same with plain spaces, a nested map, a list, or plain text."""
    if depth > yamltext.MAX_DEPTH:
        raise yamltext.RunawayError(f"it nests more than {yamltext.MAX_DEPTH} levels deep", 1)
    lines = [line.replace("\t", "  ").replace("\xa0", " ") for line in lines]
    try:
        return _value(key, lines)
    except yamltext.RunawayError:
        raise
    except yamltext.YamlError:
        pass
    first = re.sub(r"\s{2}#\s.*", "", KEY.sub("", lines[0], count=1)).strip()
    rest = textwrap.dedent("\n".join(lines[1:])).strip("\n").split("\n")
    if not first and key.lower() not in _TEXT_KEYS:
        if key_of(rest[0]):
            return _salvage(rest, depth + 1)[0]
        if rest[0].startswith("-"):
            return [_unquoted(line.strip().removeprefix("-").strip()) for line in rest]
    if first.rstrip("+-") in ("|", ">"):
        first = ""
    elif "" in rest:
        rest = rest[: rest.index("")]
    return _unquoted(" ".join(filter(None, [first, *map(str.strip, rest)])))


def _unquoted(text: str) -> str:
    """Drop quotes that wrap the whole text, or one that is never closed."""
    with suppress(ValueError):  # JSON spells an emoji in two halves, which YAML refuses
        if text[:1] == '"' and (decoded := json.loads(text)).encode():
            return str(decoded)
    quote = text[:1]
    if quote and f"{quote} " in text[1:] and text.find(quote, 1) == text.find(f"{quote} ", 1):
        return text  # the first quote closes early, so it wraps only a part
    if quote in ("'", '"') and (text.endswith(quote) or text.count(quote) == 1):
        return text[1:].removesuffix(quote)
    return text
