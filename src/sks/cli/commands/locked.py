"""Commands that work from the lock file."""

from typing import Annotated

from typer import Argument, Option

from sks.base.prose import count, some_of
from sks.cli import out
from sks.cli.installing import Force, report_summary
from sks.cli.options import Writing, refuse_unused


def install(
    writing: Writing,
    check: Annotated[
        bool, Option("--check", help="Only compare, offline, and fail on any difference.")
    ] = False,
    user: Annotated[
        bool, Option("--global", help="Use your own lock file, not the project's.")
    ] = False,
    force: Force = False,
) -> int:
    """Install just what the project's lock file lists, as after a clone or a pull.

    Example: sks install --check
    """
    if check:
        refuse_unused("with --check", {"--force": force})
        return _compare_with_lock(local=not user, as_json=writing.as_json)
    from sks.operations.install.installer import Options
    from sks.operations.install.reproduce import reproduce

    summary = reproduce(out.library(), Options(writing.consent(), force), local=not user)
    exit_code = report_summary(writing, summary)
    if summary.successes["removed"] and not writing.dry_run:
        out.notice("What has left the lock is in the trash. `sks restore NAME` brings it back.")
    return exit_code


def update(
    writing: Writing,
    names: Annotated[
        list[str] | None, Argument(metavar="[SKILL]...", help="Without any, all.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only show what would change.")] = False,
    diff: Annotated[bool, Option("--diff", help="Only show the text that would change.")] = False,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
    force: Force = False,
) -> int:
    """Update installed skills from their sources.

    Example: sks update --check
    """
    from sks.operations.install.installer import Options
    from sks.operations.install.update import update as update_skills

    if check or diff:
        writing = writing._replace(dry_run=True)
    wants_both = local == user
    options = Options(writing.consent(), force)
    scope = None if wants_both else local
    summary = update_skills(out.library(), names or [], options, scope, with_diff=diff)
    if writing.as_json:
        return report_summary(writing, summary)
    for outcome in summary.outcomes:
        for line in outcome.diff or []:
            out.say(line)
    exit_code = report_summary(writing, summary)
    for newcomer in summary.newcomers or []:
        out.say(f"New upstream: {newcomer.name}. To install it: {newcomer.add}")
    return exit_code


def _compare_with_lock(local: bool, as_json: bool) -> int:
    """Print each skill that does not match the lock, and return the exit code."""
    from sks.operations.install.drift import drift

    found = drift(out.library(), local)
    if as_json:
        out.emit(found, compact=True)
    elif found.out_of_step:
        for skill in found.out_of_step:
            heading = f"{skill.state.capitalize()} {skill.name}"
            files = some_of(skill.files)
            out.say(f"{heading}: {files}" if files else heading)
        command = "sks install" if local else "sks install --global"
        out.notice(f"{count(len(found.out_of_step), 'skill')} out of step. Run `{command}`.")
    else:
        out.say(f"{count(len(found.skills), 'skill')} in step with the lock.")
    return 1 if found.out_of_step else 0
