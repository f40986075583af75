"""Reports where `sks` looks, what it found, and how each installed agent is set up."""

import time
from dataclasses import dataclass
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
    exists: bool = True


class IndexStatus(NamedTuple):
    path: str | None
    """The index's folder, or None if it lives in memory."""
    age_seconds: int
    bytes: int


@dataclass
class Status:
    project: str
    skills: int
    problems: int
    """The errors, and whatever else `sync` reports."""
    errors: int
    """The errors that `check` finds."""
    roots: list[RootStatus]
    index: IndexStatus
    agents: list[AgentStatus]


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
        index=IndexStatus(
            path=snapshot.folder,
            age_seconds=int(time.time() - snapshot.state.checked_at),
            bytes=snapshot.state.size_in_bytes,
        ),
        agents=[agent_status(agent, config, located) for agent in agents.installed()],
    )
