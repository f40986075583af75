"""Parses a header's YAML. If it is invalid, recovers the values one key at a time."""

import json
import re
import textwrap
from contextlib import suppress
from typing import Any, NamedTuple

from sks.base.message import Message
from sks.formats import yamltext
from sks.skills.header.locate import KEY, parse_top_level_key, strip_stray_space

_TEXT_KEYS = ("name", "description")


class KeySpan(NamedTuple):
    """A top-level key and the range of lines that it covers."""

    key: str
    start: int
    stop: int


class YamlProblem(NamedTuple):
    line: int
    """The line within the header, from 0."""
    cause: Message


class ParsedYaml(NamedTuple):
    values: dict[str, Any]
    problems: list[YamlProblem]


def find_key_line_ranges(lines: list[str]) -> list[KeySpan]:
    """Return each top-level key's lines, without trailing blank lines and comments."""
    found: list[KeySpan] = []
    for number, line in enumerate(lines):
        if key := parse_top_level_key(line):
            found.append(KeySpan(key, number, number + 1))
        elif found and line.strip() and not line.startswith("#"):
            found[-1] = found[-1]._replace(stop=number + 1)
    return found


def parse(lines: list[str]) -> ParsedYaml:
    """Return the values, with lower-case keys, and any problems. May raise `YamlLimitError`."""
    try:
        return ParsedYaml(_parse_strictly(lines), [])
    except yamltext.YamlLimitError:
        raise
    except yamltext.YamlError as error:
        line = min(error.line, len(lines)) - 1
        overall_problem = YamlProblem(
            line, Message("The header is not valid YAML: {error}.", error=error)
        )
    salvaged = _parse_each_key(_fix_stray_spaces(lines), depth=0)
    values = {key.lower(): value for key, value in salvaged.values.items()}
    return ParsedYaml(values, salvaged.problems or [overall_problem])


def _parse_strictly(lines: list[str]) -> dict[str, Any]:
    parsed = yamltext.load("\n".join(lines) + "\n") or {}
    if not isinstance(parsed, dict):
        raise yamltext.YamlError(Message("expected lines of `key: value`"), 1)
    values = {key.lower(): value for key, value in parsed.items()}
    if len(values) < len(parsed):
        raise yamltext.YamlError(Message("a key is given twice, in different letter case"), 1)
    if not all(isinstance(values.get(key, ""), str) for key in _TEXT_KEYS):
        raise yamltext.YamlError(Message("the name and the description must be text"), 1)
    return values


def _fix_stray_spaces(lines: list[str]) -> list[str]:
    """Move a slightly indented `name` or `description` to the top level, unless one is there."""
    given = {parse_top_level_key(line).lower() for line in lines}
    fixed = []
    for line in lines:
        moved = strip_stray_space(line)
        fixed.append(line if parse_top_level_key(moved) in given else moved)
    return fixed


def _parse_each_key(lines: list[str], depth: int) -> ParsedYaml:
    """Parse each key separately, and guess the values that are invalid."""
    values = {}
    problems = []
    for key, start, stop in find_key_line_ranges(lines):
        key_lines = lines[start:stop]
        try:
            values[key] = _parse_single_key(key, key_lines)
        except yamltext.YamlLimitError:
            raise
        except yamltext.YamlError as error:
            line = start + min(error.line, len(key_lines)) - 1
            problems.append(
                YamlProblem(
                    line,
                    Message("The value of {key} is not valid YAML: {error}.", key=key, error=error),
                )
            )
            values[key] = _recover_invalid_value(key, key_lines, depth)
    return ParsedYaml(values, problems)


def _parse_single_key(key: str, lines: list[str]) -> Any:
    parsed = yamltext.load("\n".join(lines) + "\n")
    if not isinstance(parsed, dict) or list(parsed) != [key]:
        raise yamltext.YamlError(Message("expected `key: value`, with a space after the colon"), 1)
    if key.lower() in _TEXT_KEYS and not isinstance(parsed[key], str):
        raise yamltext.YamlError(Message("it reads as a list or a map, not as text"), 1)
    return parsed[key]


def _recover_invalid_value(key: str, lines: list[str], depth: int) -> Any:
    """Try in turn: with tabs replaced by spaces, a nested map, a list, and plain text."""
    if depth > yamltext.MAX_DEPTH:
        raise yamltext.YamlLimitError(
            Message("it nests more than {limit} levels deep", limit=yamltext.MAX_DEPTH), 1
        )
    lines = [line.replace("\t", "  ").replace("\xa0", " ") for line in lines]
    try:
        return _parse_single_key(key, lines)
    except yamltext.YamlLimitError:
        raise
    except yamltext.YamlError:
        pass
    first = re.sub(r"\s{2}#\s.*", "", KEY.sub("", lines[0], count=1)).strip()
    rest = textwrap.dedent("\n".join(lines[1:])).strip("\n").split("\n")
    if not first and key.lower() not in _TEXT_KEYS:
        if parse_top_level_key(rest[0]):
            return _parse_each_key(rest, depth + 1).values
        if rest[0].startswith("-"):
            return [_strip_quotes(line.strip().removeprefix("-").strip()) for line in rest]
    if first.rstrip("+-") in ("|", ">"):
        first = ""
    elif "" in rest:
        rest = rest[: rest.index("")]
    return _strip_quotes(" ".join(filter(None, [first, *map(str.strip, rest)])))


def _strip_quotes(text: str) -> str:
    """Remove quotes around the whole text, or an opening quote that is never closed."""
    if text.startswith('"'):
        with suppress(ValueError):  # JSON escapes an emoji as a surrogate pair, which YAML rejects
            decoded: str = json.loads(text)
            if decoded.encode():  # raises for a lone surrogate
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
