"""The command that tells which skills are used, and disables those that are not."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base.errors import SksError
from sks.base.text import count, one_line
from sks.cli import out
from sks.cli.commands import author
from sks.cli.completion import complete_agents
from sks.cli.options import Writing, has_terminal, refuse_unused, terminal_borrowed

if TYPE_CHECKING:
    from sks.usage.report import Report, SkillUsage

_NAME_CELLS = 24


def usage(
    writing: Writing,
    since: Annotated[
        str | None, Option(metavar="WHEN", help="An age such as 12h, 30d or 2w, or a date.")
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="Only this agent's.", autocompletion=complete_agents),
    ] = None,
    unused: Annotated[bool, Option("--unused", help="Only skills with no sign of use.")] = False,
    prune: Annotated[bool, Option("--prune", help="Tick unused skills, and disable them.")] = False,
    forget: Annotated[bool, Option("--forget", help="Delete the stored counts.")] = False,
) -> int:
    """Show which skills your agents load, and what the unused ones cost.

    Example: sks usage --since 30d
    """
    from sks.cli import usage_report
    from sks.usage import counting, report, verdict

    if forget:
        others = {"--since": since, "--agent": agent, "--unused": unused, "--prune": prune}
        refuse_unused("with --forget", others | {"--path": out.only_paths})
        had_counts = writing.carry_out(counting.forget, asks=has_terminal())
        line = "Deleted the counts." if had_counts else "There are no counts."
        writing.report({"forgotten": had_counts}, [line])
        return 0
    if prune:
        refuse_unused("with --prune, which disables a skill in every agent", {"--agent": agent})
    start = 0 if since is None else report.moment_of(since)
    only_agent = None if agent is None else report.agent_named(agent)

    library = out.library()
    counts = counting.update(library, writing.dry_run)
    found = verdict.judged_report(library, counts, start, only_agent)
    usage_report.warn_of_doubts(found)
    if prune:
        return _prune(writing, found)
    idle = found.without_load
    if not only_agent:  # a possible use may have been another agent's
        idle = [row for row in idle if row.verdict != "possibly_used"]
    if writing.as_json:
        out.emit(idle if unused else found.rows, compact=True)
    else:
        usage_report.show(found, idle if unused else None)
    return 0


def _prune(writing: Writing, found: "Report") -> int:
    """Disable the unused skills. Only a person can choose one that has another verdict."""
    from sks.cli.usage_report import undecided_lines

    for line in undecided_lines(found):
        out.notice(line)
    chosen = found.unused if writing.yes or writing.dry_run else _ticked(found)
    if not chosen:
        writing.report({"skills": []}, ["Nothing was disabled."])
        return 0
    paths = [row.skill.path for row in chosen]
    code = author.switch(writing, paths, disabled=True, as_list=True)
    if not writing.dry_run:
        out.notice("`sks enable SKILL` brings one back.")
    return code


def _ticked(found: "Report") -> list["SkillUsage"]:
    if found.unused and not has_terminal():
        message = f"To disable {count(len(found.unused), 'skill')}, pass --yes or use a terminal."
        raise SksError(message, "confirmation_required", list(map(_line_for, found.unused)))
    rows = [row for row in found.without_load if row.verdict != "exempt"]
    if not (rows and found.conversations and has_terminal()):
        return []
    from sks.tui.ticking import Ticking

    rows.sort(key=lambda row: row.verdict != "unused")
    heading = ['Tick the skills to disable. Those not marked "unused" may still be in use.']
    with terminal_borrowed():
        numbers = Ticking(heading, list(map(_line_for, rows)), "disable").run()
    return [rows[number] for number in numbers or []]


def _line_for(row: "SkillUsage") -> str:
    from rich.cells import cell_len, set_cell_size

    from sks.usage.report import day_of

    name = set_cell_size(one_line(row.skill.name), max(_NAME_CELLS, cell_len(row.skill.name)))
    earlier = f"last used {day_of(row.last_ever)}  " if row.last_ever else ""
    return f"{name} {row.tokens:>5,} tokens {row.verdict_label:20} {earlier}{one_line(row.origin)}"
