"""Commands that work from the lock file."""

from typing import Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.prose import count
from sks.cli import out
from sks.cli.installing import Force, install_options, report_summary
from sks.cli.options import DryRun, Json, Yes

_MOST_FILES_NAMED = 20


def install(
    check: Annotated[
        bool, Option("--check", help="Only compare, offline, and fail on any difference.")
    ] = False,
    user: Annotated[
        bool, Option("--global", help="Use your own lock file, not the project's.")
    ] = False,
    force: Force = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Make the project's skills match its skillscripts.lock.

    Example: sks install --check
    """
    if check and force:
        raise UsageError("--check writes nothing, so it can't go with --force.")
    if check:
        return _check(local=not user, as_json=as_json)
    from sks.operations.install.reproduce import reproduce

    summary = reproduce(out.library(), install_options(yes, dry_run, force), local=not user)
    exit_code = report_summary(summary, as_json, dry_run)
    if summary.successes["removed"] and not dry_run:
        out.notice("What has left the lock is in the trash. `sks restore NAME` brings it back.")
    return exit_code


def update(
    names: Annotated[
        list[str] | None, Argument(metavar="[SKILL]...", help="Without any, all.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only show what would change.")] = False,
    diff: Annotated[bool, Option("--diff", help="Only show the text that would change.")] = False,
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

    dry_run = dry_run or check or diff
    wants_both = local == user
    options = install_options(yes, dry_run, force)
    scope = None if wants_both else local
    summary = update_skills(out.library(), names or [], options, scope, with_diff=diff)
    if as_json:
        return report_summary(summary, as_json, dry_run)
    for outcome in summary.outcomes:
        for line in outcome.diff or []:
            out.say(line)
    exit_code = report_summary(summary, as_json, dry_run)
    for newcomer in summary.newcomers or []:
        out.say(f"New upstream: {newcomer.name}. To install it: {newcomer.add}")
    return exit_code


def _check(local: bool, as_json: bool) -> int:
    """Print each skill that does not match the lock, and return the exit code."""
    from sks.operations.install.drift import drift

    found = drift(out.library(), local)
    if as_json:
        out.emit(found.record(), compact=True)
    elif found.out_of_step:
        for skill in found.out_of_step:
            heading = f"{skill.state.capitalize()} {skill.name}"
            files = ", ".join(skill.files[:_MOST_FILES_NAMED])
            out.say(f"{heading}: {files}" if files else heading)
        command = "sks install" if local else "sks install --global"
        out.notice(f"{count(len(found.out_of_step), 'skill')} out of step. Run `{command}`.")
    else:
        out.say(f"{count(len(found.skills), 'skill')} in step with the lock.")
    return 1 if found.out_of_step else 0
