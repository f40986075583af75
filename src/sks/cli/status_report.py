"""Prints `sks status` for people."""

import time

from sks.base.prose import count
from sks.cli import out, tables
from sks.cli.findings import nearby
from sks.operations.browse.status import AgentStatus, Status

_SECONDS_IN = {"day": 24 * 60 * 60, "hour": 60 * 60, "minute": 60}
_CONNECTED = {True: "yes", False: "no", None: "-"}


def show(status: Status) -> None:
    index = status.search_index
    megabytes = index.bytes / (1 << 20)
    place = index.path or "memory"
    out.say(f"Project   {status.project}")
    out.say(f"Library   {count(status.skills, 'skill')}, {_problems(status)}")
    out.say(f"Index     {megabytes:.1f} MB, checked {_ago(index.age_seconds)}, in {place}")
    if status.roots:
        out.say("")
        rows = [(nearby(root.path), root.scope, root.owner, root.skills) for root in status.roots]
        tables.show(["Folder", "Scope", "Of", "#Skills"], rows)
    if status.agents:
        out.say("")
        _show_agents(status.agents)


def _problems(status: Status) -> str:
    if status.errors:
        return f"{count(status.errors, 'error')} (`sks check` lists errors and warnings)"
    return "no errors (`sks check` also looks for warnings)"


def _show_agents(agents: list[AgentStatus]) -> None:
    columns = ["Agent", "Connected", "Hook", "#Skills", "#Tokens", "#Dropped", "Heaviest"]
    tables.show(columns, map(_row, agents))
    out.say("")
    out.say("Tokens estimates what the agent's list of skills costs in every conversation.")
    if any(agent.listing.dropped_descriptions for agent in agents):
        out.say("Dropped counts the descriptions that don't fit under the agent's cap.")
    for agent in agents:
        if agent.listing.names_only and agent.listing.skills:
            out.say(f"{agent.agent} lists skills by name, with no description.")
    if any(agent.hook == "missing" or agent.connected is False for agent in agents):
        out.say("`sks setup` connects agents, installs the hook, and shortens long lists.")


def _row(agent: AgentStatus) -> list[object]:
    listing = agent.listing
    return [
        agent.agent,
        _CONNECTED[agent.connected],
        _hook(agent),
        listing.skills,
        listing.tokens,
        listing.dropped_descriptions,
        ", ".join(f"{skill.name} ({skill.tokens})" for skill in listing.heaviest),
    ]


def _hook(agent: AgentStatus) -> str:
    if agent.hook is None:
        return "-"
    if agent.hook != "installed":
        return agent.hook.replace("_", " ")
    if agent.hook_fired is None:
        return "never fired"
    return f"fired {_ago(time.time() - agent.hook_fired)}"


def _ago(seconds: float) -> str:
    for unit, length in _SECONDS_IN.items():
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"
