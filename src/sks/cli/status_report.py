"""Prints `sks status` for people, within 80 columns."""

import os
import textwrap
import time
from collections.abc import Iterator

from sks.base.app_paths import abbreviate_home, relative_to_cwd
from sks.base.text import pluralize, to_single_line
from sks.cli import streams
from sks.status.agent_status import AgentStatus
from sks.status.report import Status

_WIDTH = 80
_LABEL_WIDTH = 12
_SECONDS_IN = {"day": 24 * 60 * 60, "hour": 60 * 60, "minute": 60}


def print_status(status: Status) -> None:
    index = status.index
    location = abbreviate_home(index.path) if index.path else "memory"
    megabytes = index.bytes / (1 << 20)
    _print_row("Project", abbreviate_home(status.project))
    _print_row("Library", f"{pluralize(status.skills, 'skill')}, {_format_error_count(status)}")
    _print_row(
        "Index", f"{megabytes:.1f} MB, checked {_format_age(index.age_seconds)}, in {location}"
    )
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
        for label, text in _format_agent_rows(agent):
            _print_row(f"  {label}", text)
    if status.agents:
        streams.print_line("")
        streams.print_line("Tokens are estimates of what is added to every conversation.")


def _format_agent_rows(agent: AgentStatus) -> Iterator[tuple[str, str]]:
    listing = agent.listing
    summary = f"{pluralize(listing.skills, 'skill')}, {pluralize(listing.tokens, 'token')}"
    if listing.names_only and listing.skills:
        summary += ", names only"
    elif listing.dropped_descriptions:
        summary += f", {listing.dropped_descriptions:,} without a description"
    yield "Listing", summary
    if listing.heaviest and not listing.names_only:
        yield "Largest", ", ".join(f"{skill.name} ({tokens})" for skill, tokens in listing.heaviest)
    for name, skills, tokens in listing.plugins:
        yield "Plugin", f"{name}: {pluralize(skills, 'skill')}, {pluralize(tokens, 'token')}"
    if agent.cost.menu_tokens:
        yield "Menu", pluralize(agent.cost.menu_tokens, "token")
    if agent.server == "installed":
        yield "Server", f"connected, {pluralize(agent.cost.server_tokens, 'token')}"
    if agent.hook == "installed":
        fired = agent.hook_fired
        yield (
            "Hook",
            f"last ran {_format_age(time.time() - fired)}"
            if fired
            else "installed, has not run yet",
        )
    for remedy in dict.fromkeys(problem.remedy for problem in agent.faults):
        yield from (
            ("Problem", problem.cause) for problem in agent.faults if problem.remedy == remedy
        )
        yield "To fix", remedy


def _print_row(label: str, text: str) -> None:
    indent = " " * _LABEL_WIDTH
    lines = textwrap.wrap(
        to_single_line(text),
        _WIDTH,
        initial_indent=label.ljust(_LABEL_WIDTH),
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    for line in lines:
        streams.print_line(line)


def _format_error_count(status: Status) -> str:
    if status.errors:
        return f"{pluralize(status.errors, 'error')} (`sks check` lists errors and warnings)"
    return "no errors (`sks check` also looks for warnings)"


def _format_age(seconds: float) -> str:
    for unit, length in _SECONDS_IN.items():
        if seconds >= length:
            return f"{pluralize(int(seconds // length), unit)} ago"
    return "just now"
