"""Finds the skills among the files that a user names, which the library need not include."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from sks.base.errors import UsageError
from sks.base.paths import is_inside
from sks.operations.check import excluded
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.scan.ignore import IgnoreSettings
from sks.skills.scan.walk import Reach, Walk
from sks.skills.skill import Root, Skill


class Selection(NamedTuple):
    skills: list[Skill]
    problems: list[Problem]


def select(
    config: Config, paths: list[str], indexed: list[Skill], known_problems: list[Problem]
) -> Selection:
    """Return the skills at or below the paths, and what is wrong with them or keeps them out."""
    paths = [os.path.abspath(os.path.expanduser(path)) for path in paths]
    files, problems = _walk(config, paths)
    by_real_path = {os.path.realpath(skill.path): skill for skill in indexed}
    skills = []
    unscanned = []
    for file, named in files.items():
        if skill := by_real_path.get(os.path.realpath(file)):
            skills.append(skill)
            continue
        found = _read_unindexed(config, file, named)
        skills += found.skills
        problems += found.problems
        if (found.skills or found.problems) and not excluded.as_scanned(config, file):
            unscanned.append(file)

    chosen = {skill.path for skill in skills}
    chosen_real = {os.path.realpath(path) for path in chosen}
    accounted_for = [file for file in files if os.path.realpath(file) in chosen_real]
    accounted_for += [problem.path for problem in problems]
    problems += _about_the_paths(paths, accounted_for, unscanned)
    problems += [problem for problem in known_problems if problem.path in chosen]
    return Selection(skills, problems)


def _walk(config: Config, paths: list[str]) -> tuple[dict[str, str], list[Problem]]:
    """Return each file with the path that led to it, and the problems met on the way."""
    files: dict[str, str] = {}
    problems: list[Problem] = []
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path} does not exist.", "path_not_found")
        walk = Walk([Root(path, "project", "sks")], IgnoreSettings(), Reach(config, paths))
        problems += walk.problems
        problems += [excluded.untrusted(link, target) for link, target in walk.untrusted.items()]
        files |= {file: path for file in walk.files if files.get(file) != file}
    return files, problems


def _read_unindexed(config: Config, file: str, named: str) -> Selection:
    """Read a file that the index lacks, and say why it does if the file was meant as a skill."""
    reading = read.read(file, config.max_file_size)
    skill = reading.skill(file, Root(os.path.dirname(file), "project", "config"), 0)
    problems = list(reading.problems)
    has_header = bool(reading.header or problems)
    is_named = file == named
    if has_header and (objection := excluded.objection(config, file, reading.header, named)):
        is_meant = is_named or file == read.skill_file(named)
        return Selection([], [objection] if is_meant else [])
    if has_header or is_named:
        problems += excluded.reasons(config, file, has_header)
    return Selection([skill] if skill else [], problems)


def _about_the_paths(
    paths: list[str], accounted_for: list[str], unscanned: list[str]
) -> Iterator[Problem]:
    for path in paths:
        if not any(is_inside(file, path) for file in accounted_for):
            yield excluded.nothing_in(path)
        if any(is_inside(file, path) for file in unscanned):
            yield excluded.outside_scan_paths(path)
