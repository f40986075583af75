"""`sks usage`: shows which skills are used, and disables the unused ones."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import pluralize, to_single_line
from sks.cli import streams
from sks.cli.commands import organise
from sks.cli.completion import complete_agents
from sks.cli.options import WriteFlags, attach_terminal, has_terminal, reject_options

if TYPE_CHECKING:
    from sks.usage.report import SkillUsage, UsageReport

_NAME_CELLS = 24


def report_skill_usage(
    flags: WriteFlags,
    since: Annotated[
        str | None,
        Option(metavar="WHEN", help="Count from this date, or age such as 12h, 30d or 2w."),
    ] = None,
    agent: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Count only this agent's loads.", autocompletion=complete_agents
        ),
    ] = None,
    unused: Annotated[bool, Option("--unused", help="Only skills with no sign of use.")] = False,
    prune: Annotated[bool, Option("--prune", help="Choose unused skills to disable.")] = False,
    forget: Annotated[bool, Option("--forget", help="Delete the stored counts.")] = False,
) -> int:
    """Show which skills your agents load, and what the unused ones cost.

    Example: sks usage --since 30d
    """
    from sks.cli import usage_report
    from sks.usage import counting, report, summary, verdict

    if forget:
        others = {"--since": since, "--agent": agent, "--unused": unused, "--prune": prune}
        reject_options("with --forget", others | {"--path": streams.explicit_paths})
        had_counts = flags.execute(counting.delete_counts, asks=has_terminal())
        line = "Deleted the counts." if had_counts else "There are no counts."
        flags.report({"forgotten": had_counts}, [line])
        return 0
    if prune:
        reject_options("with --prune, which disables a skill in every agent", {"--agent": agent})
    start = 0 if since is None else report.parse_time(since)
    only_agent = None if agent is None else report.get_readable_agent(agent)

    library = streams.open_library()
    counts = counting.update_counts(library, flags.dry_run)
    found = verdict.report_with_verdicts(library, counts, start, only_agent)
    for warning in summary.list_warnings(found):
        streams.notice(warning)
    if prune:
        return _disable_unused_skills(flags, found)
    without_load = found.without_load
    if not only_agent:  # a possible use may have been another agent's
        without_load = [row for row in without_load if row.verdict != "possibly_used"]
    if flags.as_json:
        streams.print_json(without_load if unused else found.rows, compact=True)
    else:
        usage_report.print_usage(found, without_load if unused else None)
    return 0


def _disable_unused_skills(flags: WriteFlags, found: "UsageReport") -> int:
    """Disable the unused skills. Skills with another verdict can be chosen only interactively."""
    from sks.author.selection import SkillSelection
    from sks.usage.summary import describe_kept_skills

    for line in describe_kept_skills(found):
        streams.notice(line)
    chosen = found.unused if flags.yes or flags.dry_run else _choose_interactively(found)
    if not chosen:
        flags.report({"skills": []}, ["Nothing was disabled."])
        return 0
    paths = [row.skill.path for row in chosen]
    code = organise.toggle_skills(flags, SkillSelection(paths), disabled=True, as_list=True)
    if not flags.dry_run:
        streams.notice("To undo, run `sks enable SKILL`.")
    return code


def _choose_interactively(found: "UsageReport") -> list["SkillUsage"]:
    if found.unused and not has_terminal():
        message = Message(
            "To disable {count}, pass --yes or use a terminal.",
            count=pluralize(len(found.unused), "skill"),
        )
        raise SksError(message, "confirmation_required", list(map(_format_row, found.unused)))
    rows = found.list_prunable()
    if not (rows and found.conversations and has_terminal()):
        return []
    from sks.tui.checklist import Checklist

    heading = ['Select the skills to disable. Those not marked "unused" may still be in use.']
    with attach_terminal():
        numbers = Checklist(heading, list(map(_format_row, rows)), "disable").run()
    return [rows[number] for number in numbers or []]


def _format_row(row: "SkillUsage") -> str:
    from rich.cells import cell_len, set_cell_size

    from sks.usage.report import format_date

    name = set_cell_size(to_single_line(row.skill.name), max(_NAME_CELLS, cell_len(row.skill.name)))
    earlier = f"last used {format_date(row.last_ever)}  " if row.last_ever else ""
    origin = to_single_line(row.origin)
    return f"{name} {row.tokens:>5,} tokens {row.verdict_label:20} {earlier}{origin}"
