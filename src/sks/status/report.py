"""`sks status`: where sks looks, what it found, and how each installed agent is set up."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sks import agents
from sks.author.project_set import ProjectSetStatus, get_set_status
from sks.base.errors import SksError
from sks.base.text import join_truncated
from sks.check import report
from sks.install.state import linked_skills
from sks.install.state.store import Store
from sks.library import Library
from sks.setup.mcp_entry import UserServers
from sks.status.agent_status import AgentStatus, SetupProblem, list_agent_statuses
from sks.tidy.survey import has_work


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
    scans_agents: bool
    """If False, the agents' figures may lack skills in folders that are not scanned."""
    project_set: ProjectSetStatus | None
    to_do: list[SetupProblem]
    """What the library itself needs, each with the command that does it."""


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
        agents=list_agent_statuses(library, servers),
        scans_agents=config.discover_agents,
        project_set=(project_set := get_set_status(library)),
        to_do=list(_list_library_tasks(library, project_set)),
    )


def _list_library_tasks(
    library: Library, project_set: ProjectSetStatus | None
) -> Iterator[SetupProblem]:
    if library.paths:
        return
    if project_set and project_set.due:
        cause = "An agent's settings lack part of this project's set."
        if project_set.pending:
            names = join_truncated(project_set.pending, 5)
            cause = f"Added or retagged since this project's set was chosen: {names}."
        yield SetupProblem(cause, "sks enable --only --local")
    if library.get_snapshot().state.not_installed_for_user or _lacks_locked_symlinks():
        yield SetupProblem(
            "Your lock file has skills or symlinks that are missing here.", "sks install --global"
        )
    if has_work(library):
        yield SetupProblem("Your folders have duplicate skills or broken symlinks.", "sks tidy")


def _lacks_locked_symlinks() -> bool:
    store = Store()
    with suppress(SksError):  # the commands that need the lock file report its damage
        lock = store.load_lock()
        symlinks = linked_skills.list_symlinks(lock.linked or {})
        for name, entry in lock.skills.items():
            folder = store.installed_folder(name, entry)
            paths = (
                store.symlink_path(agents.get_by_name(agent), folder) for agent in entry.agents
            )
            symlinks |= dict.fromkeys(filter(None, paths), folder)
        return any(
            os.path.isdir(target) and not os.path.exists(link) for link, target in symlinks.items()
        )
    return False
