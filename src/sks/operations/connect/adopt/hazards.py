"""Tells why a skill would stop working if it were adopted."""

from sks.skills.agents import Agent
from sks.skills.locations import Loaded

_SLASH_ONLY = "it has disable-model-invocation, so sks would not offer it"


def of_switching(loaded: Loaded, agent: Agent) -> str | None:
    """Return why the agent must go on listing the skill, if it must."""
    return _SLASH_ONLY if loaded.skill.disabled_by_header else None
