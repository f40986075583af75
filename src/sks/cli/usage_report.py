"""Prints `sks usage` for people, within 80 columns."""

import math
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.table import Table

from sks.base.places import with_tilde
from sks.base.text import count, one_line
from sks.cli import out
from sks.cli.tables import console, plain
from sks.usage import pruning
from sks.usage.report import Period, Report, SkillUsage, day_of

_WIDTH = 80
_MOST_UNUSED = 10
_MOST_UNREAD = 5
_TREND_CELLS = 6
_LEVELS = "·▁▂▃▄▅▆▇█"


def show(report: Report, only_unused: bool) -> None:
    period = report.period
    if period is None:
        _say("There is no conversation to judge by, from Claude Code, Codex or Gemini CLI.")
        return
    used = [] if only_unused else [row for row in report.rows if row.uses]
    unused = report.unused if only_unused else report.unused[:_MOST_UNUSED]
    if used or unused:
        console().print(_table(report, used + unused, period), width=_width())
        if more := len(report.unused) - len(unused):
            out.say(f"… and {more:,} more with no load, which --unused lists.")
        out.say("")
    for line in _conclusions(report, period):
        _say(line)


def warn_of_unread(report: Report) -> None:
    if not report.unread:
        return
    number = count(len(report.unread), "transcript")
    out.notice(f"sks could not understand {number}, so loads may be missing. The latest:")
    for unread in report.unread[-_MOST_UNREAD:]:
        out.notice(f"  {with_tilde(unread.path)}")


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


def _conclusions(report: Report, period: Period) -> Iterator[str]:
    first, last = map(day_of, period)
    when = f"on {first}" if first == last else f"from {first} to {last}"
    if report.conversations:
        when = f"in {count(len(report.conversations), 'conversation')} {when}"
    if not report.unused:
        yield f"No enabled skill went unused {when}."
        return
    share = f"{len(report.unused):,} of {count(len(report.rows), 'skill')}"
    if report.unread:
        yield f"No load was found for {share} {when}, but not every transcript was understood."
        return
    yield from report.doubts()
    if report.is_narrowed:
        agents = " or ".join(agent.title for agent in report.agents)
        yield f"Not loaded by {agents} {when}: {share}."
    else:
        yield f"Never used {when}: {share}."
    if costs := report.unused_tokens():
        each = ", ".join(f"{total:,} in {agent.title}" for agent, total in costs.items())
        yield f"Tokens that they add to each conversation: {each}."
    for name, agent, skills, tokens in report.unused_plugins():
        size = f"{count(skills, 'skill')}, {count(tokens, 'token')}"
        yield f"No skill of {agent.title}'s plugin {one_line(name)} is used ({size})."
        command = agent.how_to_disable_plugin.format(name=shlex.quote(name))
        yield f"  To disable all of it: {command}"
    if not pruning.is_enough(report):
        yield f"That is too little to judge by. Pruning takes {pruning.ENOUGH}."
    yield "To choose skills to disable: sks usage --prune"


def _say(text: str) -> None:
    for line in textwrap.wrap(text, _width(), break_on_hyphens=False):
        out.say(line)
