"""Runs the queries that skills bundle through `suggest`, and gathers the misses."""

import os
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.base.paths import absolute
from sks.library import Library
from sks.operations.check import misses, named_paths, query_file
from sks.operations.check.query_file import QueryFile
from sks.operations.check.report import Report, is_foreign
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.skill import Root, Skill, is_skill_md


class Evaluation(NamedTuple):
    report: Report
    skills: int
    """How many skills have a file of queries."""
    queries: int
    """How many queries were run."""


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
    suites = _suites(skills)
    for skill, file in library.progress(suites, len(suites), "Evaluating"):
        problems += [*file.problems, *misses.findings(library, skill, file)]

    config = library.config()
    marked = [
        problem._replace(foreign=not paths and is_foreign(config, problem)) for problem in problems
    ]
    report = Report(sorted(marked), strict=False, failure=None if suites else _no_queries())
    return Evaluation(report, len(suites), sum(len(suite.file.queries) for suite in suites))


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
    return path.removesuffix(os.sep + os.path.normpath(query_file.NAME))


def _covering(library: Library, paths: list[str]) -> Library:
    """Return a library that also scans those of the paths that hold a skill which it lacks."""
    # It is silent, because "no skills found" would be wrong once the paths are added.
    silent = Library(library.start, library.paths, scope=library.scope, progress=library.progress)
    problems = named_paths.select(silent.config(), paths, _indexed(silent), []).problems
    outside = [problem.path for problem in problems if problem.rule == "outside-scan-paths"]
    return _Widened(library, outside) if outside else library


def _selected(library: Library, paths: list[str]) -> named_paths.Selection:
    """Return the indexed skills at or below the paths, and what keeps any other one out."""
    indexed = _indexed(library)
    skills, problems = named_paths.select(library.config(), paths, indexed, [])
    known = {skill.path for skill in indexed}
    return named_paths.Selection([skill for skill in skills if skill.path in known], problems)


def _suites(skills: list[Skill]) -> list[_Suite]:
    """Return each skill that has queries. Identical copies with the same queries count once."""

    def identity(suite: _Suite) -> tuple[str, bytes, tuple[query_file.Query | Problem, ...]]:
        return suite.skill.name, suite.skill.digest, (*suite.file.queries, *suite.file.problems)

    suites = [_Suite(skill, file) for skill in skills if (file := query_file.read(skill))]
    return list(first_by(suites, identity).values())


def _no_queries() -> SksError:
    message = (
        f"No skill has queries, so nothing was evaluated. Write {query_file.NAME} "
        f"beside a SKILL.md, as {query_file.EXAMPLE}."
    )
    return SksError(message, "file_not_found")
