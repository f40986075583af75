"""Prints `sks status` for people, within 80 columns."""

import os
import textwrap
from collections.abc import Iterable

from sks.base.app_paths import abbreviate_home, relative_to_cwd
from sks.base.text import pluralize, to_single_line
from sks.cli import streams
from sks.status import rows
from sks.status.agent_status import AgentStatus
from sks.status.report import Status
from sks.status.rows import Row
from sks.status.skill_report import SkillStatus

_WIDTH = 80
_LABEL_WIDTH = 12
_MAX_ROWS = 4


def print_status(status: Status) -> None:
    index = status.index
    location = abbreviate_home(index.path) if index.path else "memory"
    megabytes = index.bytes / (1 << 20)
    _print_row("Project", abbreviate_home(status.project))
    _print_row("Library", f"{pluralize(status.skills, 'skill')}, {_format_error_count(status)}")
    _print_row(
        "Index", f"{megabytes:.1f} MB, checked {rows.format_age(index.age_seconds)}, in {location}"
    )
    if chosen := status.project_set:
        tags = f", outside the tags {', '.join(chosen.tags)}" if chosen.tags else ""
        _print_row("Set", f"{pluralize(chosen.disabled, 'skill')} turned off in this project{tags}")
    for task in status.to_do:
        _print_row("To do", task.cause)
        _print_row("Run", task.remedy)
    if status.roots:
        streams.print_line("")
        streams.print_line("Skills in each folder")
    for root in status.roots:
        _print_row(
            f"{root.skills:>10,}",
            f"{abbreviate_home(relative_to_cwd(root.path))}{os.sep} ({root.scope}, {root.owner})",
        )
    for agent in status.agents:
        streams.print_line("")
        streams.print_line(agent.agent.title)
        _print_agent(agent)
    if status.agents:
        streams.print_line("")
        streams.print_line("Tokens are estimates of what is added to every conversation.")
        if not status.scans_agents:
            streams.print_line(
                "discover_agents is off, so skills in folders not scanned are not counted."
            )


def _print_agent(agent: AgentStatus) -> None:
    summary, *others = rows.describe_agent(agent)
    listing = agent.listing
    if listing.heaviest and not listing.names_only:
        largest = ", ".join(f"{skill.name} ({tokens})" for skill, tokens in listing.heaviest)
        others.insert(0, Row("Largest", [largest]))
    for row in (summary, *others):
        _print_row(f"  {row.label}", row.values[0])


def print_skill_status(status: SkillStatus) -> None:
    skill = status.skill
    _print_rows(
        [
            Row("Skill", [f"{skill.name} (disabled)" if skill.disabled else skill.name]),
            Row("File", [abbreviate_home(skill.path)]),
            Row("Tags", [", ".join(skill.tags)] if skill.tags else []),
            *rows.describe_origin(status),
            *rows.describe_findings(status),
            rows.describe_use(status.use),
        ]
    )
    if in_agents := rows.describe_in_agents(status):
        streams.print_line("")
        _print_rows(in_agents, label_width=max(len(row.label) + 2 for row in in_agents))


def _print_rows(to_print: Iterable[Row], label_width: int = 0) -> None:
    """Keep it to one screen. The JSON has everything."""
    for label, values, _ in to_print:
        rest = [f"and {len(values) - _MAX_ROWS:,} more"] if len(values) > _MAX_ROWS else []
        for number, value in enumerate([*values[:_MAX_ROWS], *rest]):
            _print_row("" if number else label, value, label_width, break_paths=False)


def _print_row(label: str, text: str, label_width: int = 0, break_paths: bool = True) -> None:
    indent = " " * max(label_width, _LABEL_WIDTH)
    lines = textwrap.wrap(
        to_single_line(text),
        _WIDTH,
        initial_indent=label.ljust(len(indent)),
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=break_paths,
    )
    for line in lines:
        streams.print_line(line)


def _format_error_count(status: Status) -> str:
    if status.errors:
        return f"{pluralize(status.errors, 'error')} (`sks check --all` lists errors and warnings)"
    return "no errors (`sks check` also looks for warnings)"
