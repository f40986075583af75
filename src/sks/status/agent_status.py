"""Checks one agent's server entry and hook, and estimates its context cost."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sks import agents
from sks.agents import hook_command
from sks.agents.agent import Agent
from sks.agents.listing import Listing
from sks.agents.overrides import load_additions
from sks.agents.settings import AgentSettings, expand_user_path
from sks.base import programs
from sks.base.message import Message
from sks.base.text import pluralize
from sks.config.settings import Config
from sks.hook import health
from sks.hook.suggestion_history import read_last_run_time
from sks.library import Library
from sks.setup import adopt, mcp_entry
from sks.setup.context_cost import ContextCost, estimate_context_cost
from sks.setup.mcp_entry import UserServers
from sks.skills.locator import SkillLocator

HookState = Literal["installed", "missing", "broken", "switched_off", "unapproved"]
ServerState = Literal["installed", "missing", "broken", "switched_off"]


class SetupProblem(NamedTuple):
    cause: str
    remedy: str
    is_command: bool = True
    """Whether the remedy is a command to run, rather than an instruction."""

    def record(self) -> dict[str, object]:
        return {"cause": self.cause, "remedy": self.remedy}


class AgentStatus(NamedTuple):
    """How one agent is set up, what its skills cost, and what is wrong."""

    agent: Agent
    server: ServerState | None
    """None if `sks` can't connect it."""
    hook: HookState | None
    """None if `sks` has no hook for it."""
    hook_fired: float | None
    """When it last ran the hook, as a Unix time."""
    cost: ContextCost
    faults: list[SetupProblem]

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
            "total_tokens": self.cost.tokens,
            "faults": self.faults,
        }


def list_agent_statuses(library: Library, servers: UserServers) -> list[AgentStatus]:
    """A project's config doesn't change what agents list from the user's folders."""
    for_agents = Library(library.start, library.paths, for_agent=True)
    config, locator = for_agents.config(), for_agents.make_skill_locator(thorough=False)
    return [_get_agent_status(agent, config, locator, servers) for agent in agents.list_installed()]


def _get_agent_status(
    agent: Agent, config: Config, locator: SkillLocator, servers: UserServers
) -> AgentStatus:
    settings = AgentSettings(config.project, start=config.start)
    server, server_fault = _check_server_status(agent, settings) if agent.mcp else (None, None)
    hook, hook_fault = _check_hook_status(agent, settings) if agent.hook else (None, None)
    faults = [server_fault, hook_fault, *_find_problems_from_old_releases(agent, settings)]
    if settings.damaged:  # no command can fix anything else until then
        faults = [
            SetupProblem(
                Message("Its settings can't be read."),
                Message("Fix {path}", path=path),
                is_command=False,
            )
            for path in settings.damaged
        ]
    return AgentStatus(
        agent=agent,
        server=server,
        hook=hook,
        hook_fired=read_last_run_time(agent.name) if agent.hook else None,
        cost=estimate_context_cost(agent, config, locator, settings, servers),
        faults=list(dict.fromkeys(filter(None, faults))),
    )


def _check_server_status(
    agent: Agent, settings: AgentSettings
) -> tuple[ServerState, SetupProblem | None]:
    server = mcp_entry.find_entry(agent, settings)
    if server is None:
        return "missing", SetupProblem(
            Message("The MCP server is not set up."), _format_setup_command(agent)
        )
    if _is_missing(server.command):
        remedy = (
            f"sks connect {agent.name}" if server.is_in_project else _format_setup_command(agent)
        )
        return "broken", SetupProblem(
            Message("The server's program is missing: {program}", program=server.command), remedy
        )
    if blocker := agent.find_mcp_server_blocker(settings):
        return "switched_off", SetupProblem(blocker.cause, blocker.remedy, is_command=False)
    return "installed", None


def _check_hook_status(
    agent: Agent, settings: AgentSettings
) -> tuple[HookState, SetupProblem | None]:
    hooks = agent.find_sks_hooks(settings)
    if agent.hook is None or not hooks:
        return "missing", SetupProblem(
            Message("The hook is not set up."), _format_setup_command(agent)
        )
    # Each event has its own entry for the same program, and one test run is enough.
    programs_and_files = {
        (program, hook.path)
        for hook in hooks
        if (program := hook_command.get_executable_if_unmodified(agent.name, hook.handler))
    }
    for program, path in sorted(programs_and_files):
        is_user_level = path == expand_user_path(agent.hook.user)
        if _is_missing(program):
            remedy = (
                _format_setup_command(agent)
                if is_user_level
                else f"sks connect {agent.name} --hook"
            )
            return "broken", SetupProblem(
                Message("The hook's program is missing: {program}", program=program), remedy
            )
        # A project's settings are untrusted, so never run a path from them.
        may_run = program == "sks" or (is_user_level and os.path.isabs(program))
        if may_run and (cause := health.run_test(program, agent.name, settings.project)):
            cause = Message("The hook failed a test run: {cause}", cause=cause)
            remedy = Message("Fix that, or reinstall or upgrade {program}", program=program)
            return "broken", SetupProblem(cause, remedy, is_command=False)
    if blocker := agent.find_hook_blocker(settings):
        return blocker.kind, SetupProblem(blocker.cause, blocker.remedy, is_command=False)
    if events := agent.list_events_without_hook(settings):
        return "installed", SetupProblem(
            Message("The hook does not run at {events}.", events=" or ".join(events)),
            _format_setup_command(agent),
        )
    return "installed", None


def _find_problems_from_old_releases(
    agent: Agent, settings: AgentSettings
) -> Iterator[SetupProblem]:
    additions = load_additions(settings)
    ours = [item for item in additions.additions if item.agent == agent.name] if additions else []
    if hiding := [item for item in ours if item.purpose == "adopt" and item.hides_skill]:
        cause = Message(
            "An earlier version of sks hid {skills} from it.",
            skills=pluralize(len(hiding), "skill"),
        )
        yield SetupProblem(cause, _format_setup_command(agent))
    if note := adopt.make_moved_skills_warning(agent):
        yield SetupProblem(note, f"sks adopt --undo --agent {agent.name}")


def _is_missing(program: str) -> bool:
    """Return whether the program does not exist. A path with a variable can't be checked."""
    return "$" not in program and not program.startswith("~") and not programs.which(program)


def _format_setup_command(agent: Agent) -> str:
    return f"sks setup {agent.name}"
