"""Prints `sks usage` for people, within 80 columns."""

import math
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.table import Table

from sks import agents
from sks.base.app_paths import abbreviate_home
from sks.base.text import pluralize, to_single_line
from sks.cli import streams
from sks.cli.tables import make_console, plain_text
from sks.usage.report import DAY_SECONDS, Period, SkillUsage, UsageReport, format_date
from sks.usage.verdict import MIN_CONVERSATIONS, MIN_DAYS

_WIDTH = 80
_MAX_UNUSED_SHOWN = 10
_MAX_UNREAD_SHOWN = 5
_TREND_CELLS = 6
_LEVELS = "·▁▂▃▄▅▆▇█"
_REASONS = {
    "used": "used in another agent",
    "exempt": "a script, part of an agent, or kept by `setup --except`",
    "possibly_used": "possibly used: a tool call mentions it, or its name was loaded",
    "unseen_client": "sks can't see what is used in {agents}",
    "doubtful_transcripts": "sks may have missed loads in {agents}",
    "too_little_evidence": (
        f"too little history. That takes {MIN_CONVERSATIONS} conversations over {MIN_DAYS} days "
        "in {agents} after a skill is added or changed"
    ),
    "tracked_by_git": "git tracks it, so disabling it would affect other people",
}


def _explain_verdict(row: SkillUsage) -> str:
    """Explain the verdict on a skill that has no loads."""
    titles = " and ".join(agents.get_by_name(name).title for name in sorted(row.blocked_by))
    return _REASONS[str(row.verdict)].format(agents=titles or "any agent")


def describe_kept_skills(report: UsageReport) -> list[str]:
    """For each reason, count the skills that have no loads but are not called unused."""
    reasons = Counter(
        _explain_verdict(row) for row in report.without_load if row.verdict != "unused"
    )
    return [
        f"{pluralize(number, 'skill')} kept: {reason}." for reason, number in reasons.most_common()
    ]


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
    for line in _format_summary_lines(report):
        _print_wrapped(line)


def warn_about_transcripts(report: UsageReport) -> None:
    for name, silent in report.agents_without_loads.items():
        streams.notice(
            f"No skill was loaded in {agents.get_by_name(name).title}'s last {silent:,} "
            "conversations. If that is wrong, its transcript format has probably changed."
        )
    if not report.unread:
        return
    number = pluralize(len(report.unread), "transcript")
    streams.notice(f"sks could not parse {number}, so loads may be missing. The latest:")
    for unread in report.unread[-_MAX_UNREAD_SHOWN:]:
        streams.notice(f"  {abbreviate_home(unread.path)}")
    day_after = format_date(report.unread[-1].modified + DAY_SECONDS)
    streams.notice(f"To count only later transcripts, pass --since {day_after}.")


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


def _format_summary_lines(report: UsageReport) -> Iterator[str]:
    for agent, starts in report.start_times().items():
        number = pluralize(len(starts), "conversation")
        yield f"{agent.title}: {number} from {format_date(starts[0])} to {format_date(starts[-1])}."
    yield f"Unused in those: {len(report.unused):,} of {pluralize(len(report.rows), 'skill')}."
    if costs := report.count_unused_tokens():
        each = ", ".join(f"{total:,} in {agent.title}" for agent, total in costs.items())
        yield f"Tokens that they add to each conversation: {each}."
    for name, agent, skills, tokens in report.find_unused_plugins():
        size = f"{pluralize(skills, 'skill')}, {pluralize(tokens, 'token')}"
        yield f"No skill of {agent.title}'s plugin {to_single_line(name)} is used ({size})."
        command = agent.how_to_disable_plugin.format(name=shlex.quote(name))
        yield f"  To disable all of it: {command}"
    yield from describe_kept_skills(report)
    if report.without_load:
        yield "To choose skills to disable: sks usage --prune"


def _print_wrapped(text: str) -> None:
    for line in textwrap.wrap(text, _get_output_width(), break_on_hyphens=False):
        streams.print_line(line)
