"""Prints `sks status` for people, within 80 columns."""

import os
import textwrap
import time
from collections.abc import Iterator

from sks.base.app_paths import abbreviate_home, relative_to_cwd
from sks.base.text import join_truncated, pluralize, to_single_line
from sks.cli import streams
from sks.skills.problem import Problem
from sks.skills.skill import Skill
from sks.status.agent_status import AgentStatus
from sks.status.report import Status
from sks.status.skill_report import SkillStatus, SkillUse

_WIDTH = 80
_LABEL_WIDTH = 12
_MAX_ROWS = 4
_AGENT_STATES = {
    "listed": "Listed",
    "menu": "In the menu:",
    "search": "Only by search:",
    "withheld": "Withheld:",
    "unreachable": "Out of reach:",
}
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
        for label, text in _format_agent_rows(agent):
            _print_row(f"  {label}", text)
    if status.agents:
        streams.print_line("")
        streams.print_line("Tokens are estimates of what is added to every conversation.")
        if not status.scans_agents:
            streams.print_line(
                "discover_agents is off, so skills in folders not scanned are not counted."
            )


def print_skill_status(status: SkillStatus) -> None:
    for label, text in _format_skill_rows(status):
        _print_row(label, text, break_paths=False)
    if status.agents:
        streams.print_line("")
    width = max((len(one.agent.title) + 2 for one in status.agents), default=0)
    for one in status.agents:
        _print_row(
            one.agent.title, f"{_AGENT_STATES[one.state]} {one.reason}", width, break_paths=False
        )


def _format_skill_rows(status: SkillStatus) -> Iterator[tuple[str, str]]:
    skill = status.skill
    yield "Skill", f"{skill.name} (disabled)" if skill.disabled else skill.name
    yield "File", abbreviate_home(skill.path)
    if skill.tags:
        yield "Tags", ", ".join(skill.tags)
    if source := status.source:
        yield "Source", f"{source.source}#{source.ref}" if source.ref else source.source
        yield "Version", f"commit {source.commit[:10]}" if source.commit else source.hash[:17]
        yield "Edits", join_truncated(status.edits, _MAX_ROWS) or "none"
    else:
        yield "Source", f"the plugin {status.plugin}" if status.plugin else "not installed by sks"
    copies = [f"{abbreviate_home(copy.path)} ({copy.state})" for copy in status.copies]
    yield from _format_list("Copies", copies)
    for label, problems in (("Risks", status.risks), ("Findings", status.findings)):
        yield from _format_list(label, [_format_finding(problem, skill) for problem in problems])
    yield "Use", _format_use(status.use)


def _format_list(label: str, items: list[str]) -> Iterator[tuple[str, str]]:
    """Keep it to one screen. The JSON has everything."""
    rest = [f"and {len(items) - _MAX_ROWS:,} more"] if len(items) > _MAX_ROWS else []
    for number, item in enumerate([*items[:_MAX_ROWS], *rest] or ["none"]):
        yield "" if number else label, item


def _format_finding(problem: Problem, skill: Skill) -> str:
    file = os.path.relpath(problem.path, os.path.dirname(skill.path))
    return f"{file}:{problem.line} [{problem.rule}] {problem.cause}"


def _format_use(use: SkillUse) -> str:
    if use.loads is None:
        text = "not counted yet (`sks usage` counts it)"
    else:
        by_agent = [f"{pluralize(count, 'load')} in {agent}" for agent, count in use.loads.items()]
        text = f"{', '.join(by_agent) or 'no loads'} at the last `sks usage`"
    return (
        f"{text}; last used {_format_age(time.time() - use.last_used)}" if use.last_used else text
    )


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
    if agent.cost.tokens != listing.tokens:
        yield "Total", pluralize(agent.cost.tokens, "token")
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


def _format_age(seconds: float) -> str:
    for unit, length in _SECONDS_IN.items():
        if seconds >= length:
            return f"{pluralize(int(seconds // length), unit)} ago"
    return "just now"
