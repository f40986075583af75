"""Prints `sks usage` for people, within 80 columns."""

import math
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.table import Table

from sks import agents
from sks.base.places import with_tilde
from sks.base.text import count, one_line
from sks.cli import out
from sks.cli.tables import console, plain
from sks.usage.report import DAY_SECONDS, Period, Report, SkillUsage, day_of
from sks.usage.verdict import LEAST_CONVERSATIONS, LEAST_DAYS

_WIDTH = 80
_MOST_UNUSED = 10
_MOST_UNREAD = 5
_TREND_CELLS = 6
_LEVELS = "·▁▂▃▄▅▆▇█"
_REASONS = {
    "used": "used in another agent",
    "exempt": "a script, part of an agent, or kept by `setup --except`",
    "possibly_used": "possibly used: a tool call mentions it, or its name was loaded",
    "unseen_client": "sks can't see what is used in {agents}",
    "doubtful_transcripts": "sks may have missed loads in {agents}",
    "too_little_evidence": (
        f"not yet {LEAST_CONVERSATIONS} conversations over {LEAST_DAYS} days in {{agents}} "
        "since it was added or changed"
    ),
    "tracked_by_git": "git tracks it, so disabling it would reach others",
}


def _reason_for(row: SkillUsage) -> str:
    """Return the verdict on a skill that has no load, in words."""
    titles = " and ".join(agents.named(name).title for name in sorted(row.blocked_by))
    return _REASONS[str(row.verdict)].format(agents=titles or "any agent")


def undecided_lines(report: Report) -> list[str]:
    """Say how many skills have no load and yet are not called unused, for each reason."""
    reasons = Counter(_reason_for(row) for row in report.without_load if row.verdict != "unused")
    return [f"{count(number, 'skill')} kept: {reason}." for reason, number in reasons.most_common()]


def show(report: Report, chosen: list[SkillUsage] | None) -> None:
    """Print the `chosen` skills or else the used ones, and the costliest without a load."""
    period = report.period
    if period is None:
        _say("There is no conversation to judge by, from Claude Code, Codex or Gemini CLI.")
        return
    rows, more = chosen, 0
    if rows is None:
        used = [row for row in report.rows if row.uses]
        rows = used + report.without_load[:_MOST_UNUSED]
        more = len(report.without_load) - _MOST_UNUSED
    if rows:
        console().print(_table(report, rows, period), width=_width())
        if more > 0:
            out.say(f"… and {more:,} more with no load. See --unused.")
        out.say("")
    for line in _conclusions(report):
        _say(line)


def warn_of_doubts(report: Report) -> None:
    for name, silent in report.silent_agents.items():
        out.notice(
            f"No skill at all was loaded in {agents.named(name).title}'s last {silent:,} "
            "conversations. If you know better, sks has missed a change in its transcripts."
        )
    if not report.unread:
        return
    number = count(len(report.unread), "transcript")
    out.notice(f"sks could not understand {number}, so loads may be missing. The latest:")
    for unread in report.unread[-_MOST_UNREAD:]:
        out.notice(f"  {with_tilde(unread.path)}")
    day_after = day_of(report.unread[-1].modified + DAY_SECONDS)
    out.notice(f"To judge by the later ones, add --since {day_after}.")


def _width() -> int:
    return min(console().width, _WIDTH)


def _table(report: Report, rows: list[SkillUsage], period: Period) -> Table:
    """Return the table. A narrow terminal gets fewer columns, so that the names keep their room."""
    columns: dict[str, list[str]] = {}
    if any(row.uses for row in rows):
        columns["Loads"] = [f"{row.loads:,}" for row in rows]
        for agent in report.agents if _width() == _WIDTH else []:
            title, *_ = agent.title.split()
            columns[title] = [_unless_zero(row.loads_by_agent[agent.name]) for row in rows]
        columns["By you"] = [_unless_zero(row.named_by_user) for row in rows]
        columns["Trend"] = [_trend(row, *period) for row in rows]
    columns["Last used"] = [row.last_day or "-" for row in rows]
    columns["Tokens"] = [f"{row.tokens:,}" for row in rows]
    if "Loads" not in columns:
        columns["Verdict"] = [row.verdict_label for row in rows]

    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False, show_edge=False)
    table.add_column("Skill", style="cyan", overflow="fold")
    for title in columns:
        style = "green" if title == "Trend" else ""
        table.add_column(title, justify="right", style=style, no_wrap=True)
    namesakes = Counter(row.skill.name for row in report.rows)
    for row, *cells in zip(rows, *columns.values(), strict=True):
        name = plain(row.skill.name)
        if namesakes[row.skill.name] > 1 or "Loads" not in columns:
            name = name + " " + plain(f"({row.origin})", "dim")
        table.add_row(name, *cells)
    return table


def _unless_zero(number: int) -> str:
    return f"{number:,}" if number else ""


def _trend(row: SkillUsage, start: int, end: int) -> str:
    """Return a bar for each equal part of the period, as high as the skill's loads in it."""
    parts = Counter((use.time - start) * _TREND_CELLS // (end - start + 1) for use in row.uses)
    most = max(parts.values(), default=1)
    levels = (math.ceil(parts[cell] / most * (len(_LEVELS) - 1)) for cell in range(_TREND_CELLS))
    return "".join(_LEVELS[level] for level in levels)


def _conclusions(report: Report) -> Iterator[str]:
    for agent, starts in report.start_times().items():
        number = count(len(starts), "conversation")
        yield f"{agent.title}: {number} from {day_of(starts[0])} to {day_of(starts[-1])}."
    yield f"Unused in those: {len(report.unused):,} of {count(len(report.rows), 'skill')}."
    if costs := report.unused_tokens():
        each = ", ".join(f"{total:,} in {agent.title}" for agent, total in costs.items())
        yield f"Tokens that they add to each conversation: {each}."
    for name, agent, skills, tokens in report.unused_plugins():
        size = f"{count(skills, 'skill')}, {count(tokens, 'token')}"
        yield f"No skill of {agent.title}'s plugin {one_line(name)} is used ({size})."
        command = agent.how_to_disable_plugin.format(name=shlex.quote(name))
        yield f"  To disable all of it: {command}"
    yield from undecided_lines(report)
    if report.without_load:
        yield "To choose skills to disable: sks usage --prune"


def _say(text: str) -> None:
    for line in textwrap.wrap(text, _width(), break_on_hyphens=False):
        out.say(line)
