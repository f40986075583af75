"""`sks eval`: runs each skill's test queries through `suggest`, and reports the wrong results."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sks.agent_view.agent_library import AgentLibrary
from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import expand_typed_path
from sks.base.platforms import is_symlink
from sks.check import named_paths
from sks.check.report import CheckReport
from sks.config.settings import Config
from sks.evaluation.misses import count_passed_only_below_hook, find_misses
from sks.evaluation.queries import (
    QUERIES_EXAMPLE,
    QUERIES_FILES,
    Query,
    QueryFile,
    read_bundled_queries,
    read_query_file,
    refuse_symlink,
)
from sks.install.source.selecting import slugify
from sks.library import Library
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_skill_md

PROJECT_QUERIES_FOLDER = "skillscripts.evals"
"""It has a `NAME.json` for each skill whose own folder the project doesn't edit."""


class Evaluation(NamedTuple):
    report: CheckReport
    skills: int
    """The number of skills that have queries."""
    queries: int
    too_weak_for_hook: int
    """Without an agent, the number of passing queries on which a hook would stay silent."""


class _Suite(NamedTuple):
    skill: Skill
    file: QueryFile


def evaluate(library: Library, paths: list[str] | None = None) -> Evaluation:
    """Run the queries of the skills at or below these paths, or of all skills."""
    if paths:
        paths = [_to_skill_folder(path) for path in paths]
        library = _add_unscanned_paths(library, paths)
        skills, problems = _select_indexed_skills(library, paths)
    else:
        skills, problems = _list_indexed_skills(library), []
    project_files = _map_skill_names_to_query_files(library.project)
    suites = _load_suites(skills, project_files)
    if not (paths or library.paths):
        problems += _report_query_files_without_skill(project_files, suites)
    too_weak = 0
    for skill, file in library.progress(suites, len(suites), "Evaluating"):
        problems += [*file.problems, *find_misses(library, skill, file)]
        if not isinstance(library, AgentLibrary):
            too_weak += count_passed_only_below_hook(library, skill, file)

    config = library.config()
    marked = [
        problem._replace(is_third_party=not paths and _is_in_third_party_folder(config, problem))
        for problem in problems
    ]
    report = CheckReport(
        sorted(marked), strict=False, failure=None if suites else _no_queries_error()
    )
    evaluated = {suite.skill.path for suite in suites}
    return Evaluation(
        report, len(evaluated), sum(len(suite.file.queries) for suite in suites), too_weak
    )


def _list_indexed_skills(library: Library) -> list[Skill]:
    if not library.config().cache_ttl_seconds:
        library.sync()
    return library.skills()


def _to_skill_folder(path: str) -> str:
    """Map a `SKILL.md` or a queries file to its skill's folder."""
    path = expand_typed_path(path)
    if not os.path.exists(path):
        return path
    if is_skill_md(path):
        return os.path.dirname(path)
    for name in QUERIES_FILES:
        path = path.removesuffix(os.sep + os.path.normpath(name))
    return path


def _add_unscanned_paths(library: Library, paths: list[str]) -> Library:
    """Return a library that also scans the given paths that are outside its scan paths."""
    silent = library.without_notices()
    problems = named_paths.select_skills(
        silent.config(), paths, _list_indexed_skills(silent), []
    ).problems
    outside = [problem.path for problem in problems if problem.rule == "outside-scan-paths"]
    return library.with_added_paths(outside) if outside else library


def _select_indexed_skills(library: Library, paths: list[str]) -> named_paths.SelectedSkills:
    """Return the indexed skills at or below the paths, and why any others are excluded."""
    indexed = _list_indexed_skills(library)
    skills, problems = named_paths.select_skills(library.config(), paths, indexed, [])
    known = {skill.path for skill in indexed}
    return named_paths.SelectedSkills([skill for skill in skills if skill.path in known], problems)


def _load_suites(skills: list[Skill], project_files: dict[str, str]) -> list[_Suite]:
    """Identical copies of a skill with the same queries count once."""

    def identity(suite: _Suite) -> tuple[str, bytes, tuple[Query | Problem, ...]]:
        return suite.skill.name, suite.skill.digest, (*suite.file.queries, *suite.file.problems)

    suites = [_Suite(skill, file) for skill in skills for file in read_bundled_queries(skill)]
    winners = first_by_key(skills, lambda skill: slugify(skill.name))
    for name, path in project_files.items():
        if name in winners:
            suites.append(
                _Suite(winners[name], read_query_file(path, partial(refuse_symlink, path)))
            )
    return list(first_by_key(suites, identity).values())


def _map_skill_names_to_query_files(project: str) -> dict[str, str]:
    folder = Path(project, PROJECT_QUERIES_FOLDER)
    if is_symlink(str(folder)):
        raise SksError(
            Message(
                "{folder} is a symlink, which sks does not follow. Replace it with a real folder.",
                folder=folder,
            ),
            "unsafe",
        )
    paths = sorted(folder.glob("*.json"))
    return {slugify(path.stem): str(path) for path in paths}


def _report_query_files_without_skill(
    project_files: dict[str, str], suites: list[_Suite]
) -> Iterator[Problem]:
    names = {slugify(suite.skill.name) for suite in suites}
    for name, path in project_files.items():
        if name not in names:
            cause = Message("No skill is named {name}.", name=name)
            yield Problem(
                path, 1, "invalid-queries", cause, Message("Install it, or rename the file.")
            )


def _no_queries_error() -> SksError:
    message = Message(
        "No skill has test queries, so nothing was evaluated. Write {file} next to "
        "a SKILL.md, or {project_queries_folder}/NAME.json in the project, like this: "
        "{queries_example}.",
        file=QUERIES_FILES[0],
        project_queries_folder=PROJECT_QUERIES_FOLDER,
        queries_example=QUERIES_EXAMPLE,
    )
    return SksError(message, "file_not_found")


def _is_in_third_party_folder(config: Config, problem: Problem) -> bool:
    """Findings in agents' user-level folders fail only if the user names them."""
    root = config.find_root_containing(problem.path)
    return problem.is_third_party or (root is not None and root.is_third_party)
