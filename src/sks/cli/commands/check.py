"""Commands that check the library, and report on it."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sks.base import places
from sks.base.places import nearby
from sks.base.text import count, log_line
from sks.cli import lean, out
from sks.cli.options import Json, refuse_unused
from sks.skills.problem import SEVERITIES, Problem

if TYPE_CHECKING:
    from sks.check.report import Report

Targets = Annotated[
    list[str] | None, Argument(help="Files or folders. Without any, the whole library.")
]
Format = Annotated[
    Literal["text", "json", "github"], Option("--format", help="github prints annotations.")
]
JsonFormat = Annotated[bool, Option("--json", "-j", help="The same as --format json.")]


def check(
    paths: Targets = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    everything: Annotated[
        bool, Option("--all", help="Also list what is accepted, or in other people's skills.")
    ] = False,
    accept: Annotated[
        list[str] | None,
        Option(
            metavar="FILE:LINE", help="Let the project pass this finding until its text changes."
        ),
    ] = None,
    output: Format = "text",
    as_json: JsonFormat = False,
) -> int:
    """Say why a skill doesn't load, and what else is wrong with it.

    Example: sks check skills/deploy/SKILL.md
    """
    from sks.check import accepted
    from sks.check import report as checking
    from sks.storage.plan import Consent, carry_out

    _require_one_format(output, as_json)
    library = out.library()
    report = checking.check(library, paths, strict=strict)
    for place in accept or []:
        found = [*report.problems, *report.accepted]
        problem = carry_out(Consent(), accepted.accept, library.project, found, place)
        out.notice(f"Accepted {problem.rule} at {place}. Commit {accepted.FILE_NAME}.")
        report = checking.check(library, paths, strict=strict)
    is_short = output == "text" and not (as_json or everything or paths)
    others = checking.in_others_skills(library, report) if is_short else set()
    shown = [problem for problem in report.problems if problem not in others]
    if everything:
        shown += [
            one._replace(severity="note", remedy="It is accepted.") for one in report.accepted
        ]
    _print_findings(report._replace(problems=shown), "json" if as_json else output, as_json)
    if shown or not others:
        _print_totals(shown)
    if others:
        out.notice(f"In other people's skills: {_totals(others)}. --all lists them.")
    if report.accepted:
        out.notice(f"{accepted.FILE_NAME} accepts {count(len(report.accepted), 'finding')}.")
    if any(one.rule.startswith("risk") and report.fails_on(one) for one in shown):
        out.notice("To pass a finding that you have read: sks check --accept FILE:LINE")
    return 0 if report.passed else 1


def evaluate(paths: Targets = None, output: Format = "text", as_json: JsonFormat = False) -> int:
    """Test that skills are suggested for the requests in their evals/trigger-queries.json.

    Example: sks eval skills/deploy
    """
    from sks.check.evaluation import evaluate as evaluate_skills

    _require_one_format(output, as_json)
    evaluation = evaluate_skills(out.library(), paths)
    report = evaluation.report
    _print_findings(report, "json" if as_json else output, compact=as_json)
    queries = "1 query" if evaluation.queries == 1 else f"{evaluation.queries:,} queries"
    out.notice(f"Ran {queries} of {count(evaluation.skills, 'skill')}.")
    _print_totals(report.problems)
    return 0 if report.passed else 1


def _require_one_format(output: str, as_json: bool) -> None:
    if output == "github":
        refuse_unused("with --format github", {"--json": as_json})


def _print_findings(report: "Report", output: str, compact: bool) -> None:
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


def _print_totals(problems: list[Problem]) -> None:
    """Say how many problems there are of each severity."""
    out.notice(f"{_totals(problems)}." if problems else "No problems found.")
    foreign = [problem for problem in problems if problem.foreign]
    if foreign:
        remark = "of them are in agents' user folders, and don't fail the check."
        out.notice(f"{len(foreign):,} {remark}")


def _totals(problems: Iterable[Problem]) -> str:
    severities = Counter(problem.severity for problem in problems)
    return ", ".join(count(severities[severity], severity) for severity in SEVERITIES)


def _annotation(problem: Problem) -> str:
    """Return the problem as a workflow command of GitHub Actions."""
    level = "notice" if problem.severity == "note" else problem.severity
    top = os.path.join(places.git_root(os.getcwd()) or os.getcwd(), "")
    path = _percent_encoded(problem.path.removeprefix(top).replace(os.sep, "/"), "%\r\n:,#")
    message = _percent_encoded(log_line(f"{problem.cause} {problem.remedy}"), "%")
    return f"::{level} file={path},line={problem.line},title={problem.rule}::{message}"


def _percent_encoded(text: str, characters: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})


def sync(
    strict: Annotated[
        bool, Option("--strict", help="List every problem, and fail on any.")
    ] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Read unchanged files too.")] = False,
    as_json: Json = False,
) -> int:
    """Update the search index now. A search does that by itself when it must.

    Example: sks sync --strict
    """
    return lean.sync(strict=strict, rebuild=rebuild, as_json=as_json)


def status(as_json: Json = False) -> None:
    """Show where sks looks, how each agent is set up, and what its skills cost in context."""
    from sks.cli import status_report
    from sks.status import status as status_of

    found = status_of(out.library())
    if as_json:
        out.emit(found, compact=True)
    else:
        status_report.show(found)
