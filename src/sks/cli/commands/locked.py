"""Commands that work from the lock file."""

from typing import Annotated

from typer import Argument, Option

from sks.cli import out
from sks.cli.installing import Force, install_options, report_summary
from sks.cli.options import DryRun, Json, Yes


def install(
    user: Annotated[
        bool, Option("--global", help="Use your own lock file, not the project's.")
    ] = False,
    force: Force = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Install exactly what the project's skillscripts.lock records."""
    from sks.operations.install.reproduce import reproduce

    summary = reproduce(out.library(), install_options(yes, dry_run, force), local=not user)
    return report_summary(summary, as_json, dry_run)


def update(
    names: Annotated[
        list[str] | None, Argument(metavar="[SKILL]...", help="Without any, all.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only show what would change.")] = False,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
    force: Force = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Update installed skills from their sources.

    Example: sks update --check
    """
    from sks.operations.install.update import update as update_skills

    dry_run = dry_run or check
    wants_both = local == user
    options = install_options(yes, dry_run, force)
    summary = update_skills(out.library(), names or [], options, None if wants_both else local)
    return report_summary(summary, as_json, dry_run)
