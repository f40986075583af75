"""Estimates what an agent's skills, and `sks` itself, add to each of its conversations."""

from collections.abc import Collection
from typing import NamedTuple

from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.library.offering import work_out
from sks.operations.connect import mcp_entry
from sks.operations.gateway import server_list
from sks.skills.config import Config
from sks.skills.cost import tokens
from sks.skills.listing import Listing
from sks.skills.locations import Locations

TOOL_TOKENS = {"reading": 350, "writing": 330, "online": 150, "gateway": 170}
"""What the server's groups of tools cost. A test compares this with the server itself."""

_INSTRUCTION_TOKENS = 30


class ContextCost(NamedTuple):
    listing: Listing
    menu_tokens: int
    server_tokens: int

    @property
    def tokens(self) -> int:
        return self.listing.tokens + self.menu_tokens + self.server_tokens


def of(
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
        "gateway": any(server.enabled for server in server_list.load().values()),
    }
    return _INSTRUCTION_TOKENS + sum(TOOL_TOKENS[group] for group in has_group if has_group[group])
