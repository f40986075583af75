"""Runs the queries that skills bundle through `suggest`, and gathers the misses."""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.iterables import first_by
from sks.base.paths import absolute
from sks.check import named_paths
from sks.check.report import Report, is_foreign
from sks.library import MAX_SUGGESTIONS, Library
from sks.search.hit import Hit
from sks.skills import bundle
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.skill import Root, Skill, is_skill_md
from sks.skills.source.choosing import slug

_CANDIDATES = 50
_QUOTED_CHARACTERS = 80

QUERIES_FILES = ("evals/trigger-queries.json", "evals/trigger-eval.json")
PROJECTS_FOLDER = "skillscripts.evals"
"""It has a `NAME.json` for each skill whose own folder the project can't or won't change."""
_EXAMPLE = '[{"query": "a request in your own words", "should_trigger": true}]'
MAX_BYTES = 1 << 20
MAX_QUERIES = 1000

_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_QUERY_KEY = re.compile(r'"query"\s*:')


class Evaluation(NamedTuple):
    report: Report
    skills: int
    """How many skills have a file of queries."""
    queries: int
    """How many queries were run."""


class Query(NamedTuple):
    line: int
    text: str
    should_trigger: bool


class QueryFile(NamedTuple):
    path: str
    queries: list[Query]
    problems: list[Problem]


class _Suite(NamedTuple):
    skill: Skill
    file: QueryFile


class _Widened(Library):
    """A library that also scans some paths that the user typed."""

    def __init__(self, library: Library, added: list[str]) -> None:
        super().__init__(
            library.start,
            library.paths,
            scope=library.scope,
            notify=library.notify,
            progress=library.progress,
        )
        self._added = added

    def config(self) -> Config:
        config = super().config()
        config.roots = [Root(path, "project", "config") for path in self._added] + config.roots
        # Only these count as typed, so that the project's own scan paths still need trust.
        config.only = config.only + self._added
        return config


def evaluate(library: Library, paths: list[str] | None = None) -> Evaluation:
    """Run the queries of the skills at or below these paths or, without any, of every skill."""
    if paths:
        paths = [_with_its_bundle(path) for path in paths]
        library = _covering(library, paths)
        skills, problems = _selected(library, paths)
    else:
        skills, problems = _indexed(library), []
    projects_files = _projects_files(library.project)
    suites = _suites(skills, projects_files)
    if not (paths or library.paths):
        problems += _files_without_skill(projects_files, suites)
    for skill, file in library.progress(suites, len(suites), "Evaluating"):
        problems += [*file.problems, *_misses(library, skill, file)]

    config = library.config()
    marked = [
        problem._replace(foreign=not paths and is_foreign(config, problem)) for problem in problems
    ]
    report = Report(sorted(marked), strict=False, failure=None if suites else _no_queries())
    evaluated = {suite.skill.path for suite in suites}
    return Evaluation(report, len(evaluated), sum(len(suite.file.queries) for suite in suites))


def _indexed(library: Library) -> list[Skill]:
    if not library.config().cache_ttl_seconds:
        library.sync()
    return library.skills()


def _with_its_bundle(path: str) -> str:
    """Return the skill's folder for its `SKILL.md` or its queries, and any other path as it is."""
    path = absolute(path)
    if not os.path.exists(path):
        return path
    if is_skill_md(path):
        return os.path.dirname(path)
    for name in QUERIES_FILES:
        path = path.removesuffix(os.sep + os.path.normpath(name))
    return path


def _covering(library: Library, paths: list[str]) -> Library:
    """Return a library that also scans those of the paths that hold a skill which it lacks."""
    silent = library.without_notices()
    problems = named_paths.select(silent.config(), paths, _indexed(silent), []).problems
    outside = [problem.path for problem in problems if problem.rule == "outside-scan-paths"]
    return _Widened(library, outside) if outside else library


def _selected(library: Library, paths: list[str]) -> named_paths.Selection:
    """Return the indexed skills at or below the paths, and what keeps any other one out."""
    indexed = _indexed(library)
    skills, problems = named_paths.select(library.config(), paths, indexed, [])
    known = {skill.path for skill in indexed}
    return named_paths.Selection([skill for skill in skills if skill.path in known], problems)


def _suites(skills: list[Skill], projects_files: dict[str, str]) -> list[_Suite]:
    """Return each skill that has queries. Identical copies with the same queries count once."""

    def identity(suite: _Suite) -> tuple[str, bytes, tuple[Query | Problem, ...]]:
        return suite.skill.name, suite.skill.digest, (*suite.file.queries, *suite.file.problems)

    suites = [_Suite(skill, file) for skill in skills for file in _bundled_queries(skill)]
    winners = first_by(skills, lambda skill: slug(skill.name))
    for name, path in projects_files.items():
        if name in winners:
            suites.append(_Suite(winners[name], _read(path, partial(_unless_link, path))))
    return list(first_by(suites, identity).values())


def _projects_files(project: str) -> dict[str, str]:
    folder = Path(project, PROJECTS_FOLDER)
    if folder.is_symlink():
        raise SksError(f"{folder} is a link, which sks does not follow. Replace it.", "unsafe")
    paths = sorted(folder.glob("*.json"))
    return {slug(path.stem): str(path) for path in paths}


def _files_without_skill(projects_files: dict[str, str], suites: list[_Suite]) -> Iterator[Problem]:
    names = {slug(suite.skill.name) for suite in suites}
    for name, path in projects_files.items():
        if name not in names:
            cause = f"No skill is named {name}."
            yield Problem(path, 1, "invalid-queries", cause, "Install it, or rename the file.")


def _no_queries() -> SksError:
    message = (
        f"No skill has queries, so nothing was evaluated. Write {QUERIES_FILES[0]} "
        f"beside a SKILL.md, or {PROJECTS_FOLDER}/NAME.json in the project, as {_EXAMPLE}."
    )
    return SksError(message, "file_not_found")


# Tells whether `suggest` answers a query as a skill's author expects and, if not, why.


def _misses(library: Library, skill: Skill, file: QueryFile) -> Iterator[Problem]:
    """Report each query for which the skill is wrongly suggested, or wrongly left out."""
    for query in file.queries:
        is_suggested = _place_of(skill, library.suggest(query.text)) is not None
        if is_suggested != query.should_trigger:
            yield _miss(library, skill, file.path, query)


def _place_of(skill: Skill, hits: list[Hit]) -> int | None:
    """Return the index of the hit that is the skill, or an identical copy of it."""
    for place, hit in enumerate(hits):
        if (hit.skill.name, hit.skill.digest) == (skill.name, skill.digest):
            return place
    return None


def _miss(library: Library, skill: Skill, path: str, query: Query) -> Problem:
    threshold = library.config().suggest_threshold
    hits = library.suggest(query.text, _CANDIDATES, threshold=0, explain=True)
    verb = "should" if query.should_trigger else "should not"
    expectation = f"{_quoted(query.text)} {verb} suggest {skill.name}."
    cause = f"{expectation} {_outcome(skill, hits, threshold)}"
    if query.should_trigger:
        return Problem(path, query.line, "not-suggested", cause, _remedy(skill, hits))
    remedy = "Narrow the description, keywords and triggers that have these words."
    return Problem(path, query.line, "wrongly-suggested", cause, remedy)


def _outcome(skill: Skill, hits: list[Hit], threshold: float) -> str:
    """Say which skill won, and how far the expected one got."""
    if not hits or (hits[0].confidence or 0) < threshold:
        return f"No skill reached {threshold:g}. {_how_far_it_got(skill, hits)}"
    victory = f"{hits[0].skill.name} won with {hits[0].grounds()}."
    return victory if _place_of(skill, hits) == 0 else f"{victory} {_how_far_it_got(skill, hits)}"


def _how_far_it_got(skill: Skill, hits: list[Hit]) -> str:
    place = _place_of(skill, hits)
    if skill.disabled:
        return f"{skill.name} is disabled."
    if namesake := _namesake(skill, hits):
        return f"The name {skill.name} went to another skill, {namesake.path}."
    if place is None:
        return f"{skill.name} was not among the candidates."
    limit = f" Only {MAX_SUGGESTIONS} are suggested." if place >= MAX_SUGGESTIONS else ""
    return f"{skill.name} came in place {place + 1} with {hits[place].grounds()}.{limit}"


def _remedy(skill: Skill, hits: list[Hit]) -> str:
    if skill.disabled:
        return "Run `sks enable` on it."
    if _namesake(skill, hits):
        return "Rename one."
    return "Use the words of such requests in the description, keywords or triggers."


def _namesake(skill: Skill, hits: list[Hit]) -> Skill | None:
    """Return the different skill that was found under this one's name, if there is one."""
    namesakes = (hit.skill for hit in hits if hit.skill.name == skill.name)
    return next((other for other in namesakes if other.digest != skill.digest), None)


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > _QUOTED_CHARACTERS:
        line = line[:_QUOTED_CHARACTERS] + "…"
    return f'"{line}"'


def _bundled_queries(skill: Skill) -> Iterator[QueryFile]:
    if not skill.folder:
        return
    for name in QUERIES_FILES:
        path = os.path.normpath(os.path.join(skill.folder, name))
        if os.path.lexists(path):
            yield _read(path, partial(bundle.resolve, skill, name))


def _unless_link(path: str) -> str:
    if os.path.islink(path):
        raise SksError("It is a link, and what it leads to may be private.", "unsafe")
    return path


def _read(path: str, permitted: Callable[[], str]) -> QueryFile:
    """Return the queries and their flaws. `permitted` gives the real path, or raises."""
    try:
        data = textfile.read_bytes(permitted(), MAX_BYTES)
    except SksError as error:
        remedy = "Make it a plain file of up to 1 MB."
        return QueryFile(path, [], [Problem(path, 1, "invalid-queries", str(error), remedy)])
    return _parsed(path, textfile.with_unix_line_ends(textfile.decode(data)))


def _parsed(path: str, text: str) -> QueryFile:
    def invalid(line: int, cause: str) -> Problem:
        return Problem(path, line, "invalid-queries", cause, remedy=f"Write it as {_EXAMPLE}.")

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
