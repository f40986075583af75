"""Reads the JSON files of test queries for `sks eval`."""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.message import Message, verbatim
from sks.base.platforms import is_symlink
from sks.skills import bundle
from sks.skills.problem import Problem
from sks.skills.skill import Skill

QUERIES_FILES = ("evals/trigger-queries.json", "evals/trigger-eval.json")
QUERIES_EXAMPLE = '[{"query": "a request in your own words", "should_trigger": true}]'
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


def read_bundled_queries(skill: Skill) -> Iterator[QueryFile]:
    if not skill.folder:
        return
    for name in QUERIES_FILES:
        path = os.path.normpath(os.path.join(skill.folder, name))
        if os.path.lexists(path):
            yield read_query_file(path, partial(bundle.resolve_file, skill, name))


def refuse_symlink(path: str) -> str:
    if is_symlink(path):
        raise SksError(Message("It is a symlink, and its target may be private."), "unsafe")
    return path


def read_query_file(path: str, resolve_path: Callable[[], str]) -> QueryFile:
    """`resolve_path` returns the real path, or raises if the file may not be read."""
    try:
        data = textfile.read_bytes(resolve_path(), MAX_BYTES)
    except SksError as error:
        remedy = Message("Make it a regular file of up to 1 MB.")
        return QueryFile(path, [], [Problem(path, 1, "invalid-queries", error.message, remedy)])
    return _parse_queries(path, textfile.normalize_newlines(textfile.decode(data)))


def _parse_queries(path: str, text: str) -> QueryFile:
    def invalid(line: int, cause: Message) -> Problem:
        return Problem(
            path,
            line,
            "invalid-queries",
            cause,
            remedy=Message("Write it as {queries_example}.", queries_example=QUERIES_EXAMPLE),
        )

    try:
        items = _parse_items(text)
    except json.JSONDecodeError as error:
        cause = Message("It is not JSON: {msg} (column {colno}).", msg=error.msg, colno=error.colno)
        return QueryFile(path, [], [invalid(error.lineno, cause)])
    except (ValueError, RecursionError) as error:
        return QueryFile(path, [], [invalid(1, Message("It can't be used: {error}.", error=error))])
    queries = []
    problems = []
    for line, item in items:
        try:
            queries.append(_parse_query(line, item))
        except ValueError as error:
            problems.append(invalid(line, verbatim(str(error))))
    return QueryFile(path, queries, problems)


def _parse_items(text: str) -> list[tuple[int, object]]:
    """Return each item of the JSON list with its line number."""
    items = json.loads(text)
    if not isinstance(items, list) or not items:
        raise ValueError("it must be a list of one or more queries")
    if len(items) > MAX_QUERIES:
        raise ValueError(f"it has {len(items):,} queries, and the limit is {MAX_QUERIES:,}")
    return list(zip(_find_item_line_numbers(text), items, strict=True))


def _find_item_line_numbers(text: str) -> Iterator[int]:
    """For each item of a valid JSON list, yield the line of its query, or its first line."""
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


def _parse_query(line: int, item: object) -> Query:
    if not isinstance(item, dict):
        raise ValueError("An item is not an object.")
    text, should_trigger = item.get("query"), item.get("should_trigger")
    if not isinstance(text, str) or not text.strip():
        raise ValueError('An item has no text under "query".')
    if not isinstance(should_trigger, bool):
        raise ValueError('"should_trigger" must be true or false, without quotes.')
    return Query(line, text, should_trigger)
