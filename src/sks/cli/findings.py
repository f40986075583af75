"""Prints the findings of `check` and `eval`: as text, as JSON or as GitHub's annotations."""

import os
from typing import TYPE_CHECKING

from sks.base import places
from sks.base.display import log_line
from sks.base.places import nearby
from sks.base.prose import count
from sks.cli import out
from sks.skills.problem import SEVERITIES, Problem

if TYPE_CHECKING:
    from sks.operations.check import Report


def print_findings(report: "Report", output: str, compact: bool) -> None:
    """Print the problems, which may explain the report's failure, and then raise that failure."""
    if output == "github":
        for problem in report.problems:
            out.document(_annotation(problem))
    elif output == "text":
        for problem in report.problems:
            where = f"{nearby(problem.path)}:{problem.line}"
            out.say(f"{where}: {problem.severity} [{problem.rule}] {problem.cause}")
            out.say(f"    {problem.remedy}")
    elif report.failure:  # stdout is kept for the failure's own JSON
        for problem in report.problems:
            out.notice(str(problem))
    else:
        out.emit(report.problems, compact=compact)
    if report.failure:
        raise report.failure


def print_totals(problems: list[Problem]) -> None:
    """Say how many problems there are of each severity."""
    severities = [problem.severity for problem in problems]
    totals = [count(severities.count(severity), severity) for severity in SEVERITIES]
    out.notice(f"{', '.join(totals)}." if problems else "No problems found.")
    foreign = [problem for problem in problems if problem.foreign]
    if foreign:
        remark = "of them are in agents' user folders, and don't fail the check."
        out.notice(f"{len(foreign):,} {remark}")


def _annotation(problem: Problem) -> str:
    """Return the problem as a workflow command of GitHub Actions."""
    level = "notice" if problem.severity == "note" else problem.severity
    top = os.path.join(places.git_root(os.getcwd()) or os.getcwd(), "")
    path = _percent_encoded(problem.path.removeprefix(top).replace(os.sep, "/"), "%\r\n:,#")
    message = _percent_encoded(log_line(f"{problem.cause} {problem.remedy}"), "%")
    return f"::{level} file={path},line={problem.line},title={problem.rule}::{message}"


def _percent_encoded(text: str, characters: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})
