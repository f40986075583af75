"""Claude Desktop. It has no skill folders, only MCP servers."""

import glob
import os

from sks.agents.agent import Agent, McpConfig
from sks.agents.settings import expand_user_path

_HOME = "$APPLICATIONS/Claude"


class ClaudeDesktop(Agent):
    name = "claude-desktop"
    title = "Claude Desktop"
    installed_if = (_HOME,)
    max_instruction_tokens = 0
    mcp = McpConfig(f"{_HOME}/claude_desktop_config.json", needs_restart=True)

    def install_markers(self) -> list[str]:
        return [*_find_packaged_folders(), *super().install_markers()]

    def resolve_mcp_config_file(self, path: str) -> str:
        """A packaged install reads its own copy of the file, or the usual one if it has none."""
        for folder in _find_packaged_folders():
            own = os.path.join(folder, os.path.basename(path))
            if os.path.exists(own) or not os.path.exists(path):
                return own
        return path


def _find_packaged_folders() -> list[str]:
    """Windows redirects the settings of an MSIX install into its package's folder."""
    packages = glob.escape(expand_user_path("${LOCALAPPDATA:-~/AppData/Local}/Packages"))
    return sorted(glob.glob(os.path.join(packages, "Claude_*", "LocalCache", "Roaming", "Claude")))
