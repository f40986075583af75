"""Prints `sks usage` for people, within 80 columns."""

import math
import textwrap
from collections import Counter

from rich import box
from rich.table import Table

from sks.cli import streams
from sks.cli.tables import make_console, plain_text
from sks.usage.report import Period, SkillUsage, UsageReport
from sks.usage.summary import summarize

_WIDTH = 80
_MAX_UNUSED_SHOWN = 10
_TREND_CELLS = 6
_LEVELS = "·▁▂▃▄▅▆▇█"


def print_usage(report: UsageReport, chosen: list[SkillUsage] | None) -> None:
    """Print the `chosen` skills, or else the used ones and the costliest without loads."""
    period = report.period
    if period is None:
        _print_wrapped("Found no conversations from Claude Code, Codex or Gemini CLI.")
        return
    rows, more = chosen, 0
    if rows is None:
        used = [row for row in report.rows if row.uses]
        rows = used + report.without_load[:_MAX_UNUSED_SHOWN]
        more = len(report.without_load) - _MAX_UNUSED_SHOWN
    if rows:
        make_console().print(_build_table(report, rows, period), width=_get_output_width())
        if more > 0:
            streams.print_line(f"… and {more:,} more with no loads. To list them, pass --unused.")
        streams.print_line("")
    for line in summarize(report):
        _print_wrapped(line)
    if report.without_load:
        _print_wrapped("To choose skills to disable: sks usage --prune")


def _get_output_width() -> int:
    return min(make_console().width, _WIDTH)


def _build_table(report: UsageReport, rows: list[SkillUsage], period: Period) -> Table:
    """A narrow terminal gets fewer columns, to leave room for the names."""
    columns: dict[str, list[str]] = {}
    if any(row.uses for row in rows):
        columns["Loads"] = [f"{row.loads:,}" for row in rows]
        for agent in report.agents if _get_output_width() == _WIDTH else []:
            title, *_ = agent.title.split()
            columns[title] = [_format_nonzero(row.loads_by_agent[agent.name]) for row in rows]
        columns["By you"] = [_format_nonzero(row.named_by_user) for row in rows]
        columns["Trend"] = [_draw_sparkline(row, *period) for row in rows]
    columns["Last used"] = [row.last_day or "-" for row in rows]
    columns["Tokens"] = [f"{row.tokens:,}" for row in rows]
    if "Loads" not in columns:
        columns["Verdict"] = [row.verdict_label for row in rows]

    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False, show_edge=False)
    table.add_column("Skill", style="cyan", overflow="fold")
    for title in columns:
        style = "green" if title == "Trend" else ""
        table.add_column(title, justify="right", style=style, no_wrap=True)
    name_counts = Counter(row.skill.name for row in report.rows)
    for row, *cells in zip(rows, *columns.values(), strict=True):
        name = plain_text(row.skill.name)
        if name_counts[row.skill.name] > 1 or "Loads" not in columns:
            name = name + " " + plain_text(f"({row.origin})", "dim")
        table.add_row(name, *cells)
    return table


def _format_nonzero(number: int) -> str:
    return f"{number:,}" if number else ""


def _draw_sparkline(row: SkillUsage, start: int, end: int) -> str:
    """Return a sparkline of the skill's loads over the period."""
    parts = Counter((use.time - start) * _TREND_CELLS // (end - start + 1) for use in row.uses)
    most = max(parts.values(), default=1)
    levels = (math.ceil(parts[cell] / most * (len(_LEVELS) - 1)) for cell in range(_TREND_CELLS))
    return "".join(_LEVELS[level] for level in levels)


def _print_wrapped(text: str) -> None:
    for line in textwrap.wrap(text, _get_output_width(), break_on_hyphens=False):
        streams.print_line(line)
