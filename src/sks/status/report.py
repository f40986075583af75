"""`sks status`: where sks looks, what it found, and how each installed agent is set up."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from sks import agents
from sks.check import report
from sks.library import Library
from sks.setup.mcp_entry import UserServers
from sks.status.agent_status import AgentStatus, get_agent_status


class RootStatus(NamedTuple):
    path: str
    scope: str
    owner: str
    skills: int
    exists: bool = True


class IndexStatus(NamedTuple):
    path: str | None
    """None if the index is in memory."""
    age_seconds: int
    bytes: int


@dataclass
class Status:
    project: str
    skills: int
    problems: int
    """The number of errors, plus other problems that `sync` reports."""
    errors: int
    """The number of errors that `check` finds."""
    roots: list[RootStatus]
    index: IndexStatus
    agents: list[AgentStatus]


def get_status(library: Library, servers: UserServers) -> Status:
    errors = report.find_errors(library)
    config, locator = library.config(), library.make_skill_locator()
    snapshot = library.get_snapshot()
    return Status(
        project=library.project,
        skills=snapshot.state.skill_count,
        problems=len({*errors, *snapshot.problems()}),
        errors=len(errors),
        roots=[
            RootStatus(root.path, root.scope, root.owner, len(locator.find_skills_below(root.path)))
            for root in config.roots
        ],
        index=IndexStatus(
            path=snapshot.folder,
            age_seconds=int(time.time() - snapshot.state.checked_at),
            bytes=snapshot.state.size_in_bytes,
        ),
        agents=[
            get_agent_status(agent, config, locator, servers) for agent in agents.list_installed()
        ],
    )
