"""Puts each skill's loads beside where it comes from, and what its listing costs."""

import os
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from sks import agents
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside, relative
from sks.library import Library
from sks.library.counts import Conversation, Counts
from sks.library.uses import Use, uses_in
from sks.skills.listing import Listing
from sks.skills.skill import BRIDGE_NAMES, Root, Skill, tokens
from sks.storage.store import Store
from sks.usage.transcripts import READERS

_SUSPICIOUS_SILENCE = 20
DAY_SECONDS = 24 * 3600
_SECONDS_IN = {"h": 3600, "d": DAY_SECONDS, "w": 7 * DAY_SECONDS}
_AGE = re.compile(r"(\d{1,6}) ?(h|hours?|d|days?|w|weeks?)?", re.ASCII)

Verdict = Literal[
    "used",
    "disabled",
    "exempt",
    "possibly_used",
    "unseen_client",
    "doubtful_transcripts",
    "too_little_evidence",
    "tracked_by_git",
    "unused",
]


@dataclass
class SkillUsage:
    skill: Skill
    origin: str
    """Its plugin, the source that it was installed from, or else the folder that holds it."""
    root: Root
    uses: list[Use]
    """The latest stands last."""
    last_ever: int | None
    """The time of its latest load, be that outside the period or in another agent."""
    costs: dict[str, int] = field(default_factory=dict)
    """The tokens of its entry in the listing of each agent that has one."""
    verdict: Verdict | None = None
    blocked_by: set[str] = field(default_factory=set)
    """The agents because of which the verdict is not `unused`. `judged_report` sets these two."""

    @property
    def loads(self) -> int:
        return len(self.uses)

    @property
    def loads_by_agent(self) -> Counter[str]:
        return Counter(use.agent for use in self.uses)

    @property
    def named_by_user(self) -> int:
        return sum(use.chosen_by == "user" for use in self.uses)

    @property
    def last_day(self) -> str:
        latest = self.uses[-1].time if self.uses else self.last_ever
        return day_of(latest) if latest else ""

    @property
    def tokens(self) -> int:
        """What it adds to a conversation, in the agent where that is most."""
        return max(self.costs.values(), default=0)

    @property
    def verdict_label(self) -> str:
        return str(self.verdict).replace("_", " ")

    def record(self) -> dict[str, object]:
        loads = self.loads_by_agent
        latest = datetime.fromtimestamp(self.uses[-1].time, UTC) if self.uses else None
        return {
            "name": self.skill.name,
            "path": self.skill.record()["path"],
            "loads": self.loads,
            "last_used": f"{latest:%Y-%m-%dT%H:%M:%SZ}" if latest else None,
            "by_model": self.loads - self.named_by_user,
            "by_user": self.named_by_user,
            "tokens": self.tokens,
            "agents": {
                agent: {"loads": loads[agent], "tokens": self.costs.get(agent, 0)}
                for agent in sorted({*loads, *self.costs})
            },
            "origin": self.origin,
            "disabled": self.skill.disabled,
            "verdict": self.verdict,
        }


class Period(NamedTuple):
    start: int
    end: int


class UnusedPlugin(NamedTuple):
    name: str
    agent: Agent
    skills: int
    tokens: int


class Unread(NamedTuple):
    """A transcript that was not understood, so that any skill may have been used in it."""

    path: str
    agent: str
    modified: int


@dataclass
class Report:
    rows: list[SkillUsage]
    """One for every skill: the most used first, and then the costliest."""
    conversations: list[Conversation]
    """The earliest first."""
    unread: list[Unread]
    """The earliest first."""
    silent_agents: dict[str, int]
    """The agents whose latest conversations have no load at all, each with the number of those.

    Their transcripts may have a new format.
    """

    @property
    def period(self) -> Period | None:
        """From the first conversation or load to the last, if there is any."""
        times = [one.started for one in self.conversations]
        times += [row.uses[end].time for row in self.rows if row.uses for end in (0, -1)]
        return Period(min(times), max(times)) if times else None

    @property
    def agents(self) -> list[Agent]:
        """Those of which anything is known."""
        known = {use.agent for row in self.rows for use in row.uses}
        known.update(one.agent for one in self.conversations)
        return [reader.agent for name, reader in READERS.items() if name in known]

    @property
    def without_load(self) -> list[SkillUsage]:
        """The enabled skills that were not loaded, whatever their verdict."""
        idle = [row for row in self.rows if not row.uses and not row.skill.disabled]
        return [row for row in idle if row.skill.name not in BRIDGE_NAMES]

    @property
    def unused(self) -> list[SkillUsage]:
        return [row for row in self.rows if row.verdict == "unused"]

    def start_times(self) -> dict[Agent, list[int]]:
        """Return when each agent's conversations started. Each keeps its own period of them."""
        starts = defaultdict(list)
        for one in self.conversations:
            starts[one.agent].append(one.started)
        return {reader.agent: starts[name] for name, reader in READERS.items() if starts[name]}

    def unused_tokens(self) -> dict[Agent, int]:
        """Return what the unused skills add to each conversation, by the agent that lists them."""
        totals: Counter[str] = Counter()
        for row in self.unused:
            totals.update(row.costs)
        return {reader.agent: totals[name] for name, reader in READERS.items() if totals[name]}

    def unused_plugins(self) -> list[UnusedPlugin]:
        """Return the plugins whose skills are all unused or disabled, the costliest first."""
        plugins = []
        for agent in self.agents:
            members: dict[str, list[SkillUsage]] = defaultdict(list)
            for row in self.rows:
                if row.root.plugin and row.root.owner == agent.name:
                    members[row.root.plugin].append(row)
            for name, rows in members.items():
                cost = sum(row.costs.get(agent.name, 0) for row in rows)
                if cost and {row.verdict for row in rows} <= {"unused", "disabled"}:
                    plugins.append(UnusedPlugin(name, agent, len(rows), cost))
        return sorted(plugins, key=lambda plugin: -plugin.tokens)


def report(
    library: Library, counts: Counts | None, since: int = 0, agent: Agent | None = None
) -> Report:
    """Return what the counts say of the library's skills, from a time on, in one agent or all."""

    def is_wanted(moment: int, agent_name: str) -> bool:
        return moment >= since and (agent is None or agent_name == agent.name)

    counts = counts or Counts()
    config, located = library.config(), library.located()
    uses = uses_in(counts, config, located)
    roots = {root.path: root for root in config.roots}
    origins = {root.path: _origin_of(root, library.project) for root in config.roots}
    sources = _sources(library.project)
    rows = {}
    for skill in located.skills:
        origin = sources.get(skill.path) or origins[skill.root]
        every = uses.get(skill.path, [])
        own = [use for use in every if is_wanted(use.time, use.agent)]
        last_ever = every[-1].time if every else None
        rows[skill.path] = SkillUsage(skill, origin, roots[skill.root], own, last_ever)
    for lister in [agent] if agent else agents.installed():
        listing = Listing(lister, located.loaded_by(lister, config), AgentSettings(config.project))
        for entry in listing.entries:
            rows[entry.loaded.skill.path].costs[lister.name] = tokens(entry.text)

    conversations = sorted(counts.conversations.values(), key=lambda one: one.started)
    conversations = [one for one in conversations if is_wanted(one.started, one.agent)]
    unread = [
        Unread(path, bookmark.agent, bookmark.modified)
        for path, bookmark in counts.transcripts.items()
        if not bookmark.understood and is_wanted(bookmark.modified, bookmark.agent)
    ]
    return Report(
        sorted(rows.values(), key=lambda row: (-row.loads, -row.tokens, row.skill.order)),
        conversations,
        sorted(unread, key=lambda one: one.modified),
        _silent_agents(counts, conversations),
    )


def _sources(project: str) -> dict[str, str]:
    """Return the source of each installed skill, by its path. A damaged lock names none."""
    sources = {}
    for store in (Store(), Store(project)):
        with suppress(SksError):
            for name, entry in store.lock().skills.items():
                short = entry.source.removeprefix("https://").removeprefix("github.com/")
                path = os.path.join(store.place_of(name, entry), entry.main)
                sources[path] = places.with_tilde(short.removesuffix(".git"))
    return sources


def _origin_of(root: Root, project: str) -> str:
    if root.plugin:
        return f"plugin {root.plugin}"
    if root.scope == "project" and is_inside(root.path, project):
        return f"./{relative(root.path, project)}".removesuffix("/.")
    return places.with_tilde(root.path)


def agent_named(name: str) -> Agent:
    """Return the agent, or raise if `sks` can't read its transcripts."""
    agent = agents.named(name)
    if agent.name not in READERS:
        message = f"sks can't read {agent.title}'s transcripts. It reads {', '.join(READERS)}."
        raise UsageError(message, "unknown_agent")
    return agent


def _silent_agents(counts: Counts, conversations: list[Conversation]) -> dict[str, int]:
    last_load: dict[str, int] = defaultdict(int)
    for group in counts.loads:
        last_load[group.agent] = max([last_load[group.agent], *group.times.values()])
    since_then = Counter(one.agent for one in conversations if one.started > last_load[one.agent])
    return {name: number for name, number in since_then.items() if number >= _SUSPICIOUS_SILENCE}


def moment_of(text: str) -> int:
    """Return the time that is written as an age, such as `30d`, or as a local date."""
    if age := _AGE.fullmatch(text.strip().lower()):
        return int(time.time()) - int(age[1]) * _SECONDS_IN[(age[2] or "d")[0]]
    try:
        return int(datetime.fromisoformat(text.strip()).timestamp())
    except (ValueError, OverflowError, OSError):
        message = f"{text!r} is not an age or a date. Use 12h, 30d, 2w or 2026-12-01."
        raise UsageError(message) from None


def day_of(moment: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
