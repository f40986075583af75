"""Decides what an agent may be offered, by the menu, the hook and the MCP server alike."""

import shlex
from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import partial

from sks import agents
from sks.agents import codex, hook_command
from sks.agents.agent import Agent, Entry, Loaded
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.iterables import first_by
from sks.base.paths import is_inside
from sks.base.text import folded, quoted
from sks.library import menu
from sks.library.agent_view import AgentView
from sks.library.uses import load_counts
from sks.skills.agent_folders import Locations
from sks.skills.config import Config
from sks.skills.listing import Listing, recorded_additions
from sks.skills.skill import BRIDGE_NAMES, Skill


def work_out(
    agent_if_known: Agent | None,
    config: Config,
    located: Locations,
    settings: AgentSettings,
    keep: Collection[str] = (),
) -> AgentView:
    """Return an agent's view. `keep` names skills that are about to be given to `--except`."""
    agent = agent_if_known or Agent()
    listing = Listing(agent, located.loaded_by(agent, config), settings)
    withheld = _withheld(agent, located.skills, listing, settings)
    offered = [one for one in located.skills if not one.disabled and one.digest not in withheld]
    listed = [entry for entry in listing.entries if entry.loaded.skill.digest not in withheld]
    entries = first_by(listed, lambda entry: entry.loaded.skill.digest)
    own_versions = _own_versions(offered, listed)

    winners = first_by(sorted(offered, key=lambda skill: skill.order), lambda skill: skill.name)
    covered = entries.keys() | own_versions.keys()
    unlisted = [skill for skill in winners.values() if skill.digest not in covered]
    to_describe = _to_describe(agent, listed, unlisted, settings, keep)
    ways = _ways(agent_if_known)
    tokens = min(config.menu_tokens, agent.most_menu_tokens or config.menu_tokens)
    loads = partial(_loads, config, located, settings)
    composed = menu.compose(unlisted, to_describe, ways, tokens, loads)

    return AgentView(
        withheld=withheld,
        listed={digest: _how_to_load(agent, entry) for digest, entry in entries.items()},
        own_versions={digest: skill.row() for digest, skill in own_versions.items()},
        how_to_load_unlisted=agent.how_to_load_unlisted.replace("{ways}", ways.to_load),
        menu=composed.text,
        names_in_menu=composed.names if agent.gets_menu(settings) else set(),
        prompt_event=agent.hook.prompt_event if agent.hook else None,
    )


def _withheld(
    agent: Agent, skills: list[Skill], listing: Listing, settings: AgentSettings
) -> set[bytes]:
    """Return the digests of the skills that the agent may not be offered, though enabled."""
    others = [other for other in agents.AGENTS if other is not agent]
    built_in_elsewhere = [folder for other in others for folder in other.built_in_folders()]
    denied = agent.denied_names(settings)
    # To deny all switches off the agent's own skills, and says nothing of the others.
    denied_singly = [pattern for pattern in denied if pattern != "*"]
    listed_as = {entry.loaded.skill.path: entry.name for entry in listing.entries}

    def is_barred(own: Loaded) -> bool:
        names = {own.skill.name, listed_as.get(own.skill.path, own.skill.name)}
        return own.state == "off" or _is_by_name_only(own.skill) or _matches(names, denied)

    barred = [own.skill for own in listing.loaded if is_barred(own)]
    usable = listed_as.keys() - {skill.path for skill in barred}
    # What the user bars in an agent stays barred there, whichever folder has another version of it.
    barred_kin = set(map(_kinship, barred))

    def is_withheld(skill: Skill) -> bool:
        return (
            skill.name in BRIDGE_NAMES
            or _matches({skill.name}, denied_singly)
            or (_kinship(skill) in barred_kin and skill.path not in usable)
            or any(is_inside(skill.path, folder) for folder in built_in_elsewhere)
            or _is_by_name_only(skill)
        )

    enabled = [skill for skill in skills if not skill.disabled]
    withheld, offered_anyway = set(), set()
    for skill in enabled:
        if is_withheld(skill):
            withheld.add(skill.digest)
        elif skill.scope != "project" or skill.path in usable:
            offered_anyway.add(skill.digest)  # whatever holds for an identical copy elsewhere
    return withheld - offered_anyway


def _is_by_name_only(skill: Skill) -> bool:
    has_policy = skill.folder is not None and codex.is_only_called_by_name(skill.folder)
    return skill.disabled_by_header or has_policy


def _matches(names: set[str], patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _own_versions(skills: list[Skill], entries: list[Entry]) -> dict[bytes, Skill]:
    """Return, by a skill's digest, the different skill that the agent lists under its name."""
    listed = [entry.loaded.skill for entry in entries if not entry.loaded.skill.disabled]
    digests = {skill.digest for skill in listed}
    by_name = first_by(listed, _kinship)
    return {
        skill.digest: by_name[_kinship(skill)]
        for skill in skills
        if skill.digest not in digests and _kinship(skill) in by_name
    }


def _kinship(skill: Skill) -> tuple[str, bool]:
    """Return what makes two skills versions of one. A project's is never one of the user's."""
    return skill.name, skill.scope == "project"


def _to_describe(
    agent: Agent,
    listed: list[Entry],
    unlisted: list[Skill],
    settings: AgentSettings,
    keep: Collection[str],
) -> dict[str, Skill]:
    """Return the skills whose descriptions must reach the model, by the names that it knows.

    Those are the ones given to `--except`, and a project's that a short budget may cut.
    """
    record = recorded_additions(settings)
    kept = set(map(folded, [*keep, *(record.kept_listed if record else [])]))
    skills = {skill.name: skill for skill in unlisted if folded(skill.name) in kept}
    is_short = agent.is_on_short_budget(settings)
    if not is_short and not agent.lists_names_only(settings):
        return skills
    for entry in listed:
        loaded = entry.loaded
        is_wanted = bool(loaded.names & kept) or (is_short and loaded.scope == "project")
        if is_wanted and loaded.state == "listed":
            skills[entry.name] = loaded.skill
    return skills


def _loads(config: Config, located: Locations, settings: AgentSettings) -> Counter[str]:
    settings.watch(places.usage_file())
    return load_counts(config, located)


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
