"""Commands that check the library, and report on it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sks.base import app_paths
from sks.base.app_paths import relative_to_cwd
from sks.base.message import Message
from sks.base.paths import resolves_inside
from sks.base.text import escape_for_ci_log, pluralize
from sks.cli import fast_commands, streams
from sks.cli.completion import complete_agents, complete_skills
from sks.cli.options import Json, WriteFlags, reject_options
from sks.skills.problem import SEVERITIES, Problem

if TYPE_CHECKING:
    from sks.check.report import CheckReport

Targets = Annotated[
    list[str] | None, Argument(help="Files or folders. Without any, the whole library.")
]
Format = Annotated[
    Literal["text", "json", "github"],
    Option("--format", help="The output format. github prints GitHub Actions annotations."),
]
JsonFormat = Annotated[bool, Option("--json", "-j", help="The same as --format json.")]


def check(
    paths: Annotated[
        list[str] | None,
        Argument(help="Files, folders or skills' names. Without any, the whole library."),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    everything: Annotated[
        bool, Option("--all", help="Also list accepted findings, and minor ones in others' skills.")
    ] = False,
    accept: Annotated[
        list[str] | None,
        Option(
            metavar="FILE:LINE", help="Accept this finding for the project, until its file changes."
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="With --accept, write nothing.")] = False,
    output: Format = "text",
    as_json: JsonFormat = False,
) -> int:
    """Lint skills: why one doesn't load, format errors, missing files and risky commands.

    This is the full check, for authors and for CI. `sks sync --strict` checks only headers.

    Example: sks check skills/deploy/SKILL.md
    """
    from sks.check import accepted
    from sks.check import report as checking
    from sks.tidy.survey import has_work

    _require_one_format(output, as_json)
    if not accept:
        reject_options("without --accept", {"--dry-run": dry_run})
    library = streams.open_library()
    report = checking.run_check(library, paths, strict=strict)
    for location in accept or []:
        found = [*report.problems, *report.accepted]
        problem = WriteFlags(dry_run).execute(
            accepted.accept_finding, library.project, found, location
        )
        if not dry_run:
            streams.notice(f"Accepted {problem.rule} at {location}. Commit {accepted.FILE_NAME}.")
            report = checking.run_check(library, paths, strict=strict)
    is_short = output == "text" and not (as_json or everything or paths)
    others = report.minor_third_party if is_short else frozenset()
    shown = [problem for problem in report.problems if problem not in others]
    if everything:
        shown += [
            one._replace(severity="note", remedy=Message("It is accepted."))
            for one in report.accepted
        ]
    _print_findings(report._replace(problems=shown), "json" if as_json else output, as_json)
    if shown or not others:
        _print_totals(shown)
    if others:
        streams.notice(
            f"In other people's skills: {_format_severity_counts(others)}. "
            "To list them, pass --all."
        )
    if report.accepted:
        streams.notice(
            f"{accepted.FILE_NAME} accepts {pluralize(len(report.accepted), 'finding')}."
        )
    if report.personal.intersection(shown):
        streams.notice("Findings in your personal skills don't fail a project's strict check.")
    failing = [one for one in shown if one.rule.startswith("risk") and report.fails_on(one)]
    if any(resolves_inside(one.path, library.project) for one in failing):
        streams.notice("To accept a finding after reviewing it: sks check --accept FILE:LINE")
    if not (paths or library.paths) and has_work(library):
        streams.notice("Your folders have duplicate skills or broken symlinks. Run `sks tidy`.")
    return 0 if report.passed else 1


def evaluate(
    paths: Targets = None,
    agent: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Answer as this agent's hook would, which is stricter.",
            autocompletion=complete_agents,
        ),
    ] = None,
    output: Format = "text",
    as_json: JsonFormat = False,
) -> int:
    """Test that skills are suggested for the requests in their evals/trigger-queries.json.

    Example: sks eval skills/deploy
    """
    from sks.evaluation.runner import evaluate as evaluate_skills

    _require_one_format(output, as_json)
    evaluation = evaluate_skills(streams.open_library(agent), paths)
    report = evaluation.report
    _print_findings(report, "json" if as_json else output, compact=as_json)
    queries = "1 query" if evaluation.queries == 1 else f"{evaluation.queries:,} queries"
    streams.notice(f"Ran {queries} of {pluralize(evaluation.skills, 'skill')}.")
    _print_totals(report.problems)
    if weak := evaluation.too_weak_for_hook:
        streams.notice(
            f"Queries that pass with a confidence under 0.8: {weak:,}. The hook stays silent on "
            "those if the "
            "model sees the name. To test that, pass --agent."
        )
    return 0 if report.passed else 1


def _require_one_format(output: str, as_json: bool) -> None:
    if output == "github":
        reject_options("with --format github", {"--json": as_json})


def _print_findings(report: "CheckReport", output: str, compact: bool) -> None:
    """Print the problems, and then raise the report's failure if it has one."""
    if output == "github":
        for problem in report.problems:
            streams.print_text(_format_github_annotation(problem))
    elif output == "text":
        streams.print_lines(_format_as_text(report.problems))
    elif report.failure:  # stdout is kept for the failure's own JSON
        for problem in report.problems:
            streams.notice(str(problem))
    else:
        streams.print_json(report.problems, compact=compact)
    if report.failure:
        raise report.failure


def _format_as_text(problems: list[Problem]) -> Iterator[str]:
    for path, in_file in groupby(problems, lambda problem: problem.path):
        shown_as = relative_to_cwd(path)
        for problem in in_file:
            yield f"{shown_as}:{problem.line}: {problem.severity} [{problem.rule}] {problem.cause}"
            yield f"    {problem.remedy}"


def _print_totals(problems: list[Problem]) -> None:
    streams.notice(f"{_format_severity_counts(problems)}." if problems else "No problems found.")
    third_party = [problem for problem in problems if problem.is_third_party]
    if third_party:
        remark = "of them are in other people's skills, and don't fail the check."
        streams.notice(f"{len(third_party):,} {remark}")


def _format_severity_counts(problems: Iterable[Problem]) -> str:
    severities = Counter(problem.severity for problem in problems)
    return ", ".join(pluralize(severities[severity], severity) for severity in SEVERITIES)


def _format_github_annotation(problem: Problem) -> str:
    level = "notice" if problem.severity == "note" else problem.severity
    top = os.path.join(app_paths.git_root(os.getcwd()) or os.getcwd(), "")
    path = _percent_encode(problem.path.removeprefix(top).replace(os.sep, "/"), "%\r\n:,#")
    message = _percent_encode(escape_for_ci_log(f"{problem.cause} {problem.remedy}"), "%")
    return f"::{level} file={path},line={problem.line},title={problem.rule}::{message}"


def _percent_encode(text: str, characters: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})


def sync(
    strict: Annotated[
        bool, Option("--strict", help="List unreadable files and invalid headers, and fail on any.")
    ] = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Reread every file, even unchanged ones.")
    ] = False,
    as_json: Json = False,
) -> int:
    """Update the search index now. You rarely need this: searches update it themselves.

    With --strict it is a quick header check for CI. For the full check, use `sks check`.

    Example: sks sync --strict
    """
    return fast_commands.sync(strict=strict, rebuild=rebuild, as_json=as_json)


def print_status(
    name: Annotated[
        str | None,
        Argument(
            metavar="[SKILL]", help="Report on this skill instead.", autocompletion=complete_skills
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how each agent is set up and what its skills cost, or all about one skill.

    Example: sks status pdf
    """
    from sks.cli import status_report
    from sks.servers.summary import summarize_for_setup
    from sks.status.report import get_status
    from sks.status.skill_report import get_skill_status

    library = streams.open_library()
    if as_json:
        found = (
            get_skill_status(library, name)
            if name
            else get_status(library, summarize_for_setup(streams.notice))
        )
        streams.print_json(found, compact=True)
    elif name:
        status_report.print_skill_status(get_skill_status(library, name))
    else:
        status_report.print_status(get_status(library, summarize_for_setup(streams.notice)))
