"""Estimates the tokens that an agent's skills, and sks itself, add to each conversation."""

from collections.abc import Collection
from typing import NamedTuple

from sks.agent_view.offered_skills import build_view
from sks.agents.agent import Agent
from sks.agents.listing import Listing
from sks.agents.settings import AgentSettings
from sks.config.settings import Config
from sks.setup import mcp_entry
from sks.setup.mcp_entry import UserServers
from sks.skills.locator import SkillLocator
from sks.skills.skill import estimate_tokens

TOOL_TOKENS = {"reading": 350, "writing": 330, "online": 150, "gateway": 170}
"""The cost of each group of MCP tools. A test compares this with the real server."""
_INSTRUCTION_TOKENS = 30


class ContextCost(NamedTuple):
    listing: Listing
    menu_tokens: int
    server_tokens: int

    @property
    def tokens(self) -> int:
        return self.listing.tokens + self.menu_tokens + self.server_tokens


def estimate_context_cost(
    agent: Agent,
    config: Config,
    locator: SkillLocator,
    settings: AgentSettings,
    servers: UserServers,
    keep: Collection[str] = (),
    once_approved: bool = False,
) -> ContextCost:
    """`once_approved` counts the menu of a hook that only waits for the user's approval."""
    listing = Listing(agent, locator.find_skills_loaded_by(agent, config), settings)
    server = mcp_entry.find_entry(agent, settings) if agent.mcp else None
    if server and agent.find_mcp_server_blocker(settings):
        server = None
    menu = ""
    blocker = agent.find_hook_blocker(settings) if once_approved else None
    is_waiting = blocker is not None and blocker.kind == "unapproved"
    if is_waiting or agent.gets_menu(settings):
        view = build_view(agent, config, locator, settings, keep, only_for_size=True)
        menu = view.menu if is_waiting else view.menu_for_server or view.menu
    return ContextCost(
        listing,
        estimate_tokens(menu),
        _estimate_server_tokens(agent, server.args, servers) if server else 0,
    )


def _estimate_server_tokens(agent: Agent, args: list[str], servers: UserServers) -> int:
    if not agent.has_tools_in_first_request:
        return _INSTRUCTION_TOKENS  # it shows the tools only when its model looks for them
    has_group = {
        "reading": True,
        "writing": "--read-only" not in args,
        "online": "--offline" not in args,
        "gateway": servers.any_enabled,
    }
    return _INSTRUCTION_TOKENS + sum(TOOL_TOKENS[group] for group in has_group if has_group[group])
