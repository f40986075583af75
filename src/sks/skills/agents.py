"""The agents that `sks` knows, read from `data/agents.toml`.

A search does not load this module: `skills/agent_roots.py` caches what it needs of it.
"""

import os
import re
import shutil
import sys
import tomllib
from pathlib import Path
from typing import Any, Literal, NamedTuple

import sks
from sks.base import places
from sks.base.errors import UsageError
from sks.base.prose import did_you_mean

_MOVABLE = re.compile(r"\$\{(?P<variable>\w+):-(?P<default>[^}]*)\}")
if sys.platform == "win32":
    _APPLICATIONS = "${APPDATA:-~/AppData/Roaming}"
elif sys.platform == "darwin":
    _APPLICATIONS = "~/Library/Application Support"
else:
    _APPLICATIONS = "${XDG_CONFIG_HOME:-~/.config}"


class McpFile(NamedTuple):
    """The files in which an agent lists its MCP servers."""

    user: str
    project: str | None = None
    key: str = "mcpServers"
    """The key under which the servers stand."""
    project_variable: str | None = None
    """What the agent replaces with the project, if it starts servers somewhere else."""


class HookFile(NamedTuple):
    """The files in which an agent lists the commands that it runs for each prompt."""

    user: str
    project: str
    event: str


class SwitchFiles(NamedTuple):
    """The files in which an agent's skills are switched off. `switches.py` has the styles."""

    user: str
    project: list[str]
    style: Literal["overrides", "config", "disabled"]


class Agent(NamedTuple):
    """One agent. Its paths are as the table writes them; `user_path` makes a user's path real."""

    name: str
    title: str
    aliases: tuple[str, ...] = ()
    program: str | None = None
    project: tuple[str, ...] = ()
    """Its folders in a project. `sks` links skills into the first."""
    user: tuple[str, ...] = ()
    borrowed: tuple[str, ...] = ()
    """Those of its folders that it reads, but that belong to another agent."""
    installed_if: tuple[str, ...] | None = None
    """The folders of which one shows that it is installed. By default, its own user folders."""
    loads_nested: bool = True
    """Whether it also finds skills in the subfolders of a category."""
    obeys_disabled_flag: bool = False
    has_plugins: bool = False
    mcp: McpFile | None = None
    hook: HookFile | None = None
    switches: SwitchFiles | None = None

    def project_folders(self, project: str) -> list[str]:
        return [os.path.normpath(f"{project}/{folder}/skills") for folder in self.project]

    def user_folders(self) -> list[str]:
        return [user_path(f"{folder}/skills") for folder in self.user]

    def own_project_folders(self, project: str) -> list[str]:
        return self._without_borrowed().project_folders(project)

    def own_user_folders(self) -> list[str]:
        return self._without_borrowed().user_folders()

    def settings_files(self, project: str | None) -> list[str]:
        """Return the files that may hold its switches: the user's, then those that override it."""
        if self.switches is None:
            return []
        in_project = self.switches.project if project else []
        paths = [os.path.normpath(f"{project}/{file}") for file in in_project]
        return list(dict.fromkeys([user_path(self.switches.user), *paths]))

    def markers(self) -> list[str]:
        """Return the folders of which one shows that the agent is installed."""
        own = self._without_borrowed().user if self.installed_if is None else self.installed_if
        return list(map(user_path, own))

    def is_installed(self) -> bool:
        has_program = self.program is not None and shutil.which(self.program) is not None
        return has_program or any(map(os.path.isdir, self.markers()))

    def _without_borrowed(self) -> "Agent":
        return self._replace(
            project=tuple(folder for folder in self.project if folder not in self.borrowed),
            user=tuple(folder for folder in self.user if folder not in self.borrowed),
        )


def user_path(written: str) -> str:
    """Return the path that the table writes with `~` or a variable at its start."""
    written = written.replace("$APPLICATIONS", _APPLICATIONS)
    movable = _MOVABLE.match(written)
    if movable is None:
        return places.from_env("", written.removeprefix("~"))
    start = places.from_env(movable["variable"], movable["default"].removeprefix("~"))
    return os.path.normpath(start + written[movable.end() :])


def named(name: str) -> Agent:
    """Return the agent with this name or alias, in any letter case."""
    wanted = "-".join(name.lower().split())
    for agent in AGENTS:
        if wanted == agent.name or wanted in agent.aliases:
            return agent
    hint = did_you_mean(name, (agent.name for agent in AGENTS))
    message = f"Unknown agent {name!r}.{hint} The commonest are claude-code, codex and gemini."
    raise UsageError(message, "unknown_agent")


def installed() -> list[Agent]:
    return [agent for agent in AGENTS if agent.is_installed()]


def _agent(name: str, record: dict[str, Any]) -> Agent:
    parts = {"mcp": McpFile, "hook": HookFile, "switches": SwitchFiles}
    fields: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
    }
    for key, kind in parts.items():
        if key in record:
            fields[key] = kind(**record[key])
    return Agent(name, **fields)


_TABLE = (Path(sks.__file__).parent / "data" / "agents.toml").read_text("utf-8")
AGENTS = tuple(_agent(name, record) for name, record in tomllib.loads(_TABLE).items())
VARIABLES = sorted({match["variable"] for match in _MOVABLE.finditer(_APPLICATIONS + _TABLE)})
"""The environment variables that move any agent's folders."""
