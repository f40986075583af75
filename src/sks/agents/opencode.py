"""OpenCode, whose entries for servers have a shape of their own."""

import os
from typing import Any

from sks.agents.agent import SERVER_NAME, Agent, McpFile, ServerJson
from sks.agents.settings import AgentSettings
from sks.formats.values import table_at

_HOME = "${XDG_CONFIG_HOME:-~/.config}/opencode"
_OF_OTHERS = ("${CLAUDE_CONFIG_DIR:-~/.claude}", "~/.agents")


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    project = (".opencode", ".claude", ".agents")
    user = (_HOME, *_OF_OTHERS)
    borrowed = (".claude", ".agents", *_OF_OTHERS)
    mcp = McpFile(f"{_HOME}/opencode.json", "opencode.json", key="mcp", extras={"type": "local"})

    def server_file(self, path: str) -> str:
        """It also reads `opencode.jsonc`. That is used unless the other file has the entry."""
        with_comments = f"{path}c"
        if not os.path.lexists(with_comments):
            return path
        has_entry = SERVER_NAME in table_at(AgentSettings().values(path), self.mcp.key)
        return path if has_entry else with_comments

    def server_command(self, command: str, args: list[str]) -> ServerJson:
        return {"command": [command, *args]}

    def in_usual_shape(self, entry: Any) -> Any:
        words = table_at(entry).get("command")
        if not (isinstance(words, list) and words):
            return entry
        usual = entry | {"command": words[0], "args": words[1:]}
        if "environment" in usual:
            usual["env"] = usual.pop("environment")
        return usual
