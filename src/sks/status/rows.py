"""The labelled rows that describe an agent or a skill, for `sks status` and the web pages alike."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from sks.base.app_paths import abbreviate_home
from sks.base.message import Message, join
from sks.base.platforms import is_symlink
from sks.base.text import join_truncated, pluralize
from sks.skills.problem import Problem
from sks.skills.skill import Skill
from sks.status.agent_status import AgentStatus
from sks.status.skill_report import SkillStatus, SkillUse

_MAX_EDITS_SHOWN = 4
_MINUTE, _HOUR, _DAY = 60, 60 * 60, 24 * 60 * 60
_AGENT_STATES = {
    "listed": Message("Listed"),
    "menu": Message("In the menu:"),
    "search": Message("Only by search:"),
    "withheld": Message("Withheld:"),
    "unreachable": Message("Out of reach:"),
}
_COPY_STATES = {
    "symlink": Message("symlink"),
    "identical": Message("identical"),
    "differs": Message("differs"),
}
_NONE = Message("none")


class Row(NamedTuple):
    label: str
    values: list[str]
    is_command: bool = False


def describe_agent(agent: AgentStatus) -> Iterator[Row]:
    """Describe its costs, then its hook, and then each problem with its fix."""
    listing, cost = agent.listing, agent.cost
    summary = [_format_size(listing.skills, listing.tokens)]
    if listing.names_only and listing.skills:
        summary.append(Message("names only"))
    elif listing.dropped_descriptions:
        summary.append(
            Message("{count:,} without a description", count=listing.dropped_descriptions)
        )
    yield Row(Message("Listing"), [join(summary, ", ")])
    for name, skills, tokens in listing.plugins:
        yield Row(Message("Plugin"), [join([name, _format_size(skills, tokens)], ": ")])
    if cost.menu_tokens:
        yield Row(Message("Menu"), [pluralize(cost.menu_tokens, "token")])
    if agent.server == "installed":
        size = pluralize(cost.server_tokens, "token")
        yield Row(Message("Server"), [Message("connected, {tokens}", tokens=size)])
    if cost.tokens != listing.tokens:
        yield Row(Message("Total"), [pluralize(cost.tokens, "token")])
    if agent.hook == "installed":
        state = Message("installed, has not run yet")
        if agent.hook_fired:
            state = Message("last ran {ago}", ago=format_age(time.time() - agent.hook_fired))
        yield Row(Message("Hook"), [state])
    for remedy in dict.fromkeys(fault.remedy for fault in agent.faults):
        faults = [fault for fault in agent.faults if fault.remedy == remedy]
        yield from (Row(Message("Problem"), [fault.cause]) for fault in faults)
        yield Row(Message("To fix"), [remedy], faults[0].is_command)


def _format_size(skills: int, tokens: int) -> Message:
    return join([pluralize(skills, "skill"), pluralize(tokens, "token")], ", ")


def describe_origin(status: SkillStatus) -> Iterator[Row]:
    """Describe where a skill came from, and its other copies."""
    if source := status.source:
        where = f"{source.source}#{source.ref}" if source.ref else source.source
        commit = source.commit and Message("commit {hash}", hash=source.commit[:10])
        yield Row(Message("Source"), [where])
        yield Row(Message("Version"), [commit or source.hash[:17]])
        yield Row(Message("Edits"), [join_truncated(status.edits, _MAX_EDITS_SHOWN) or _NONE])
    elif status.plugin:
        yield Row(Message("Source"), [Message("the plugin {name}", name=status.plugin)])
    else:
        yield Row(Message("Source"), [Message("not installed by sks")])
    skill = status.skill
    if is_symlink(skill.path) or is_symlink(os.path.dirname(skill.path)):
        yield Row(Message("Symlink to"), [abbreviate_home(os.path.realpath(skill.path))])
    copies: list[str] = [
        Message("{path} ({state})", path=abbreviate_home(path), state=_COPY_STATES[state])
        for path, state in status.copies
    ]
    yield Row(Message("Copies"), copies or [_NONE])


def describe_findings(status: SkillStatus) -> Iterator[Row]:
    for label, found in ((Message("Risks"), status.risks), (Message("Findings"), status.findings)):
        yield Row(label, [_format_finding(problem, status.skill) for problem in found] or [_NONE])


def _format_finding(problem: Problem, skill: Skill) -> str:
    file = os.path.relpath(problem.path, os.path.dirname(skill.path))
    return f"{file}:{problem.line} [{problem.rule}] {problem.cause}"


def describe_use(use: SkillUse) -> Row:
    if use.loads is None:
        parts = [Message("not counted yet (`sks usage` counts it)")]
    else:
        by_agent = [
            Message("{loads} in {agent}", loads=pluralize(count, "load"), agent=agent)
            for agent, count in use.loads.items()
        ]
        loads = join(by_agent, ", ") or Message("no loads")
        parts = [Message("{loads} at the last `sks usage`", loads=loads)]
    if use.last_used:
        parts.append(Message("last used {ago}", ago=format_age(time.time() - use.last_used)))
    return Row(Message("Use"), [join(parts, "; ")])


def describe_in_agents(status: SkillStatus) -> list[Row]:
    return [
        Row(one.agent.title, [join([_AGENT_STATES[one.state], one.reason])])
        for one in status.agents
    ]


def format_age(seconds: float) -> Message:
    if seconds < _MINUTE:
        return Message("just now")
    if seconds < _HOUR:
        age = pluralize(int(seconds // _MINUTE), "minute")
    elif seconds < _DAY:
        age = pluralize(int(seconds // _HOUR), "hour")
    else:
        age = pluralize(int(seconds // _DAY), "day")
    return Message("{age} ago", age=age)
