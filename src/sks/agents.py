"""The agents that `sks` knows, and where each keeps its skills."""

from __future__ import annotations

import os

from sks import places
from sks.errors import UsageError


class Agent:
    """Each folder holds a `skills` folder. The first of each kind is where `sks` links skills.

    A user folder starts at the home folder. `$VARIABLE:folder` means that the variable moves it.
    """

    __slots__ = ("name", "project", "user")

    def __init__(self, name: str, project: str, user: str) -> None:
        self.name = name
        self.project = project.split()
        self.user = user.split()

    def project_folders(self, project: str) -> list[str]:
        return [os.path.join(project, folder, "skills") for folder in self.project]

    def user_folders(self) -> list[str]:
        return [os.path.join(user_folder(entry), "skills") for entry in self.user]


CLAUDE_HOME = "$CLAUDE_CONFIG_DIR:.claude"
CODEX_HOME = "$CODEX_HOME:.codex"

AGENTS = (
    Agent("claude-code", ".claude", CLAUDE_HOME),
    Agent("codex", ".agents .codex", f".agents {CODEX_HOME}"),
    Agent("gemini", ".gemini .agents", ".gemini .agents"),
    Agent("cursor", ".agents .cursor .claude .codex", ".cursor .agents .claude .codex"),
    Agent("copilot", ".github .claude .agents", ".copilot .agents"),
    Agent("opencode", ".opencode .claude .agents", ".config/opencode .claude .agents"),
    Agent("windsurf", ".windsurf .devin", ".codeium/windsurf"),
    Agent("dsh", ".dsh .agents", "$DSH_HOME:.dsh .agents"),
    Agent("goskills", "", ".goskills"),
)
_ALIASES = {
    "claude": "claude-code",
    "gemini-cli": "gemini",
    "vscode": "copilot",
    "vs-code": "copilot",
}


def named(name: str) -> Agent:
    key = "-".join(name.lower().split())
    for agent in AGENTS:
        if agent.name == _ALIASES.get(key, key):
            return agent
    known = ", ".join(agent.name for agent in AGENTS)
    raise UsageError(f"Unknown agent {name!r}. Choose one of {known}, vscode.")


def user_folder(entry: str) -> str:
    variable, _, folder = entry.rpartition(":")
    return places.from_env(variable[1:], folder)


def plugin_folders() -> list[str]:
    """The `skills` folder of the newest version of each Claude Code plugin."""
    cache = os.path.join(user_folder(CLAUDE_HOME), "plugins", "cache")
    plugins = [plugin for market in _subfolders(cache) for plugin in _subfolders(market)]
    return [
        os.path.join(max(versions, key=_newness), "skills")
        for versions in map(_subfolders, plugins)
        if versions
    ]


def _subfolders(folder: str) -> list[str]:
    try:
        return sorted(entry.path for entry in os.scandir(folder) if entry.is_dir())
    except OSError:
        return []


def _newness(folder: str) -> tuple[list[int], bool, float]:
    """Versions compare by number, a release above its previews; commit hashes by age."""
    release, _, preview = os.path.basename(folder).removeprefix("v").partition("-")
    parts = release.partition("+")[0].split(".")
    numbered = len(parts) > 1 and all(part.isdecimal() for part in parts)
    return [int(part) for part in parts] if numbered else [], not preview, os.path.getmtime(folder)
