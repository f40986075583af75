"""Parses a header's YAML and, where that fails, recovers it one key at a time."""

import json
import re
import textwrap
from contextlib import suppress
from typing import Any, NamedTuple

from sks.formats import yamltext
from sks.skills.header.locate import KEY, key_of, without_stray_space

_TEXT_KEYS = ("name", "description")


class KeySpan(NamedTuple):
    """A top-level key and the range of lines that it covers."""

    key: str
    start: int
    stop: int


class Flaw(NamedTuple):
    line: int
    """The number of the header's line, from 0."""
    cause: str


class Parsed(NamedTuple):
    values: dict[str, Any]
    flaws: list[Flaw]


def key_spans(lines: list[str]) -> list[KeySpan]:
    """Return each top-level key's lines, without the blank lines and comments after its value."""
    found: list[KeySpan] = []
    for number, line in enumerate(lines):
        if key := key_of(line):
            found.append(KeySpan(key, number, number + 1))
        elif found and line.strip() and not line.startswith("#"):
            found[-1] = found[-1]._replace(stop=number + 1)
    return found


def parse(lines: list[str]) -> Parsed:
    """Return the values by lower-case key, and the flaws. Raise `RunawayError` past the limits."""
    try:
        return Parsed(_parse_strictly(lines), [])
    except yamltext.RunawayError:
        raise
    except yamltext.YamlError as error:
        line = min(error.line, len(lines)) - 1
        of_the_whole = Flaw(line, f"The header is not valid YAML: {error}.")
    salvaged = _salvage(_without_stray_spaces(lines), depth=0)
    values = {key.lower(): value for key, value in salvaged.values.items()}
    return Parsed(values, salvaged.flaws or [of_the_whole])


def _parse_strictly(lines: list[str]) -> dict[str, Any]:
    parsed = yamltext.load("\n".join(lines) + "\n") or {}
    if not isinstance(parsed, dict):
        raise yamltext.YamlError("expected lines of `key: value`", 1)
    values = {key.lower(): value for key, value in parsed.items()}
    if len(values) < len(parsed):
        raise yamltext.YamlError("a key is given twice, in different letter case", 1)
    if not all(isinstance(values.get(key, ""), str) for key in _TEXT_KEYS):
        raise yamltext.YamlError("the name and the description must be text", 1)
    return values


def _without_stray_spaces(lines: list[str]) -> list[str]:
    """Move a slightly indented `name` or `description` to the top level, unless one is there."""
    given = {key_of(line).lower() for line in lines}
    fixed = []
    for line in lines:
        moved = without_stray_space(line)
        fixed.append(line if key_of(moved) in given else moved)
    return fixed


def _salvage(lines: list[str], depth: int) -> Parsed:
    """Parse each key by itself, and guess the values that are not valid YAML."""
    values = {}
    flaws = []
    for key, start, stop in key_spans(lines):
        own = lines[start:stop]
        try:
            values[key] = _value(key, own)
        except yamltext.RunawayError:
            raise
        except yamltext.YamlError as error:
            line = start + min(error.line, len(own)) - 1
            flaws.append(Flaw(line, f"The value of {key} is not valid YAML: {error}."))
            values[key] = _best_guess(key, own, depth)
    return Parsed(values, flaws)


def _value(key: str, lines: list[str]) -> Any:
    """Return the value of the one key that these lines give, or raise `YamlError`."""
    parsed = yamltext.load("\n".join(lines) + "\n")
    if not isinstance(parsed, dict) or list(parsed) != [key]:
        raise yamltext.YamlError("expected `key: value`, with a space after the colon", 1)
    if key.lower() in _TEXT_KEYS and not isinstance(parsed[key], str):
        raise yamltext.YamlError("it reads as a list or a map, not as text", 1)
    return parsed[key]


def _best_guess(key: str, lines: list[str], depth: int) -> Any:
    """Guess the value: the same with plain spaces, a nested map, a list, or plain text."""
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
            return _salvage(rest, depth + 1).values
        if rest[0].startswith("-"):
            return [_unquoted(line.strip().removeprefix("-").strip()) for line in rest]
    if first.rstrip("+-") in ("|", ">"):
        first = ""
    elif "" in rest:
        rest = rest[: rest.index("")]
    return _unquoted(" ".join(filter(None, [first, *map(str.strip, rest)])))


def _unquoted(text: str) -> str:
    """Drop quotes that wrap the whole text, or one that is never closed."""
    if text.startswith('"'):
        with suppress(ValueError):  # JSON spells an emoji in two halves, which YAML refuses
            decoded: str = json.loads(text)
            if decoded.encode():  # half an emoji can't be encoded
                return decoded
    if not text.startswith(("'", '"')):
        return text
    quote, rest = text[0], text[1:]
    _, closing, after_closing = rest.partition(quote)
    if after_closing.startswith(" "):
        return text  # the first quote closes early, so it wraps only a part
    if not closing or rest.endswith(quote):
        return rest.removesuffix(quote)
    return text
