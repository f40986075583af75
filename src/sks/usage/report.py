"""Builds the usage report: each skill's loads, origin and listing cost."""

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
from sks.agents.listing import Listing
from sks.agents.settings import AgentSettings
from sks.base import app_paths
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import is_inside, relative_posix_path
from sks.install.state.store import Store
from sks.library import Library
from sks.skills.skill import BRIDGE_NAMES, ScanRoot, Skill, estimate_tokens
from sks.usage.attribution import SkillLoad, group_loads_by_skill
from sks.usage.counts import ConversationInfo, UsageFile
from sks.usage.transcripts import READERS

_SUSPICIOUS_RUN_WITHOUT_LOADS = 20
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
    """Its plugin, its install source, or else its folder."""
    root: ScanRoot
    uses: list[SkillLoad]
    """Oldest first."""
    last_ever: int | None
    """The time of its latest load, in any period and any agent."""
    costs: dict[str, int] = field(default_factory=dict)
    """The tokens of its listing entry, for each agent that lists it."""
    verdict: Verdict | None = None
    blocked_by: set[str] = field(default_factory=set)
    """The agents that prevent an `unused` verdict. `report_with_verdicts` sets both fields."""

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
        return format_date(latest) if latest else ""

    @property
    def tokens(self) -> int:
        """Its cost per conversation, in the agent where that is highest."""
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


class UnreadTranscript(NamedTuple):
    """A transcript that could not be parsed, so any skill may have been used in it."""

    path: str
    agent: str
    modified: int


@dataclass
class UsageReport:
    rows: list[SkillUsage]
    """One per skill, sorted by loads and then by cost."""
    conversations: list[ConversationInfo]
    """Oldest first."""
    unread: list[UnreadTranscript]
    """Oldest first."""
    agents_without_loads: dict[str, int]
    """Agents with many recent conversations but no loads, mapped to that number.

    Their transcript format may have changed.
    """

    @property
    def period(self) -> Period | None:
        """From the first conversation or load to the last."""
        times = [item.started for item in self.conversations]
        times += [row.uses[end].time for row in self.rows if row.uses for end in (0, -1)]
        return Period(min(times), max(times)) if times else None

    @property
    def agents(self) -> list[Agent]:
        """The agents with any conversations or loads."""
        known = {use.agent for row in self.rows for use in row.uses}
        known.update(item.agent for item in self.conversations)
        return [reader.agent for name, reader in READERS.items() if name in known]

    @property
    def without_load(self) -> list[SkillUsage]:
        """The enabled skills that were not loaded, whatever their verdict."""
        idle = [row for row in self.rows if not row.uses and not row.skill.disabled]
        return [row for row in idle if row.skill.name not in BRIDGE_NAMES]

    @property
    def unused(self) -> list[SkillUsage]:
        return [row for row in self.rows if row.verdict == "unused"]

    def list_prunable(self) -> list[SkillUsage]:
        """Return the skills that a person may choose to disable, the unused ones first."""
        rows = [row for row in self.without_load if row.verdict != "exempt"]
        return sorted(rows, key=lambda row: row.verdict != "unused")

    def start_times(self) -> dict[Agent, list[int]]:
        """Return when each agent's conversations started.

        Agents keep them for different periods.
        """
        starts = defaultdict(list)
        for item in self.conversations:
            starts[item.agent].append(item.started)
        return {reader.agent: starts[name] for name, reader in READERS.items() if starts[name]}

    def count_unused_tokens(self) -> dict[Agent, int]:
        """Return the cost of the unused skills per conversation, for each agent."""
        totals: Counter[str] = Counter()
        for row in self.unused:
            totals.update(row.costs)
        return {reader.agent: totals[name] for name, reader in READERS.items() if totals[name]}

    def find_unused_plugins(self) -> list[UnusedPlugin]:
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


def build_report(
    library: Library, counts: UsageFile | None, since: int = 0, agent: Agent | None = None
) -> UsageReport:
    """Report on the library's skills since a time, for one agent or all."""

    def is_wanted(timestamp: int, agent_name: str) -> bool:
        return timestamp >= since and (agent is None or agent_name == agent.name)

    counts = counts or UsageFile()
    config, locator = library.config(), library.make_skill_locator()
    uses = group_loads_by_skill(counts, config, locator)
    roots = {root.path: root for root in config.roots}
    origins = {root.path: _describe_origin(root, library.project) for root in config.roots}
    sources = _map_skills_to_install_sources(library.project)
    rows = {}
    for skill in locator.skills:
        origin = sources.get(skill.path) or origins[skill.root]
        every = uses.get(skill.path, [])
        own = [use for use in every if is_wanted(use.time, use.agent)]
        last_ever = every[-1].time if every else None
        rows[skill.path] = SkillUsage(skill, origin, roots[skill.root], own, last_ever)
    for listing_agent in [agent] if agent else agents.list_installed():
        listing = Listing(
            listing_agent,
            locator.find_skills_loaded_by(listing_agent, config),
            AgentSettings(config.project),
        )
        for entry in listing.entries:
            rows[entry.agent_skill.skill.path].costs[listing_agent.name] = estimate_tokens(
                entry.text
            )

    conversations = sorted(counts.conversations.values(), key=lambda item: item.started)
    conversations = [item for item in conversations if is_wanted(item.started, item.agent)]
    unread = [
        UnreadTranscript(path, bookmark.agent, bookmark.modified)
        for path, bookmark in counts.transcripts.items()
        if not bookmark.understood and is_wanted(bookmark.modified, bookmark.agent)
    ]
    return UsageReport(
        sorted(rows.values(), key=lambda row: (-row.loads, -row.tokens, row.skill.sort_key)),
        conversations,
        sorted(unread, key=lambda item: item.modified),
        _find_agents_without_loads(counts, conversations),
    )


def _map_skills_to_install_sources(project: str) -> dict[str, str]:
    """Map each installed skill's path to its source, skipping a damaged lock file."""
    sources = {}
    for store in (Store(), Store(project)):
        with suppress(SksError):
            for name, entry in store.load_lock().skills.items():
                short = entry.source.removeprefix("https://").removeprefix("github.com/")
                path = os.path.join(store.installed_folder(name, entry), entry.main_file_name)
                sources[path] = app_paths.abbreviate_home(short.removesuffix(".git"))
    return sources


def _describe_origin(root: ScanRoot, project: str) -> str:
    if root.plugin:
        return f"plugin {root.plugin}"
    if root.scope == "project" and is_inside(root.path, project):
        return f"./{relative_posix_path(root.path, project)}".removesuffix("/.")
    return app_paths.abbreviate_home(root.path)


def get_readable_agent(name: str) -> Agent:
    """Look up an agent, or raise if sks can't read its transcripts."""
    agent = agents.get_by_name(name)
    if agent.name not in READERS:
        message = Message(
            "sks can't read {title}'s transcripts. It reads {readers}.",
            title=agent.title,
            readers=", ".join(READERS),
        )
        raise UsageError(message, "unknown_agent")
    return agent


def _find_agents_without_loads(
    counts: UsageFile, conversations: list[ConversationInfo]
) -> dict[str, int]:
    last_load: dict[str, int] = defaultdict(int)
    for group in counts.loads:
        last_load[group.agent] = max([last_load[group.agent], *group.times.values()])
    since_then = Counter(
        item.agent for item in conversations if item.started > last_load[item.agent]
    )
    return {
        name: number
        for name, number in since_then.items()
        if number >= _SUSPICIOUS_RUN_WITHOUT_LOADS
    }


def parse_time(text: str) -> int:
    """Parse an age such as `30d`, or a local date, to a Unix time."""
    if age := _AGE.fullmatch(text.strip().lower()):
        return int(time.time()) - int(age[1]) * _SECONDS_IN[(age[2] or "d")[0]]
    try:
        return int(datetime.fromisoformat(text.strip()).timestamp())
    except (ValueError, OverflowError, OSError):
        message = Message(
            "{text!r} is not an age or a date. Use 12h, 30d, 2w or 2026-12-01.", text=text
        )
        raise UsageError(message) from None


def format_date(timestamp: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(timestamp))
