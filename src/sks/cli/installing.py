"""What the commands that install skills share: their options and how they print."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base.prose import count
from sks.cli import out
from sks.cli.options import Writing

if TYPE_CHECKING:
    from sks.operations.install.outcome import Outcome, Summary

Force = Annotated[bool, Option("--force", help="Replace local edits, keeping them in the trash.")]
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_COMMIT_LENGTH = 10


def report_summary(writing: Writing, summary: "Summary") -> int:
    """Print what happened, and return the exit code."""
    lines = []
    for outcome in summary.outcomes:
        if outcome.status == "needs_consent":
            out.notice(f"{outcome.name} waits for your consent. Read its risks, then pass --yes.")
        elif outcome.error:
            out.notice(f"sks: {outcome.name}: {outcome.error}")
        lines += _outcome_lines(outcome)
    lines.append(_totals_line(summary))
    writing.report(summary, lines)
    return 1 if summary.failures or summary.waiting else 0


def _outcome_lines(outcome: "Outcome") -> list[str]:
    status = "Waiting:" if outcome.status == "needs_consent" else outcome.status.capitalize()
    heading = f"{status} {outcome.name}"
    if outcome.commit:
        heading += f" {outcome.commit[:_COMMIT_LENGTH]}"
    files = [f"  {_SIGNS[difference]} {path}" for path, difference in outcome.differences.items()]
    links = [] if outcome.error else [f"  Linked {link}" for link in outcome.links]
    return [heading, *files, *links]


def _totals_line(summary: "Summary") -> str:
    totals = [f"{number} {status}" for status, number in sorted(summary.successes.items())]
    if summary.waiting:
        totals.append(f"{len(summary.waiting)} waiting for consent")
    for at_fault, number in sorted(summary.failures.items()):
        totals.append(count(number, f"{at_fault} error"))
    return f"{', '.join(totals)}." if totals else "Nothing to do."
