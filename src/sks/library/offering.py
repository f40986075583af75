"""Decides what an agent may be offered, by the menu, the hook and the MCP server alike."""

import shlex
from collections.abc import Collection
from fnmatch import fnmatchcase

from sks import agents
from sks.agents import codex, hook_command
from sks.agents.agent import Agent, Entry
from sks.agents.settings import AgentSettings
from sks.base.display import quoted
from sks.base.firsts import first_by
from sks.base.names import folded
from sks.base.paths import is_inside
from sks.library import menu
from sks.library.sight import Sight
from sks.skills import bridge
from sks.skills.config import Config
from sks.skills.listing import Listing
from sks.skills.locations import Locations
from sks.skills.skill import Skill
from sks.skills.switches import recorded_additions


def work_out(
    known: Agent | None,
    config: Config,
    located: Locations,
    settings: AgentSettings,
    keep: Collection[str] = (),
) -> Sight:
    """Return an agent's sight. `keep` names skills that are about to be given to `--except`."""
    agent = known or Agent()
    listing = Listing(agent, located.loaded_by(agent, config), settings)
    withheld = _withheld(agent, located.skills, listing, settings)
    offered = [one for one in located.skills if not one.disabled and one.digest not in withheld]
    entries = first_by(listing.entries, lambda entry: entry.loaded.skill.digest)
    own_versions = _own_versions(offered, listing.entries)

    winners = first_by(sorted(offered, key=lambda skill: skill.order), lambda skill: skill.name)
    covered = entries.keys() | own_versions.keys()
    unlisted = [skill for skill in winners.values() if skill.digest not in covered]
    to_describe = _to_describe(agent, listing, settings, keep)
    ways = _ways(known)
    composed = menu.compose(
        unlisted,
        [entry for entry in to_describe if entry.loaded.skill.digest not in withheld],
        ways,
        min(config.menu_tokens, agent.most_menu_tokens or config.menu_tokens),
    )

    is_set_up = agent.hook is not None and not agent.events_without_hook(settings)
    return Sight(
        withheld=withheld,
        listed={digest: _how_to_load(agent, entry) for digest, entry in entries.items()},
        own_versions={digest: skill.row() for digest, skill in own_versions.items()},
        how_to_load_unlisted=agent.how_to_load_unlisted.replace("{ways}", ways.to_load),
        menu=composed.text,
        names_in_menu=composed.names if is_set_up else set(),
        prompt_event=agent.hook.prompt_event if agent.hook else None,
    )


def _withheld(
    agent: Agent, skills: list[Skill], listing: Listing, settings: AgentSettings
) -> set[bytes]:
    """Return the digests of the skills that the agent may not be offered, though enabled."""
    others = [other for other in agents.AGENTS if other is not agent]
    built_in_elsewhere = [folder for other in others for folder in other.built_in_folders()]
    denied = agent.denied_names(settings)
    listed_as = {entry.loaded.skill.path: entry.name for entry in listing.entries}
    # The user switched off a name, so another agent's skill of that name is no way around it.
    switched_off = {
        _name_and_side(one.skill)
        for one in listing.loaded
        if one.state == "off" and not one.skill.disabled_by_header
    }

    def is_withheld(skill: Skill) -> bool:
        names = {skill.name, listed_as.get(skill.path, skill.name)}
        return (
            skill.name in bridge.NAMES
            or any(fnmatchcase(name, pattern) for name in names for pattern in denied)
            or (_name_and_side(skill) in switched_off and skill.path not in listed_as)
            or any(is_inside(skill.path, folder) for folder in built_in_elsewhere)
            or (skill.folder is not None and codex.is_only_called_by_name(skill.folder))
        )

    withheld = {skill.digest for skill in skills if not skill.disabled and is_withheld(skill)}
    # What the agent lists and may load stays, whatever holds for an identical copy elsewhere.
    listed = (entry.loaded.skill for entry in listing.entries)
    return withheld - {skill.digest for skill in listed if not is_withheld(skill)}


def _own_versions(skills: list[Skill], entries: list[Entry]) -> dict[bytes, Skill]:
    """Return, by a skill's digest, the different skill that the agent lists under its name."""
    listed = [entry.loaded.skill for entry in entries if not entry.loaded.skill.disabled]
    digests = {skill.digest for skill in listed}
    by_name = first_by(listed, _name_and_side)
    return {
        skill.digest: by_name[_name_and_side(skill)]
        for skill in skills
        if skill.digest not in digests and _name_and_side(skill) in by_name
    }


def _name_and_side(skill: Skill) -> tuple[str, bool]:
    """Return what makes two skills versions of one. A project's is never one of the user's."""
    return skill.name, skill.scope == "project"


def _to_describe(
    agent: Agent, listing: Listing, settings: AgentSettings, keep: Collection[str]
) -> list[Entry]:
    """Return the listed skills whose descriptions must reach the model, budget or no budget."""
    if not agent.is_on_short_budget(settings):
        return []
    record = recorded_additions(settings)
    kept = set(map(folded, [*keep, *(record.kept_listed if record else [])]))
    described = [entry for entry in listing.entries if entry.loaded.state == "listed"]
    return [
        entry for entry in described if entry.loaded.scope == "project" or entry.loaded.names & kept
    ]


def _ways(agent: Agent | None) -> menu.Ways:
    """Return the ways to a skill that work in the agent: the server's tools, or else a shell."""
    program = shlex.quote(hook_command.program(prefer_name=True))
    option = f" --agent {agent.name}" if agent else ""
    to_load = f"`{program} show NAME{option}` in a shell"
    to_search = f"`{program} search WORDS{option}`"
    if agent is None or (agent.mcp and agent.starts_servers_in_time):
        to_load = f'the get_skill_details tool of sks (section "full") or {to_load}'
        to_search = f"the search_skills tool or {to_search}"
    return menu.Ways(to_load, to_search, to_run=f"`{program} run NAME`")


def _how_to_load(agent: Agent, entry: Entry) -> str:
    return agent.how_to_load_listed.format(name=quoted(entry.name), path=quoted(entry.loaded.path))
