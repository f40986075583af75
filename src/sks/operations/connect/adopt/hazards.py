"""Tells why a skill would stop working if it were adopted."""

import os

from sks.base import textfile
from sks.base.errors import SksError
from sks.formats import yamltext
from sks.formats.booleans import parse_boolean
from sks.operations.connect import bridge_skill, mcp_entry
from sks.skills import bridge
from sks.skills.agent_settings import table_at
from sks.skills.agents import Agent
from sks.skills.locations import Loaded

SLASH_ONLY = "it has disable-model-invocation, so sks would not offer it"
EXPLICIT_ONLY = "it has allow_implicit_invocation: false, so it is only for calling by name"


def of_switching(loaded: Loaded, agent: Agent) -> str | None:
    """Return why the agent must go on listing the skill, if it must."""
    if loaded.skill.disabled_by_header:
        return SLASH_ONLY
    if agent.name == "codex" and is_explicit_only(os.path.dirname(loaded.path)):
        return EXPLICIT_ONLY
    return None


def is_explicit_only(folder: str) -> bool:
    """Tell whether Codex uses the skill in this folder only when the user names it."""
    path = os.path.join(folder, "agents", "openai.yaml")
    try:
        policy = table_at(yamltext.load(textfile.read(path)), "policy")
    except (SksError, yamltext.YamlError):
        return False
    return parse_boolean(policy.get("allow_implicit_invocation")) is False


def of_stranding(agent: Agent) -> str | None:
    """Return a warning if the agent could not reach the skills that its switches hide."""
    keeps_names = agent.switches is not None and agent.switches.style == "overrides"
    if keeps_names or _can_search(agent):
        return None
    return (
        f"{agent.title} is not connected to sks, so it can't use adopted skills until you run "
        f"`sks setup {agent.name}`."
    )


def _can_search(agent: Agent) -> bool:
    """Tell whether the agent has sks's server or its bridge skill in every project."""
    bridges = [os.path.join(home, name) for home in agent.user_folders() for name in bridge.NAMES]
    has_bridge = any(map(bridge_skill.is_ours, (f"{folder}/SKILL.md" for folder in bridges)))
    return has_bridge or mcp_entry.is_present(agent, None)
