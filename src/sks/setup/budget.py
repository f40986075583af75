"""Decides whether to shorten an agent's listing, which is done through its budget alone.

A budget keeps every name, so the agent has all its skills with or without `sks`.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sks.agents import hook_command
from sks.agents.agent import Agent, Loaded
from sks.agents.settings import AgentSettings
from sks.base import programs
from sks.library.offering import work_out
from sks.servers import server_list
from sks.setup import adopt, mcp_entry
from sks.skills import additions
from sks.skills.additions import Addition
from sks.skills.agent_folders import Locations
from sks.skills.config import Config
from sks.skills.listing import Listing
from sks.skills.skill import tokens
from sks.storage import agent_settings
from sks.storage.agent_settings import Edits
from sks.storage.plan import Plan

WORTHWHILE_TOKENS = 2000

TOOL_TOKENS = {"reading": 350, "writing": 330, "online": 150, "gateway": 170}
"""What the server's groups of tools cost. A test compares this with the server itself."""

_INSTRUCTION_TOKENS = 30


class Shortening(NamedTuple):
    edits: Edits
    covered: Sequence[str] = ()
    """The names of the skills whose descriptions the budget may leave out."""
    keeps_listing: str | None = None
    """Why there is no budget, if there is none."""


def planned(agent: Agent, loaded: list[Loaded], keep: Sequence[str]) -> Shortening:
    """Return the budget that fits the user's skills now, in place of what earlier runs set."""
    earlier = [one for one in additions.load().additions if one.agent == agent.name]
    edits = Edits(drop=[one for one in earlier if one.purpose == "budget" or _is_taken_back(one)])
    if keep:
        edits = edits._replace(drop=[*edits.drop, *adopt.recorded_switches(agent, keep)])
    settings = AgentSettings(planned=agent_settings.change(Plan(), edits).values)
    users_own = [one for one in loaded if one.scope != "project"]  # the same from any folder
    listing = Listing(agent, users_own, settings)
    budget = agent.budget_for(listing.entries)
    if budget is None:
        return Shortening(edits, keeps_listing=agent.why_listing_stays)
    if reason := _why_no_budget(agent, listing, settings):
        return Shortening(edits, keeps_listing=reason)
    addition = Addition.of(budget, agent.name, "budget", by_setup=True)
    covered = [entry.loaded.skill.name for entry in listing.entries]
    return Shortening(edits._replace(add=[addition]), covered)


def _is_taken_back(addition: Addition) -> bool:
    """Tell whether it is an adopting switch that `setup` set, or one that hides a whole skill."""
    return addition.purpose == "adopt" and (addition.by_setup or addition.hides_skill)


def _why_no_budget(agent: Agent, listing: Listing, settings: AgentSettings) -> str | None:
    if own := agent.budget(settings):
        return f"you have set {own.keys[-1]} yourself"
    if listing.tokens <= WORTHWHILE_TOKENS:
        return f"it costs under {WORTHWHILE_TOKENS:,} tokens"
    # Only the hook can bring the descriptions of a project's skills back.
    if agent.has_hooks_off(settings):
        return "its settings switch the hook off"
    if not programs.find(hook_command.program(prefer_name=False)):
        return "there is no sks program for the hook to run"
    return None


# Estimates what an agent's skills, and `sks` itself, add to each of its conversations.


class ContextCost(NamedTuple):
    listing: Listing
    menu_tokens: int
    server_tokens: int

    @property
    def tokens(self) -> int:
        return self.listing.tokens + self.menu_tokens + self.server_tokens


def context_cost(
    agent: Agent,
    config: Config,
    located: Locations,
    settings: AgentSettings,
    keep: Collection[str] = (),
) -> ContextCost:
    listing = Listing(agent, located.loaded_by(agent, config), settings)
    server = mcp_entry.found(agent, settings) if agent.mcp else None
    if server and agent.server_obstacle(settings):
        server = None
    menu = ""
    if agent.gets_menu(settings):
        menu = work_out(agent, config, located, settings, keep).menu
    return ContextCost(listing, tokens(menu), _server_tokens(agent, server.args) if server else 0)


def _server_tokens(agent: Agent, args: list[str]) -> int:
    if not agent.starts_servers_in_time:
        return _INSTRUCTION_TOKENS  # it shows the tools only when its model looks for them
    has_group = {
        "reading": True,
        "writing": "--read-only" not in args,
        "online": "--offline" not in args,
        "gateway": any(server.enabled for server in server_list.load_if_valid()),
    }
    return _INSTRUCTION_TOKENS + sum(TOOL_TOKENS[group] for group in has_group if has_group[group])
