"""The command that takes over the skills that `npx skills` installed."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base.display import one_line
from sks.cli import out
from sks.cli.options import Writing

if TYPE_CHECKING:
    from sks.operations.install.importing.result import Imported


def import_skills(
    writing: Writing,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
) -> int:
    """Take over the skills that `npx skills` installed, where they stand.

    Their sources are fetched, to tell your edits from older versions.

    Example: sks import --dry-run
    """
    from sks.operations.install.importing.take_over import take_over

    wants_both = local == user
    result = take_over(out.library(), writing.consent(), None if wants_both else local)
    lines = []
    for skill in result.skills:
        if skill.status == "failed":
            out.notice(f"sks: {skill.name}: {skill.reason}")
        else:
            lines += _imported_lines(skill)
    statuses = Counter(skill.status for skill in result.skills)
    totals = ", ".join(f"{number} {status}" for status, number in sorted(statuses.items()))
    lines.append(f"{totals}." if totals else "Nothing to do.")
    writing.report(result, lines)
    return 1 if result.has_failures else 0


def _imported_lines(skill: "Imported") -> list[str]:
    heading = one_line(f"{skill.status.capitalize()} {skill.name}: {skill.reason or skill.path}")
    details = [f"Local edit, kept: {path}" for path in skill.edits]
    details += [f"Now a link to it: {path}" for path in skill.linked]
    return [heading, *(f"  {one_line(detail)}" for detail in details + skill.notes)]
