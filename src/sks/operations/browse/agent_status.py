"""Tells how one agent is set up, what its skills cost, and what keeps `sks` from working in it."""

import shutil
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sks.agents import hook_command
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings, user_path
from sks.base.prose import count
from sks.operations.connect import adopt, context_cost, mcp_entry
from sks.operations.connect.context_cost import ContextCost
from sks.operations.hook.memory import last_fired
from sks.skills.config import Config
from sks.skills.listing import Listing
from sks.skills.locations import Locations
from sks.skills.switches import recorded_additions

HookState = Literal["installed", "missing", "broken", "switched_off", "unapproved"]
ServerState = Literal["installed", "missing", "broken", "switched_off"]


class Fault(NamedTuple):
    cause: str
    remedy: str
    """A command, or else what to do."""


class AgentStatus(NamedTuple):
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


def agent_status(agent: Agent, config: Config, located: Locations) -> AgentStatus:
    settings = AgentSettings(config.project)
    server, server_fault = _of_server(agent, settings) if agent.mcp else (None, None)
    hook, hook_fault = _of_hook(agent, settings) if agent.hook else (None, None)
    faults = [server_fault, hook_fault, *_of_earlier_releases(agent, settings)]
    if settings.damaged:  # no command can mend the rest until then
        faults = [Fault("Its settings can't be read.", f"Mend {path}") for path in settings.damaged]
    return AgentStatus(
        agent=agent,
        server=server,
        hook=hook,
        hook_fired=last_fired(agent.name) if agent.hook else None,
        cost=context_cost.of(agent, config, located, settings),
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
    for hook in hooks:
        program = hook_command.plain_program(agent.name, hook.handler)
        if program and _is_missing(program):
            is_users = hook.path == user_path(agent.hook.user)
            remedy = _setup(agent) if is_users else f"sks connect {agent.name} --hook"
            return "broken", Fault(f"The hook's program is missing: {program}", remedy)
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
    return "$" not in program and not program.startswith("~") and not shutil.which(program)


def _setup(agent: Agent) -> str:
    return f"sks setup {agent.name}"
