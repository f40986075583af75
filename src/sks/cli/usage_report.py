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
        console().print(_table(report, used + unused, period), width=min(console().width, _WIDTH))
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


def _table(report: Report, rows: list[SkillUsage], period: Period) -> Table:
    agents = report.agents
    namesakes = Counter(row.skill.name for row in report.rows)
    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False, show_edge=False)
    table.add_column("Skill", style="cyan", overflow="fold")
    for title in ("Loads", *(agent.title.split()[0] for agent in agents), "By you"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("Trend", style="green", no_wrap=True)
    table.add_column("Last used", no_wrap=True)
    table.add_column("Tokens", justify="right", no_wrap=True)
    for row in rows:
        name = plain(row.skill.name)
        if namesakes[row.skill.name] > 1:
            name = name + " " + plain(f"({row.origin})", "dim")
        by_agent = row.loads_by_agent
        numbers = (*(by_agent[agent.name] for agent in agents), row.named_by_user)
        table.add_row(
            name,
            f"{row.loads:,}",
            *(f"{number:,}" if number else "" for number in numbers),
            _trend(row, *period),
            row.last_day or "-",
            f"{row.tokens:,}",
        )
    return table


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
    yield f"Never used {when}: {share}."
    if costs := report.unused_tokens():
        each = ", ".join(f"{total:,} in {agent.title}" for agent, total in costs.items())
        yield f"Tokens that they add to each conversation: {each}."
    for name, agent, skills, tokens in report.unused_plugins():
        size = f"{count(skills, 'skill')}, {count(tokens, 'token')}"
        yield f"No skill of {agent.title}'s plugin {one_line(name)} is used ({size})."
        yield f"  To disable it: {agent.how_to_disable_plugin.format(name=shlex.quote(name))}"
    yield "To choose skills to disable: sks usage --prune"


def _say(text: str) -> None:
    for line in textwrap.wrap(text, _WIDTH, break_on_hyphens=False):
        out.say(line)
