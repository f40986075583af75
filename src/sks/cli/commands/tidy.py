"""`sks tidy`, and its question about copies that differ."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base.app_paths import abbreviate_home
from sks.base.text import pluralize
from sks.cli import streams
from sks.cli.options import WriteFlags, has_terminal
from sks.library import Library

if TYPE_CHECKING:
    from sks.tidy.conflicts import Choice, Conflict
    from sks.tidy.run import TidyResult


def tidy(
    flags: WriteFlags,
    keep: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Of copies that differ, keep this one. Repeatable."),
    ] = None,
    gather: Annotated[
        bool,
        Option(
            "--gather", help="Also move the skills to sks's folder, to share it between machines."
        ),
    ] = False,
) -> None:
    """Replace copies of your skills with symlinks, and remove broken symlinks.

    It covers your own folders in every agent, and leaves plugins and projects alone.

    Example: sks tidy --dry-run
    """
    from sks.changes.execute import recover_if_needed
    from sks.changes.plan import Plan
    from sks.tidy.conflicts import choose_by_paths
    from sks.tidy.run import plan_tidy

    library = Library(paths=[], scope="user", notify=streams.notice, progress=streams.show_progress)
    recover_if_needed(flags.consent())
    preview = plan_tidy(Plan(), library, [], gather)
    choices = choose_by_paths(preview.differing, keep or [])
    if has_terminal() and not (flags.yes or flags.dry_run):
        decided = {choice.conflict.name for choice in choices}
        choices += filter(
            None, [_ask_which_to_keep(one) for one in preview.differing if one.name not in decided]
        )
    _print_what_is_left(plan_tidy(Plan(), library, choices, gather) if choices else preview)
    result = flags.execute(plan_tidy, library, choices, gather)
    changes = list(result.describe_changes())
    if flags.dry_run:
        result.trash_id = None
    # Otherwise the question has listed them.
    lines = changes if flags.yes or flags.dry_run else []
    if not flags.dry_run:
        undo = f" To undo, run `sks restore {result.trash_id}`." if result.trash_id else ""
        lines = [*lines, f"Made {pluralize(len(changes), 'change')}.{undo}"]
    flags.report(result, lines if changes else ["Nothing to change."])


def _ask_which_to_keep(conflict: "Conflict") -> "Choice | None":
    from sks.tidy.conflicts import Choice

    streams.notice("")
    streams.notice(f"The copies of {conflict.name} differ.")
    for number in range(1, len(conflict.versions)):
        streams.notice(f"From version 1 (-) to version {number + 1} (+):")
        for line in conflict.diff(number):
            streams.notice(line)
    answers = {}
    for number, copies in enumerate(conflict.versions):
        answers[str(number + 1)] = Choice(conflict, number)
        streams.notice(
            f"  {number + 1}. {', '.join(abbreviate_home(copy.folder) for copy in copies)}"
        )
    while True:
        streams.write(sys.stderr, f"Keep which? [{'/'.join(answers)}, or Enter to leave them] ")
        answer = sys.stdin.readline().strip()
        if not answer or answer in answers:
            return answers.get(answer)


def _print_what_is_left(result: "TidyResult") -> None:
    for conflict in result.differing:
        folders = (abbreviate_home(copy.folder) for copies in conflict.versions for copy in copies)
        streams.notice(f"The copies of {conflict.name} differ: {', '.join(folders)}")
    if result.differing:
        streams.notice("To choose between them, run `sks tidy` in a terminal, or pass --keep PATH.")
    for folder, reason in result.left.items():
        streams.notice(f"{abbreviate_home(folder)} stays as it is: {reason}.")
    for problem in result.broken_headers:
        streams.notice(
            f"{abbreviate_home(problem.path)}:{problem.line}: {problem.cause} {problem.remedy}"
        )
