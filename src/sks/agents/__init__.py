"""What sks knows about each coding agent: its folders, its settings and its skill listing.

Agents that need code have a module, and the rest are in `agents.toml`. Searches and hooks use
cached results, and don't import this package.
"""

import tomllib
from importlib import resources
from typing import Any

from sks.agents.agent import Agent, McpConfig
from sks.agents.claude_code import ClaudeCode
from sks.agents.claude_desktop import ClaudeDesktop
from sks.agents.codex import Codex
from sks.agents.copilot import Copilot
from sks.agents.gemini import Gemini
from sks.agents.opencode import OpenCode
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import did_you_mean


class _TableAgent(Agent):
    def __init__(self, name: str, record: dict[str, Any]) -> None:
        vars(self).update(record, name=name)
        if "mcp" in record:
            self.mcp = McpConfig(**record["mcp"])


_TABLE = tomllib.loads(resources.files("sks").joinpath("agents/agents.toml").read_text("utf-8"))

AGENTS = (
    ClaudeCode(),
    Codex(),
    Gemini(),
    OpenCode(),
    Copilot(),
    ClaudeDesktop(),
    *(_TableAgent(name, record) for name, record in _TABLE.items()),
)
FOLDER_VARIABLES = sorted({variable for agent in AGENTS for variable in agent.folder_variables()})
"""The environment variables that relocate an agent's folders."""


def get_by_name(name: str) -> Agent:
    """Look up an agent by name or alias, ignoring case."""
    wanted = "-".join(name.lower().split())
    for agent in AGENTS:
        if wanted == agent.name or wanted in agent.aliases:
            return agent
    hint = did_you_mean(name, (agent.name for agent in AGENTS))
    message = Message(
        "Unknown agent {name!r}.{hint} The most common are claude-code, codex and gemini.",
        name=name,
        hint=hint,
    )
    raise UsageError(message, "unknown_agent")


def get_by_client_name(client_name: str) -> Agent | None:
    """Look up an agent by the name that it reports to an MCP server."""
    for agent in AGENTS:
        if client_name in (agent.name, agent.client_name):
            return agent
    return None


def list_installed() -> list[Agent]:
    return [agent for agent in AGENTS if agent.is_installed()]
