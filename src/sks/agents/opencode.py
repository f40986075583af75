"""OpenCode, which has its own format for MCP server entries."""

import os
from typing import Any

from sks.agents.agent import SERVER_NAME, Agent, McpConfig, ServerJson
from sks.agents.settings import AgentSettings
from sks.formats.values import dict_at

_HOME = "${XDG_CONFIG_HOME:-~/.config}/opencode"
_BORROWED_FOLDERS = ("${CLAUDE_CONFIG_DIR:-~/.claude}", "~/.agents")


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    project = (".opencode", ".claude", ".agents")
    user = (_HOME, *_BORROWED_FOLDERS)
    borrowed = (".claude", ".agents", *_BORROWED_FOLDERS)
    folder_names = ("skills", "skill")
    mcp = McpConfig(f"{_HOME}/opencode.json", "opencode.json", key="mcp", extras={"type": "local"})

    def resolve_mcp_config_file(self, path: str) -> str:
        """Prefer `opencode.jsonc` if it exists, unless `opencode.json` already has our entry."""
        with_comments = f"{path}c"
        if not os.path.lexists(with_comments):
            return path
        has_entry = SERVER_NAME in dict_at(AgentSettings().read(path), self.mcp.key)
        return path if has_entry else with_comments

    def format_mcp_command(self, command: str, args: list[str]) -> ServerJson:
        return {"command": [command, *args]}

    def normalize_server_entry(self, entry: Any) -> Any:
        words = dict_at(entry).get("command")
        if not (isinstance(words, list) and words):
            return entry
        usual = entry | {"command": words[0], "args": words[1:]}
        if "environment" in usual:
            usual["env"] = usual.pop("environment")
        return usual
