"""Puts each skill's loads beside where it comes from, and what its listing costs."""

import os
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside, relative
from sks.library import Library
from sks.library.counts import Conversation, Counts
from sks.library.uses import Use, last_part, uses_in
from sks.skills.listing import Listing
from sks.skills.skill import BRIDGE_NAMES, Root, Skill, tokens
from sks.storage.store import Store
from sks.usage.transcripts import READERS

_SUSPICIOUS_SILENCE = 20
_SECONDS_IN = {"h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}
_AGE = re.compile(r"(\d{1,6}) ?(h|hours?|d|days?|w|weeks?)?", re.ASCII)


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
    def is_unused(self) -> bool:
        """Whether it was not loaded, though it is on. One that hides from the model is off."""
        return not self.uses and not self.skill.disabled and self.skill.name not in BRIDGE_NAMES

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
    references: set[str]
    """The last part of every name or path that was ever loaded, in whatever project."""
    is_narrowed: bool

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
    def unused(self) -> list[SkillUsage]:
        return [row for row in self.rows if row.is_unused]

    def doubts(self) -> list[str]:
        """Return a warning for each agent whose loads have stopped, as after a change of format."""
        doubts = []
        for agent in self.agents:
            loads = (use.time for row in self.rows for use in row.uses if use.agent == agent.name)
            latest = max(loads, default=0)
            since = sum(
                one.agent == agent.name and one.started > latest for one in self.conversations
            )
            if since >= _SUSPICIOUS_SILENCE:
                doubts.append(
                    f"No skill at all was loaded in {agent.title}'s last {since:,} conversations. "
                    "If you know better, sks has missed a change in its transcripts."
                )
        return doubts

    def unused_tokens(self) -> dict[Agent, int]:
        """Return what the unused skills add to each conversation, by the agent that lists them."""
        totals: Counter[str] = Counter()
        for row in self.unused:
            totals.update(row.costs)
        return {reader.agent: totals[name] for name, reader in READERS.items() if totals[name]}

    def unused_plugins(self) -> list[UnusedPlugin]:
        """Return the plugins of which no skill was loaded, the costliest first."""
        plugins = []
        for agent in self.agents:
            members: dict[str, list[SkillUsage]] = defaultdict(list)
            for row in self.rows:
                if row.root.plugin and row.root.owner == agent.name:
                    members[row.root.plugin].append(row)
            for name, rows in members.items():
                cost = sum(row.costs.get(agent.name, 0) for row in rows)
                if cost and not any(row.uses for row in rows):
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
    unread = [
        Unread(path, bookmark.agent, bookmark.modified)
        for path, bookmark in counts.transcripts.items()
        if not bookmark.understood and is_wanted(bookmark.modified, bookmark.agent)
    ]
    return Report(
        sorted(rows.values(), key=lambda row: (-row.loads, -row.tokens, row.skill.order)),
        [one for one in conversations if is_wanted(one.started, one.agent)],
        sorted(unread, key=lambda one: one.modified),
        {last_part(group.reference) for group in counts.loads},
        is_narrowed=bool(since or agent),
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


def moment_of(text: str) -> int:
    """Return the time that is written as an age, such as `30d`, or as a local date."""
    if age := _AGE.fullmatch(text.strip().lower()):
        return int(time.time()) - int(age[1]) * _SECONDS_IN[(age[2] or "d")[0]]
    try:
        return int(datetime.fromisoformat(text.strip()).timestamp())
    except (ValueError, OverflowError, OSError):
        message = f"{text!r} is no time. Write an age, as 12h, 30d or 2w, or a date, as 2026-12-01."
        raise UsageError(message) from None


def day_of(moment: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
