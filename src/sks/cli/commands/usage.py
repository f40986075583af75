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
    from sks.usage.pruning import Offer
    from sks.usage.report import SkillUsage

_NAME_CELLS = 32


def usage(
    writing: Writing,
    since: Annotated[
        str | None, Option(metavar="WHEN", help="An age such as 12h, 30d or 2w, or a date.")
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="Only this agent's.", autocompletion=complete_agents),
    ] = None,
    unused: Annotated[bool, Option("--unused", help="Only the skills with no load.")] = False,
    prune: Annotated[bool, Option("--prune", help="Tick unused skills, and disable them.")] = False,
    forget: Annotated[bool, Option("--forget", help="Delete the stored counts.")] = False,
) -> int:
    """Show which skills your agents load, and what the unused ones cost.

    Example: sks usage --since 30d
    """
    from sks.cli import usage_report
    from sks.usage import counting, pruning, report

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
    found = report.report(library, counting.update(library, writing.dry_run), start, only_agent)
    usage_report.warn_of_unread(found)
    if prune:
        return _prune(writing, pruning.offer(library, found))
    if writing.as_json:
        out.emit(found.unused if unused else found.rows, compact=True)
    else:
        usage_report.show(found, unused)
    return 0


def _prune(writing: Writing, offer: "Offer") -> int:
    for note in offer.notes:
        out.notice(note)
    is_asked = offer.rows and not (writing.yes or writing.dry_run)
    chosen = _ticked(offer) if is_asked else offer.rows
    if not chosen:
        writing.report({"skills": []}, ["Nothing was disabled."])
        return 0
    paths = [row.skill.path for row in chosen]
    code = author.switch(writing, paths, disabled=True, as_list=True)
    if not writing.dry_run:
        out.notice("`sks enable SKILL` brings one back.")
    return code


def _ticked(offer: "Offer") -> list["SkillUsage"]:
    lines = list(map(_line_for, offer.rows))
    if not has_terminal():
        message = f"To disable {count(len(lines), 'skill')}, pass --yes or use a terminal."
        raise SksError(message, "confirmation_required", lines)
    from sks.tui.ticking import Ticking

    heading = [
        f"No agent has loaded these since {offer.since}. Tick those to disable.",
        *offer.notes,
    ]
    with terminal_borrowed():
        numbers = Ticking(heading, lines, "disable").run()
    return [offer.rows[number] for number in numbers or []]


def _line_for(row: "SkillUsage") -> str:
    from rich.cells import cell_len, set_cell_size

    from sks.usage.report import day_of

    name = set_cell_size(one_line(row.skill.name), max(_NAME_CELLS, cell_len(row.skill.name)))
    earlier = f"last used {day_of(row.last_ever)}  " if row.last_ever else ""
    return f"{name} {row.tokens:>5,} tokens  {earlier}{one_line(row.origin)}"
