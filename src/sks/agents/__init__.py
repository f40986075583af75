"""The agents that `sks` knows. One that needs code has a module, and the rest are in `agents.toml`.

No search or hook loads this package while nothing has changed: they use what was cached from it.
"""

import tomllib
from importlib import resources
from typing import Any

from sks.agents.agent import Agent, McpFile
from sks.agents.claude_code import ClaudeCode
from sks.agents.codex import Codex
from sks.agents.gemini import Gemini
from sks.agents.opencode import OpenCode
from sks.base.errors import UsageError
from sks.base.text import did_you_mean


class _FromTable(Agent):
    def __init__(self, name: str, record: dict[str, Any]) -> None:
        vars(self).update(record, name=name)
        if "mcp" in record:
            self.mcp = McpFile(**record["mcp"])


_TABLE = tomllib.loads(resources.files("sks").joinpath("agents/agents.toml").read_text("utf-8"))

AGENTS = (
    ClaudeCode(),
    Codex(),
    Gemini(),
    OpenCode(),
    *(_FromTable(name, record) for name, record in _TABLE.items()),
)
VARIABLES = sorted({variable for agent in AGENTS for variable in agent.variables()})
"""The environment variables that move any agent's folders."""


def named(name: str) -> Agent:
    """Return the agent with this name or alias, in any letter case."""
    wanted = "-".join(name.lower().split())
    for agent in AGENTS:
        if wanted == agent.name or wanted in agent.aliases:
            return agent
    hint = did_you_mean(name, (agent.name for agent in AGENTS))
    message = f"Unknown agent {name!r}.{hint} The commonest are claude-code, codex and gemini."
    raise UsageError(message, "unknown_agent")


def calling_itself(client_name: str) -> Agent | None:
    """Return the agent that gives this name to an MCP server, if there is one."""
    for agent in AGENTS:
        if client_name in (agent.name, agent.client_name):
            return agent
    return None


def installed() -> list[Agent]:
    return [agent for agent in AGENTS if agent.is_installed()]
