"""`skillscripts.accepted.json`: the findings that a project has reviewed and accepted."""

import os
from hashlib import sha256

from sks.base import stored_files, textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import expand_typed_path, is_inside, relative_posix_path, self_and_ancestors
from sks.base.platforms import is_symlink
from sks.base.stored_files import OsString, StoredFile, StoredObject
from sks.changes.plan import Plan
from sks.skills.bundle import MAX_FILE_BYTES
from sks.skills.problem import Problem
from sks.skills.scan.read import find_skill_md

FILE_NAME = "skillscripts.accepted.json"


class Acceptance(StoredObject):
    file: OsString
    """Relative to the project."""
    line: int
    rule: str
    hash: str
    """A hash of that file and its `SKILL.md`. Editing either cancels the acceptance."""


class AcceptedFile(StoredFile):
    findings: list[Acceptance] = []


def filter_accepted(project: str, problems: list[Problem]) -> set[Problem]:
    accepted = stored_files.load(_get_accepted_file_path(project), AcceptedFile).findings
    places = {(item.line, item.rule) for item in accepted}
    likely = [problem for problem in problems if (problem.line, problem.rule) in places]
    return {problem for problem in likely if _make_acceptance(project, problem) in accepted}


def accept_finding(plan: Plan, project: str, problems: list[Problem], location: str) -> Problem:
    """Accept the finding at `FILE:LINE` or `FILE:LINE:RULE`, and drop outdated acceptances."""
    problem = _get_finding_at(location, problems)
    acceptance = _make_acceptance(project, problem)
    if acceptance is None:
        raise UsageError(
            Message("A project can accept findings only in its own files, of up to 16 MB.")
        )
    stored = plan.load(_get_accepted_file_path(project), AcceptedFile)
    others = [
        item
        for item in stored.findings
        if item != acceptance
        and item.hash == _hash_file_and_its_skill_md(project, os.path.join(project, item.file))
    ]
    stored.findings = sorted(
        [*others, acceptance], key=lambda item: (item.file, item.line, item.rule)
    )
    plan.save(_get_accepted_file_path(project), stored)
    return problem


def _get_accepted_file_path(project: str) -> str:
    path = os.path.join(project, FILE_NAME)
    if is_symlink(path):
        raise SksError(
            Message(
                "{path} is a symlink, which sks does not follow. Replace it with a regular file.",
                path=path,
            ),
            "unsafe",
        )
    return path


def _get_finding_at(location: str, problems: list[Problem]) -> Problem:
    named = os.path.realpath(expand_typed_path(location))
    found = {}
    for problem in problems:
        at = f"{os.path.realpath(problem.path)}:{problem.line}"
        if named in (at, f"{at}:{problem.rule}"):
            found[problem.rule] = problem
    if not found:
        raise UsageError(
            Message(
                "There is no finding at {location}. Give FILE:LINE, as `check` prints it.",
                location=location,
            )
        )
    if len(found) > 1:
        choices = [f"{location}:{rule}" for rule in found]
        raise UsageError(
            Message("That line has several findings. Give one:"), "ambiguous_name", choices
        )
    return next(iter(found.values()))


def _make_acceptance(project: str, problem: Problem) -> Acceptance | None:
    path = os.path.realpath(problem.path)
    if text_hash := _hash_file_and_its_skill_md(project, path):
        file = relative_posix_path(path, project)
        return Acceptance(file=file, line=problem.line, rule=problem.rule, hash=text_hash)
    return None


def _hash_file_and_its_skill_md(project: str, path: str) -> str | None:
    """Hash a file and its `SKILL.md`, ignoring CRLF. Return None outside the project."""
    path = os.path.realpath(path)
    if not is_inside(path, project):
        return None
    folders = [
        folder for folder in self_and_ancestors(os.path.dirname(path)) if is_inside(folder, project)
    ]
    main_file = next(filter(None, map(find_skill_md, folders)), path)
    try:
        texts = [textfile.read_bytes(file, MAX_FILE_BYTES) for file in (path, main_file)]
    except SksError:
        return None
    return sha256(b"\0".join(texts).replace(b"\r\n", b"\n")).hexdigest()
