"""Reads the requests for which a skill should, or should not, be suggested."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.skills import bundle
from sks.skills.problem import Problem
from sks.skills.skill import Skill

NAME = "evals/trigger-queries.json"
EXAMPLE = '[{"query": "a request in your own words", "should_trigger": true}]'
MAX_BYTES = 1 << 20
MAX_QUERIES = 1000

_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_QUERY_KEY = re.compile(r'"query"\s*:')


class Query(NamedTuple):
    line: int
    text: str
    should_trigger: bool


class QueryFile(NamedTuple):
    path: str
    queries: list[Query]
    problems: list[Problem]


def read(skill: Skill) -> QueryFile | None:
    """Return the skill's queries and what is wrong with their file, or None if it has none."""
    if skill.folder is None:
        return None
    path = os.path.normpath(os.path.join(skill.folder, NAME))
    if not os.path.lexists(path):
        return None
    try:
        data = textfile.read_bytes(bundle.resolve(skill, NAME), MAX_BYTES)
    except SksError as error:
        remedy = "Make it a file of up to 1 MB that the skill bundles."
        return QueryFile(path, [], [Problem(path, 1, "invalid-queries", str(error), remedy)])
    return _parsed(path, textfile.with_unix_line_ends(textfile.decode(data)))


def _parsed(path: str, text: str) -> QueryFile:
    def invalid(line: int, cause: str) -> Problem:
        return Problem(path, line, "invalid-queries", cause, remedy=f"Write it as {EXAMPLE}.")

    try:
        items = _items(text)
    except json.JSONDecodeError as error:
        cause = f"It is not JSON: {error.msg} (column {error.colno})."
        return QueryFile(path, [], [invalid(error.lineno, cause)])
    except (ValueError, RecursionError) as error:
        return QueryFile(path, [], [invalid(1, f"It can't be used: {error}.")])
    queries = []
    problems = []
    for line, item in items:
        try:
            queries.append(_query(line, item))
        except ValueError as error:
            problems.append(invalid(line, str(error)))
    return QueryFile(path, queries, problems)


def _items(text: str) -> list[tuple[int, object]]:
    """Return each item of the list with its line."""
    items = json.loads(text)
    if not isinstance(items, list) or not items:
        raise ValueError("it must be a list of one or more queries")
    if len(items) > MAX_QUERIES:
        raise ValueError(f"it has {len(items):,} queries, and the limit is {MAX_QUERIES:,}")
    return list(zip(_lines_of_items(text), items, strict=True))


def _lines_of_items(text: str) -> Iterator[int]:
    """Yield for each item of a valid JSON list the line of its query, or else its first line."""
    decoder = json.JSONDecoder()
    end = text.index("[") + 1
    line, counted = 1, 0
    while (gap := _BETWEEN_ITEMS.match(text, end)) and text[gap.end()] != "]":
        _, end = decoder.raw_decode(text, gap.end())
        key = _QUERY_KEY.search(text, gap.end(), end)
        offset = key.start() if key else gap.end()
        line += text.count("\n", counted, offset)
        counted = offset
        yield line


def _query(line: int, item: object) -> Query:
    if not isinstance(item, dict):
        raise ValueError("An item is not an object.")
    text, should_trigger = item.get("query"), item.get("should_trigger")
    if not isinstance(text, str) or not text.strip():
        raise ValueError('An item has no text under "query".')
    if not isinstance(should_trigger, bool):
        raise ValueError('"should_trigger" must be true or false, without quotes.')
    return Query(line, text, should_trigger)
