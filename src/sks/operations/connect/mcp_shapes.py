"""What each agent's settings say about the server `sks`, beyond its command line."""

import os
from typing import Any

from sks.operations.connect import launch
from sks.operations.connect.entry_rules import ServerJson
from sks.skills import agents
from sks.skills.additions import Addition
from sks.skills.agents import Agent
from sks.storage.shelf import Shelf

NAME = "sks"
READING_TOOLS = ["search_skills", "list_skill_tree", "get_skill_details", "read_skill_file"]
"""The tools that neither write nor use the network."""


def extras(agent: Agent) -> ServerJson:
    """Return the keys of an entry besides its command line. Variables go by name alone."""
    if agent.name == "claude-code":
        return {"alwaysLoad": True}
    if agent.name == "codex":  # it passes on only a few variables unless they are named
        return {"env_vars": sorted({*launch.own_variables(), *launch.users_variables()})}
    if agent.name == "gemini":  # it holds back those that look like secrets
        references = {name: f"${{{name}}}" for name in launch.users_variables()}
        return {"env": references} if references else {}
    if agent.name == "copilot":
        return {"type": "stdio", "tools": ["*"]}
    if agent.name == "vscode":
        return {"type": "stdio"}
    if agent.name == "opencode":
        return {"type": "local"}
    return {}


def written(agent: Agent, command: str, args: list[str]) -> ServerJson:
    """Return a command line as the agent writes it."""
    if agent.name == "opencode":
        return {"command": [command, *args]}
    return {"command": command, "args": args}


def in_usual_shape(agent: Agent, entry: Any) -> Any:
    """Return an entry with the `command`, `args` and `env` that most agents have."""
    if agent.name != "opencode" or not isinstance(entry, dict):
        return entry
    words = entry.get("command")
    if not (isinstance(words, list) and words):
        return entry
    usual = entry | {"command": words[0], "args": words[1:]}
    if "environment" in usual:
        usual["env"] = usual.pop("environment")
    return usual


def grants(agent: Agent, project: str | None) -> list[Addition]:
    """Return the rules that let the agent call the reading tools without asking.

    Codex needs none, as it goes by the tools' own hints.
    """
    if agent.hook is None:
        return []
    settings = agents.user_path(agent.hook.user)
    rules: list[Any]
    if agent.name == "claude-code":
        path = os.path.join(project, agent.hook.project) if project else settings
        keys = ["permissions", "allow"]
        rules = [f"mcp__{NAME}__{tool}" for tool in READING_TOOLS]
    elif agent.name == "gemini" and not project:  # it reads no policies from a project
        path = os.path.join(os.path.dirname(settings), "policies", f"{NAME}.toml")
        keys = ["rule"]
        rules = [{"mcpName": NAME, "toolName": READING_TOOLS, "decision": "allow", "priority": 100}]
    else:
        return []
    path = os.path.normpath(Shelf(project).confined(path))
    return [
        Addition(agent=agent.name, purpose="server", path=path, keys=keys, value=rule, is_item=True)
        for rule in rules
    ]
