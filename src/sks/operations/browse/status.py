"""Reports where `sks` looks, what it found, and how each installed agent is set up."""

import time
from typing import Literal, NamedTuple

from sks.library import Library
from sks.operations.check import report
from sks.operations.connect import hook_entry, mcp_entry
from sks.operations.hook.memory import last_fired
from sks.skills import agents
from sks.skills.agents import Agent
from sks.skills.listing import Listing
from sks.skills.locations import Locations

HookState = Literal["installed", "switched_off", "missing"]


class RootStatus(NamedTuple):
    path: str
    scope: str
    owner: str
    skills: int

    def record(self) -> dict[str, object]:
        return self._asdict() | {"exists": True}  # scripts for 2.0.0 filter by this key


class IndexStatus(NamedTuple):
    path: str | None
    """The index's folder, or None if it lives in memory."""
    age_seconds: int
    bytes: int


class AgentStatus(NamedTuple):
    agent: str
    connected: bool | None
    """Whether it has `sks` as an MCP server, or None if `sks` can't connect it."""
    hook: HookState | None
    """None if `sks` has no hook for it."""
    hook_fired: float | None
    """When it last ran the hook, in seconds since the epoch."""
    listing: Listing

    def record(self) -> dict[str, object]:
        return {
            "agent": self.agent,
            "connected": self.connected,
            "hook": self.hook,
            "hook_fired": self.hook_fired,
            "skills": self.listing.skills,
            "tokens": self.listing.tokens,
            "dropped_descriptions": self.listing.dropped_descriptions,
            "names_only": self.listing.names_only,
            "heaviest": [cost._asdict() for cost in self.listing.heaviest],
        }


class Status(NamedTuple):
    project: str
    skills: int
    problems: int
    """The errors, and whatever else `sync` reports."""
    errors: int
    """The errors that `check` finds."""
    roots: list[RootStatus]
    search_index: IndexStatus
    agents: list[AgentStatus]

    def record(self) -> dict[str, object]:
        return {
            "project": self.project,
            "skills": self.skills,
            "problems": self.problems,
            "errors": self.errors,
            "roots": [root.record() for root in self.roots],
            "index": self.search_index._asdict(),
            "agents": [agent.record() for agent in self.agents],
        }


def status(library: Library) -> Status:
    """Return the state of the library, its index and the installed agents."""
    errors = report.errors(library)
    located = library.located()
    snapshot = library.snapshot()
    return Status(
        project=library.project,
        skills=snapshot.state.skill_count,
        problems=len({*errors, *library.problems()}),
        errors=len(errors),
        roots=[
            RootStatus(root.path, root.scope, root.owner, len(located.below(root.path)))
            for root in library.config().roots
        ],
        search_index=IndexStatus(
            path=snapshot.folder,
            age_seconds=int(time.time() - snapshot.state.checked_at),
            bytes=snapshot.state.size_in_bytes,
        ),
        agents=[agent_status(agent, library, located) for agent in agents.installed()],
    )


def agent_status(agent: Agent, library: Library, located: Locations) -> AgentStatus:
    project = library.config().project
    return AgentStatus(
        agent=agent.name,
        connected=mcp_entry.is_present(agent, project) if agent.mcp else None,
        hook=_hook_state(agent, project) if agent.hook else None,
        hook_fired=last_fired(agent.name) if agent.hook else None,
        listing=library.listing(agent, located),
    )


def _hook_state(agent: Agent, project: str | None) -> HookState:
    if not hook_entry.is_present(agent, project):
        return "missing"
    return "switched_off" if hook_entry.is_switched_off(agent, project) else "installed"
