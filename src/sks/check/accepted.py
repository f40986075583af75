"""`skillscripts.accepted.json`: the findings that a project has read and lets pass."""

import os
from hashlib import sha256

from sks.base import records, textfile
from sks.base.errors import SksError, UsageError
from sks.base.paths import absolute, is_inside, lineage, relative
from sks.base.records import Record, SystemText, Versioned
from sks.skills.bundle import MAX_FILE_BYTES
from sks.skills.problem import Problem
from sks.skills.scan.read import skill_file
from sks.storage.plan import Plan

FILE_NAME = "skillscripts.accepted.json"


class Acceptance(Record):
    file: SystemText
    """Its path from the project."""
    line: int
    rule: str
    hash: str
    """Of the text of that file, and of the `SKILL.md` that bundles it."""


class AcceptedFile(Versioned):
    findings: list[Acceptance] = []


def accepted_among(project: str, problems: list[Problem]) -> set[Problem]:
    accepted = records.load(_path(project), AcceptedFile).findings
    places = {(one.line, one.rule) for one in accepted}
    likely = [problem for problem in problems if (problem.line, problem.rule) in places]
    return {problem for problem in likely if _acceptance_of(project, problem) in accepted}


def accept(plan: Plan, project: str, problems: list[Problem], place: str) -> Problem:
    """Accept the finding at `FILE:LINE` or `FILE:LINE:RULE`, and drop those that have lapsed."""
    problem = _the_one_at(place, problems)
    acceptance = _acceptance_of(project, problem)
    if acceptance is None:
        raise UsageError("A project can accept findings only in its own files, of up to 16 MB.")
    stored = plan.load(_path(project), AcceptedFile)
    others = [
        one
        for one in stored.findings
        if one != acceptance and one.hash == _hash_of(project, os.path.join(project, one.file))
    ]
    stored.findings = sorted([*others, acceptance], key=lambda one: (one.file, one.line, one.rule))
    plan.save(_path(project), stored)
    return problem


def _path(project: str) -> str:
    path = os.path.join(project, FILE_NAME)
    if os.path.islink(path):
        raise SksError(f"{path} is a link, which sks does not follow. Replace it.", "unsafe")
    return path


def _the_one_at(place: str, problems: list[Problem]) -> Problem:
    named = os.path.realpath(absolute(place))
    found = {}
    for problem in problems:
        at = f"{os.path.realpath(problem.path)}:{problem.line}"
        if named in (at, f"{at}:{problem.rule}"):
            found[problem.rule] = problem
    if not found:
        raise UsageError(f"There is no finding at {place}. Give FILE:LINE, as `check` prints it.")
    if len(found) > 1:
        choices = [f"{place}:{rule}" for rule in found]
        raise UsageError("That line has several findings. Give one:", "ambiguous_name", choices)
    return next(iter(found.values()))


def _acceptance_of(project: str, problem: Problem) -> Acceptance | None:
    path = os.path.realpath(problem.path)
    if text_hash := _hash_of(project, path):
        file = relative(path, project)
        return Acceptance(file=file, line=problem.line, rule=problem.rule, hash=text_hash)
    return None


def _hash_of(project: str, path: str) -> str | None:
    """Return a hash that ignores line ends, or None unless the file is the project's."""
    path = os.path.realpath(path)
    if not is_inside(path, project):
        return None
    folders = [folder for folder in lineage(os.path.dirname(path)) if is_inside(folder, project)]
    main_file = next(filter(None, map(skill_file, folders)), path)
    try:
        texts = [textfile.read_bytes(file, MAX_FILE_BYTES) for file in (path, main_file)]
    except SksError:
        return None
    return sha256(b"\0".join(texts).replace(b"\r\n", b"\n")).hexdigest()
