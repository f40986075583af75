"""GitHub Copilot CLI. `make test-agents` checks what it lists against its real requests."""

from sks.agents.agent import Agent, HookConfig, McpConfig

_HOME = "${COPILOT_HOME:-~/.copilot}"


class Copilot(Agent):
    name = "copilot"
    title = "GitHub Copilot CLI"
    aliases = ("github-copilot", "copilot-cli")
    program = "copilot"
    project = (".github", ".claude", ".agents")
    user = (_HOME, "~/.agents")
    borrowed = (".claude", ".agents", "~/.agents")
    skips = (
        *("utf-16", "no-header", "invalid-yaml", "long-name", "long-description", "not-text"),
        *("file-name", "hidden"),
    )
    reads_parent_folders = True
    obeys_disabled_flag = True
    mcp = McpConfig(
        f"{_HOME}/mcp-config.json", ".mcp.json", extras={"type": "stdio", "tools": ["*"]}
    )
    # With these names for its events, it sends and accepts the same JSON as Claude Code.
    hook = HookConfig(
        f"{_HOME}/hooks/sks.json", ".github/hooks/sks.json", "UserPromptSubmit", ("SessionStart",)
    )
    has_flat_hook_reply = True
    max_instruction_tokens = 0
    how_to_load_listed = "Load it with the skill tool, as {name}."
