"""The agents that `sks` knows: where each keeps its skills, and where it lists its MCP servers."""

from __future__ import annotations

import os
import sys

from sks.base import places
from sks.base.errors import UsageError


class UserFolder:
    """A folder below the home folder, which an environment variable may move."""

    def __init__(self, default: str, variable: str = "") -> None:
        self.default = default
        self.variable = variable

    def path(self, *below: str) -> str:
        return os.path.join(places.from_env(self.variable, self.default), *below)


class McpFile:
    """The files in which an agent lists its MCP servers."""

    def __init__(
        self,
        project_file: str | None,
        user_folder: UserFolder,
        user_file: str,
        key: str = "mcpServers",
        project_variable: str | None = None,
    ) -> None:
        self.project_file = project_file
        self.user_folder = user_folder
        self.user_file = user_file
        self.key = key
        """The key under which the servers stand."""
        self.project_variable = project_variable
        """What the agent replaces with the project, if it starts servers somewhere else."""


class Agent:
    """One agent. Each of its folders holds a `skills` folder; `sks` links skills into the first."""

    def __init__(
        self,
        name: str,
        *,
        project: tuple[str, ...],
        user: tuple[UserFolder, ...],
        borrowed: tuple[str | UserFolder, ...] = (),
        mcp: McpFile | None = None,
        aliases: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        self.project = project
        self.user = user
        self.borrowed = borrowed
        """Those of its folders that it reads, but that belong to another agent."""
        self.mcp = mcp
        self.aliases = aliases

    def project_folders(self, project: str) -> list[str]:
        return [os.path.join(project, folder, "skills") for folder in self.project]

    def user_folders(self) -> list[str]:
        return [folder.path("skills") for folder in self.user]

    def own_project_folders(self, project: str) -> list[str]:
        own = [folder for folder in self.project if folder not in self.borrowed]
        return [os.path.join(project, folder, "skills") for folder in own]

    def own_user_folders(self) -> list[str]:
        return [folder.path("skills") for folder in self.user if folder not in self.borrowed]


CLAUDE_HOME = UserFolder(".claude", "CLAUDE_CONFIG_DIR")
CODEX_HOME = UserFolder(".codex", "CODEX_HOME")
_SHARED_HOME = UserFolder(".agents")
_GEMINI_HOME = UserFolder(".gemini")
_CURSOR_HOME = UserFolder(".cursor")
_WINDSURF_HOME = UserFolder(".codeium/windsurf")
if sys.platform == "win32":
    _APPLICATIONS = UserFolder("AppData/Roaming", "APPDATA")
elif sys.platform == "darwin":
    _APPLICATIONS = UserFolder("Library/Application Support")
else:
    _APPLICATIONS = UserFolder(".config", "XDG_CONFIG_HOME")

AGENTS = (
    Agent(
        "claude-code",
        aliases=("claude",),
        project=(".claude",),
        user=(CLAUDE_HOME,),
        mcp=McpFile(".mcp.json", UserFolder("", "CLAUDE_CONFIG_DIR"), ".claude.json"),
    ),
    Agent(
        "codex",
        project=(".agents", ".codex"),
        user=(_SHARED_HOME, CODEX_HOME),
        mcp=McpFile(".codex/config.toml", CODEX_HOME, "config.toml", "mcp_servers"),
    ),
    Agent(
        "gemini",
        aliases=("gemini-cli",),
        project=(".gemini", ".agents"),
        user=(_GEMINI_HOME, _SHARED_HOME),
        borrowed=(".agents", _SHARED_HOME),
        mcp=McpFile(".gemini/settings.json", _GEMINI_HOME, "settings.json"),
    ),
    Agent(
        "cursor",
        project=(".agents", ".cursor", ".claude", ".codex"),
        user=(_CURSOR_HOME, _SHARED_HOME, CLAUDE_HOME, CODEX_HOME),
        borrowed=(".agents", ".claude", ".codex", _SHARED_HOME, CLAUDE_HOME, CODEX_HOME),
        mcp=McpFile(
            ".cursor/mcp.json", _CURSOR_HOME, "mcp.json", "mcpServers", "${workspaceFolder}"
        ),
    ),
    Agent(
        "copilot",
        aliases=("vscode", "vs-code"),
        project=(".github", ".claude", ".agents"),
        user=(UserFolder(".copilot"), _SHARED_HOME),
        borrowed=(".claude", ".agents", _SHARED_HOME),
        mcp=McpFile(
            ".vscode/mcp.json", _APPLICATIONS, "Code/User/mcp.json", "servers", "${workspaceFolder}"
        ),
    ),
    Agent(
        "opencode",
        project=(".opencode", ".claude", ".agents"),
        user=(UserFolder(".config/opencode"), CLAUDE_HOME, _SHARED_HOME),
        borrowed=(".claude", ".agents", CLAUDE_HOME, _SHARED_HOME),
    ),
    Agent(
        "windsurf",
        project=(".windsurf", ".devin"),
        user=(_WINDSURF_HOME,),
        mcp=McpFile(None, _WINDSURF_HOME, "mcp_config.json"),
    ),
    Agent(
        "dsh",
        project=(".dsh", ".agents"),
        user=(UserFolder(".dsh", "DSH_HOME"), _SHARED_HOME),
        borrowed=(".agents", _SHARED_HOME),
    ),
    Agent("goskills", project=(), user=(UserFolder(".goskills"),)),
)


def named(name: str) -> Agent:
    """Return the agent with this name or alias, in any letter case."""
    wanted = "-".join(name.lower().split())
    for agent in AGENTS:
        if wanted == agent.name or wanted in agent.aliases:
            return agent
    known = ", ".join(agent.name for agent in AGENTS)
    raise UsageError(f"Unknown agent {name!r}. Choose one of {known}, vscode.", "unknown_agent")
