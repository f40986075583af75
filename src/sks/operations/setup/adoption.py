"""Decides whether adopting an agent's skills pays, and works out what it saves."""

import shutil
from collections.abc import Sequence
from typing import NamedTuple

from sks.library import Library
from sks.operations.connect import hook_entry, launch
from sks.operations.connect.adopt import switching
from sks.skills.additions import Addition
from sks.skills.agent_settings import AgentSettings
from sks.skills.agents import Agent
from sks.skills.listing import listing
from sks.skills.switches import Switches

WORTHWHILE_TOKENS = 2000


class Adoption(NamedTuple):
    switches: Sequence[Addition] = ()
    tokens_saved: int = 0
    keeps_listing: str | None = None
    """Why there are no switches, if the agent is to keep its own listing."""
    taken_back: Sequence[Addition] = ()
    """The switches of an earlier setup, if the agent no longer gets suggestions."""


def planned(library: Library, agent: Agent, keep: Sequence[str]) -> Adoption:
    """Return the switches to set. An agent that was adopted before takes in every new skill."""
    if reason := _why_no_suggestions(agent):
        earlier = [switch for switch in switching.recorded(agent) if switch.by_setup]
        return Adoption(keeps_listing=reason, taken_back=earlier)
    everything = library.located().loaded_by(agent, library.config())
    loaded = [one for one in everything if one.scope != "project"]  # the same from any folder
    users_switches = Switches(agent, None, AgentSettings())
    now = listing(agent, loaded, users_switches)
    pays = now.tokens > WORTHWHILE_TOKENS or now.dropped_descriptions > 0
    if not (pays or switching.recorded(agent)):
        return Adoption(keeps_listing=f"it costs only about {now.tokens:,} tokens")
    switches = switching.planned(library, agent, keep=keep, by_setup=True)
    after = listing(agent, loaded, users_switches.after(add=switches, drop=[]))
    return Adoption(switches, tokens_saved=max(0, now.tokens - after.tokens))


def _why_no_suggestions(agent: Agent) -> str | None:
    if agent.hook is None or agent.switches is None:
        return "sks has no hook for it"
    if hook_entry.is_switched_off(agent, None):
        return "its settings switch the hook off"
    if not shutil.which(launch.program(in_project=False)):
        return "there is no sks program for the hook to run"
    return None
