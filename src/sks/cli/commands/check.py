"""Commands that check skills, and fail on what they find."""

from typing import Annotated, Literal

from typer import Argument, Option

from sks.base.prose import count
from sks.cli import findings, out
from sks.cli.options import refuse_unused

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
    output: Format = "text",
    as_json: JsonFormat = False,
) -> int:
    """Say why a skill doesn't load, and what else is wrong with it.

    Example: sks check skills/deploy/SKILL.md
    """
    from sks.operations import check as checks

    _require_one_format(output, as_json)
    report = checks.check(out.library(), paths, strict=strict)
    findings.print_findings(report, "json" if as_json else output, compact=as_json)
    findings.print_totals(report.problems)
    return 0 if report.passed else 1


def evaluate(paths: Targets = None, output: Format = "text", as_json: JsonFormat = False) -> int:
    """Test that skills are suggested for the requests in their evals/trigger-queries.json.

    Example: sks eval skills/deploy
    """
    from sks.operations import check as checks

    _require_one_format(output, as_json)
    evaluation = checks.evaluate(out.library(), paths)
    report = evaluation.report
    findings.print_findings(report, "json" if as_json else output, compact=as_json)
    queries = "1 query" if evaluation.queries == 1 else f"{evaluation.queries:,} queries"
    out.notice(f"Ran {queries} of {count(evaluation.skills, 'skill')}.")
    findings.print_totals(report.problems)
    return 0 if report.passed else 1


def _require_one_format(output: str, as_json: bool) -> None:
    if output == "github":
        refuse_unused("with --format github", {"--json": as_json})
