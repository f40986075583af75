"""Plans the switches by which an agent stops listing the skills that `sks` serves.

Only the user's own skills get one. A project's skills are its team's choice, and Claude Code has no
switch for a plugin's.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from sks.base.names import folded
from sks.base.paths import is_inside, relative
from sks.library import Library
from sks.operations.connect import ledger
from sks.operations.connect.adopt import hazards
from sks.skills import additions, agents, bridge
from sks.skills.additions import Addition
from sks.skills.agent_settings import AgentSettings, table_at
from sks.skills.agents import Agent
from sks.skills.listing import listing
from sks.skills.locations import Loaded
from sks.skills.switches import Switches, switch_for


class Survey(NamedTuple):
    """What adopting would do to each of the user's skills in one agent."""

    needed: list[tuple[Loaded, Addition]]
    skipped: list[tuple[Loaded, str]]
    """The skills that get no switch, each with the reason. Those that have one are in neither."""


def planned(
    library: Library, agent: Agent, *, keep: Iterable[str] = (), by_setup: bool = False
) -> list[Addition]:
    """Return the switches that adopting still needs in this agent. Nothing is written.

    The skills named in `keep`, or earlier to `keep_listed`, get none.
    """
    needed = survey(library, agent, [*keep, *additions.load().kept_listed]).needed
    by_place = {switch.place: switch for _, switch in needed}
    return [switch.model_copy(update={"by_setup": by_setup}) for switch in by_place.values()]


def survey(
    library: Library, agent: Agent, keep: Iterable[str], only: set[str] | None = None
) -> Survey:
    """Sort the agent's skills into those that need a switch, and those that must stay listed.

    `only` narrows that to the skills with these paths.
    """
    found = Survey(needed=[], skipped=[])
    if agent.switches is None:
        return found
    kept = set(map(folded, keep))
    switches = Switches(agent, None, AgentSettings())
    for loaded in library.located().loaded_by(agent, library.config()):
        if not _is_users_own(loaded, agent) or switches.state_of(loaded) == "adopted":
            continue
        if only is not None and loaded.skill.path not in only:
            continue
        if names_of(loaded) & kept:
            found.skipped.append((loaded, "it is kept listed by --except"))
        elif switches.has_switch(loaded):
            found.skipped.append((loaded, f"it has a switch already in {agent.title}'s settings"))
        elif reason := hazards.of_switching(loaded, agent):
            found.skipped.append((loaded, reason))
        else:
            found.needed.append((loaded, switch_for(agent, loaded, "adopt")))
    return found


def recorded(agent: Agent | None = None, names: Iterable[str] | None = None) -> list[Addition]:
    """Return the switches that adopting has set, in one agent and for these skills if given."""
    switches = [switch for switch in additions.load().additions if switch.purpose == "adopt"]
    if agent is not None:
        switches = [switch for switch in switches if switch.agent == agent.name]
    if names is None:
        return switches
    wanted = set(map(folded, names))
    return [switch for switch in switches if _names_of_switch(switch) & wanted]


def tokens_saved(library: Library, add: list[Addition], drop: list[Addition]) -> int:
    """Return what these changes save in one conversation, with the agent that they affect most."""
    savings = [0]
    for name in {switch.agent for switch in add + drop}:
        agent = agents.named(name)
        config = library.config()
        loaded = library.located().loaded_by(agent, config)
        before = Switches(agent, config.project, AgentSettings())
        after = before.after(
            add=[switch for switch in add if switch.agent == name],
            drop=[switch for switch in drop if switch.agent == name],
        )
        savings.append(listing(agent, loaded, before).tokens - listing(agent, loaded, after).tokens)
    return max(savings, key=abs)


def switched_names() -> set[str]:
    """Return the folded names of the skills that adopting has set a switch for."""
    return {name for switch in recorded() for name in _names_of_switch(switch)}


def keep_listed(names: Iterable[str]) -> None:
    """Record that adopting is to leave these skills alone. The caller holds the write lock.

    A switch that one has already stays, until `recorded(names=names)` is dropped from the ledger.
    """
    _set_kept([*additions.load().kept_listed, *names])


def stop_keeping(names: Iterable[str]) -> None:
    """Take back `keep_listed` for these skills. The caller holds the write lock."""
    gone = set(map(folded, names))
    _set_kept([name for name in additions.load().kept_listed if folded(name) not in gone])


def names_of(loaded: Loaded) -> set[str]:
    """Return the name in the header and that of the folder, both folded."""
    return {folded(loaded.skill.name), folded(loaded.folder_name)}


def is_bridge(loaded: Loaded) -> bool:
    return not names_of(loaded).isdisjoint(map(folded, bridge.NAMES))


def _is_users_own(loaded: Loaded, agent: Agent) -> bool:
    """Tell whether the user put it there. Agents keep their built-in skills in hidden folders."""
    homes = [home for home in agent.user_folders() if is_inside(loaded.path, home)]
    if loaded.scope != "user" or not homes or is_bridge(loaded):
        return False
    return not relative(loaded.path, homes[0]).startswith(".")


def _names_of_switch(switch: Addition) -> set[str]:
    names = [switch.skill or ""]
    if not switch.is_item:
        names.append(switch.keys[-1])
    elif path := table_at(switch.value).get("path"):
        names.append(os.path.basename(os.path.dirname(str(path))))
    return set(map(folded, names))


def _set_kept(names: list[str]) -> None:
    stored = additions.load()
    distinct = list({folded(name): name for name in names}.values())
    if distinct != stored.kept_listed:
        stored.kept_listed = distinct
        ledger.save(stored)
