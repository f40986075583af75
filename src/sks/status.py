"""Reports where `sks` looks, what it found, and how each installed agent is set up."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, NamedTuple

from sks import agents, hook_health
from sks.agents import hook_command
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings, user_path
from sks.base import programs
from sks.base.text import count
from sks.check import report
from sks.hook import last_fired
from sks.library import Library
from sks.servers import server_list
from sks.setup import adopt, mcp_entry
from sks.setup.budget import ContextCost, context_cost
from sks.skills.agent_folders import Locations
from sks.skills.config import Config
from sks.skills.listing import Listing, recorded_additions
from sks.skills.problem import Problem
from sks.skills.skill import Skill

HookState = Literal["installed", "missing", "broken", "switched_off", "unapproved"]
ServerState = Literal["installed", "missing", "broken", "switched_off"]

MOST_PROBLEMS = 50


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


class Fault(NamedTuple):
    cause: str
    remedy: str
    """A command, or else what to do."""


class AgentStatus(NamedTuple):
    """How one agent is set up, what its skills cost, and what keeps `sks` from working in it."""

    agent: Agent
    server: ServerState | None
    """None if `sks` can't connect it."""
    hook: HookState | None
    """None if `sks` has no hook for it."""
    hook_fired: float | None
    """When it last ran the hook, in seconds since the epoch."""
    cost: ContextCost
    faults: list[Fault]

    @property
    def listing(self) -> Listing:
        return self.cost.listing

    def record(self) -> dict[str, object]:
        return {
            "agent": self.agent.name,
            "connected": self.server == "installed" if self.server else None,
            "hook": self.hook,
            "hook_fired": self.hook_fired,
            "skills": self.listing.skills,
            "tokens": self.listing.tokens,
            "dropped_descriptions": self.listing.dropped_descriptions,
            "names_only": self.listing.names_only,
            "heaviest": self.listing.heaviest,
            "plugins": self.listing.plugins,
            "menu_tokens": self.cost.menu_tokens,
            "server_tokens": self.cost.server_tokens,
            "faults": self.faults,
        }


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
    server_list.warn_if_damaged(library.notify)
    errors = report.errors(library)
    config, located = library.config(), library.located()
    snapshot = library.snapshot()
    return Status(
        project=library.project,
        skills=snapshot.state.skill_count,
        problems=len({*errors, *snapshot.problems()}),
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
        agents=[_agent_status(agent, config, located) for agent in agents.installed()],
    )


def _agent_status(agent: Agent, config: Config, located: Locations) -> AgentStatus:
    settings = AgentSettings(config.project)
    server, server_fault = _of_server(agent, settings) if agent.mcp else (None, None)
    hook, hook_fault = _of_hook(agent, settings) if agent.hook else (None, None)
    faults = [server_fault, hook_fault, *_of_earlier_releases(agent, settings)]
    if settings.damaged:  # no command can fix the rest until then
        faults = [Fault("Its settings can't be read.", f"Fix {path}") for path in settings.damaged]
    return AgentStatus(
        agent=agent,
        server=server,
        hook=hook,
        hook_fired=last_fired(agent.name) if agent.hook else None,
        cost=context_cost(agent, config, located, settings),
        faults=list(dict.fromkeys(filter(None, faults))),
    )


def _of_server(agent: Agent, settings: AgentSettings) -> tuple[ServerState, Fault | None]:
    server = mcp_entry.found(agent, settings)
    if server is None:
        return "missing", Fault("It lacks the MCP server.", _setup(agent))
    if _is_missing(server.command):
        remedy = f"sks connect {agent.name}" if server.is_projects else _setup(agent)
        return "broken", Fault(f"The server's program is missing: {server.command}", remedy)
    if obstacle := agent.server_obstacle(settings):
        return "switched_off", Fault(obstacle.cause, obstacle.remedy)
    return "installed", None


def _of_hook(agent: Agent, settings: AgentSettings) -> tuple[HookState, Fault | None]:
    hooks = agent.own_hooks(settings)
    if agent.hook is None or not hooks:
        return "missing", Fault("It lacks the hook.", _setup(agent))
    # Each event has its own entry for the same program, and one test run is enough.
    programs_and_files = {
        (program, hook.path)
        for hook in hooks
        if (program := hook_command.plain_program(agent.name, hook.handler))
    }
    for program, path in sorted(programs_and_files):
        is_users = path == user_path(agent.hook.user)
        if _is_missing(program):
            remedy = _setup(agent) if is_users else f"sks connect {agent.name} --hook"
            return "broken", Fault(f"The hook's program is missing: {program}", remedy)
        # A project's settings are someone else's, so no path that they name is run.
        may_run = program == "sks" or (is_users and os.path.isabs(program))
        if may_run and (cause := hook_health.find_failure(program, agent.name, settings.project)):
            remedy = f"Fix that, or reinstall or upgrade {program}"
            return "broken", Fault(f"The hook failed a test run: {cause}", remedy)
    if obstacle := agent.hook_obstacle(settings):
        return obstacle.kind, Fault(obstacle.cause, obstacle.remedy)
    if events := agent.events_without_hook(settings):
        return "installed", Fault(f"The hook does not run at {' or '.join(events)}.", _setup(agent))
    return "installed", None


def _of_earlier_releases(agent: Agent, settings: AgentSettings) -> Iterator[Fault]:
    record = recorded_additions(settings)
    ours = [one for one in record.additions if one.agent == agent.name] if record else []
    if hiding := [one for one in ours if one.purpose == "adopt" and one.hides_skill]:
        cause = f"An earlier sks took {count(len(hiding), 'skill')} out of its listing."
        yield Fault(cause, _setup(agent))
    if note := adopt.note_on_moves(agent):
        yield Fault(note, f"sks adopt --undo --agent {agent.name}")


def _is_missing(program: str) -> bool:
    """Tell whether nothing starts by that name. One with a variable in it can't be judged."""
    return "$" not in program and not program.startswith("~") and not programs.find(program)


def _setup(agent: Agent) -> str:
    return f"sks setup {agent.name}"


# Sums up the agents and the library's problems, with the skill that each line is about.


class SkillProblem(NamedTuple):
    problem: Problem
    skill: Skill | None
    """None if the file is no skill, or too broken to be read as one."""


class Overview(NamedTuple):
    skill_count: int
    agents: list[AgentStatus]
    """The installed agents, with the costliest listing first."""
    problems: list[SkillProblem]
    """At most `MOST_PROBLEMS`, with errors first."""
    problem_count: int


def overview(library: Library, with_warnings: bool = False) -> Overview:
    """Return the overview. Looking for warnings runs the whole of `check`, which is slower."""
    if with_warnings:
        problems = set(report.check(library).problems)
    else:
        problems = {*report.errors(library), *library.problems()}
    ordered = sorted(problems, key=lambda one: (one.severity != "error", one))
    skills = library.skills(thorough=False)
    by_path = {skill.path: skill for skill in skills}
    located = library.located()
    installed = [_agent_status(agent, library.config(), located) for agent in agents.installed()]
    return Overview(
        skill_count=len(skills),
        agents=sorted(installed, key=lambda agent: -agent.listing.tokens),
        problems=[SkillProblem(one, _owner(one.path, by_path)) for one in ordered[:MOST_PROBLEMS]],
        problem_count=len(problems),
    )


def _owner(path: str, by_path: dict[str, Skill]) -> Skill | None:
    """Return the skill that the file is, or that bundles it."""
    candidates = [path, *(str(folder / "SKILL.md") for folder in PurePath(path).parents)]
    return next((by_path[one] for one in candidates if one in by_path), None)
