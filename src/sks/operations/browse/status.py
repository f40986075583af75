"""Reports where `sks` looks, what it found, and how each installed agent is set up."""

import time
from typing import NamedTuple

from sks import agents
from sks.library import Library
from sks.operations.browse.agent_status import AgentStatus, agent_status
from sks.operations.check import report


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
    config, located = library.config(), library.located()
    snapshot = library.snapshot()
    return Status(
        project=library.project,
        skills=snapshot.state.skill_count,
        problems=len({*errors, *library.problems()}),
        errors=len(errors),
        roots=[
            RootStatus(root.path, root.scope, root.owner, len(located.below(root.path)))
            for root in config.roots
        ],
        search_index=IndexStatus(
            path=snapshot.folder,
            age_seconds=int(time.time() - snapshot.state.checked_at),
            bytes=snapshot.state.size_in_bytes,
        ),
        agents=[agent_status(agent, config, located) for agent in agents.installed()],
    )
