"""Decides which skills an agent may be offered. The menu, the hook and MCP all use this."""

import shlex
from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cache, partial

from sks import agents
from sks.agent_view import menu
from sks.agent_view.view import AgentView
from sks.agents import codex, hook_command
from sks.agents.agent import Agent, AgentSkill, ListingEntry
from sks.agents.listing import Listing
from sks.agents.overrides import load_additions
from sks.agents.settings import AgentSettings
from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.base.text import fold_case, quote_for_model
from sks.config.settings import Config
from sks.skills.locator import SkillLocator
from sks.skills.skill import BRIDGE_NAMES, Skill, estimate_tokens
from sks.usage.attribution import count_loads


def build_view(
    agent_if_known: Agent | None,
    config: Config,
    locator: SkillLocator,
    settings: AgentSettings,
    keep: Collection[str] = (),
    only_for_size: bool = False,
) -> AgentView:
    """Compute an agent's view. `keep` has the names about to be passed to `--except`.

    With `only_for_size`, a menu that overflows has any names, and not the best, which is faster.
    """
    agent = agent_if_known or Agent()
    listing = Listing(agent, locator.find_skills_loaded_by(agent, config), settings)
    withheld = find_withheld_skills(agent, locator.skills, listing, settings)
    offered = [one for one in locator.skills if not one.disabled and one.digest not in withheld]
    listed = [entry for entry in listing.entries if entry.agent_skill.skill.digest not in withheld]
    certain = _filter_sure_to_load(agent, listed, settings)
    entries = first_by_key(certain, lambda entry: entry.agent_skill.skill.digest)
    own_versions = _map_to_listed_versions(offered, certain)

    winners = first_by_key(
        sorted(offered, key=lambda skill: skill.sort_key), lambda skill: skill.name
    )
    covered = entries.keys() | own_versions.keys()
    unlisted = [skill for skill in winners.values() if skill.digest not in covered]
    to_describe = _find_skills_to_describe(agent, listed, unlisted, settings, keep)
    access = _describe_how_to_search_and_load(agent_if_known)
    tokens = min(config.menu_tokens, agent.max_menu_tokens or config.menu_tokens)

    @cache
    def prioritized() -> list[Skill]:
        if only_for_size:
            return unlisted
        return menu.prioritize(unlisted, _count_loads(config, locator, settings))

    build_menu = partial(menu.build_menu, unlisted, to_describe, access, prioritized=prioritized)
    built_menu = for_server = build_menu(tokens=tokens)
    if (limit := agent.max_instruction_tokens) and estimate_tokens(built_menu.text) > limit:
        for_server = build_menu(tokens=limit)
    is_by_hook = agent.gets_menu_by_hook(settings)
    sent = built_menu if is_by_hook else for_server

    copies = Counter(skill.name for skill in locator.skills)
    listed_skills = [entry.agent_skill.skill for entry in listed]
    return AgentView(
        withheld=set(withheld),
        listed_copies={skill.path for skill in listed_skills if copies[skill.name] > 1},
        listed={digest: _describe_how_to_load(agent, entry) for digest, entry in entries.items()},
        own_versions={digest: skill.to_row() for digest, skill in own_versions.items()},
        how_to_load_unlisted=agent.how_to_load_unlisted.replace("{ways}", access.to_load),
        menu=built_menu.text,
        menu_for_server="" if is_by_hook else for_server.text,
        has_flat_hook_reply=agent.has_flat_hook_reply,
        names_in_menu=sent.names if agent.gets_menu(settings) else set(),
        prompt_event=agent.hook.prompt_event if agent.hook else None,
    )


def find_withheld_skills(
    agent: Agent, skills: list[Skill], listing: Listing, settings: AgentSettings
) -> dict[bytes, Message]:
    """Map the digest of each enabled skill that must not be offered to the agent to the reason."""
    others = [other for other in agents.AGENTS if other is not agent]
    built_in_elsewhere = [folder for other in others for folder in other.built_in_folders()]
    denied = agent.read_denied_skill_patterns(settings)
    # Denying `*` turns off the agent's own skills, but says nothing about the others.
    denied_singly = [pattern for pattern in denied if pattern != "*"]
    listed_as = {entry.agent_skill.skill.path: entry.name for entry in listing.entries}

    def is_blocked(agent_skill: AgentSkill) -> bool:
        names = {
            agent_skill.skill.name,
            listed_as.get(agent_skill.skill.path, agent_skill.skill.name),
            f"{agent_skill.plugin}:{agent_skill.skill.name}".removeprefix(":"),
        }
        return (
            agent_skill.state == "off"
            or _is_user_invoked_only(agent_skill.skill)
            or _matches_any_pattern(names, denied)
        )

    blocked = [agent_skill.skill for agent_skill in listing.loaded if is_blocked(agent_skill)]
    usable = listed_as.keys() - {skill.path for skill in blocked}
    # A skill that the user blocked in this agent stays blocked, even as a copy in another folder.
    blocked_keys = set(map(_make_version_key, blocked))

    def explain_why_withheld(skill: Skill) -> Message | None:
        if skill.name in BRIDGE_NAMES:
            return Message("it only tells a model to use sks")
        if _is_user_invoked_only(skill):
            return Message("only the user may invoke it")
        if _matches_any_pattern({skill.name}, denied_singly):
            return Message("the agent's permissions deny it")
        if _make_version_key(skill) in blocked_keys and skill.path not in usable:
            return Message("it, or the agent's own copy, is turned off in this agent")
        if any(is_inside(skill.path, folder) for folder in built_in_elsewhere):
            return Message("it is built into another agent")
        return None

    enabled = [skill for skill in skills if not skill.disabled]
    withheld, offered_anyway = {}, set()
    for skill in enabled:
        if reason := explain_why_withheld(skill):
            withheld[skill.digest] = reason
        elif skill.scope != "project" or skill.path in usable:
            offered_anyway.add(skill.digest)  # even if an identical copy elsewhere is withheld
    return {digest: reason for digest, reason in withheld.items() if digest not in offered_anyway}


def _filter_sure_to_load(
    agent: Agent, listed: list[ListingEntry], settings: AgentSettings
) -> list[ListingEntry]:
    """A plugin may be enabled only by settings that the agent doesn't read in a subfolder."""
    entries = [entry for entry in listed if agent.is_sure_to_load(entry.agent_skill)]
    if agent.reads_parent_settings or settings.start == settings.project:
        return entries
    enabled = {
        plugin for plugin, _ in agent.find_plugin_folders(settings.as_if_start_were_project())
    }
    return [
        one for one in entries if not one.agent_skill.plugin or one.agent_skill.plugin in enabled
    ]


def _is_user_invoked_only(skill: Skill) -> bool:
    has_policy = skill.folder is not None and codex.forbids_implicit_invocation(skill.folder)
    return skill.disabled_by_header or has_policy


def _matches_any_pattern(names: set[str], patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _map_to_listed_versions(skills: list[Skill], entries: list[ListingEntry]) -> dict[bytes, Skill]:
    """Map a skill's digest to the different skill that the agent lists under the same name."""
    listed = [entry.agent_skill.skill for entry in entries if not entry.agent_skill.skill.disabled]
    digests = {skill.digest for skill in listed}
    by_name = first_by_key(listed, _make_version_key)
    return {
        skill.digest: by_name[_make_version_key(skill)]
        for skill in skills
        if skill.digest not in digests and _make_version_key(skill) in by_name
    }


def _make_version_key(skill: Skill) -> tuple[str, bool]:
    """Skills with equal keys are versions of one skill. Project and user skills never are."""
    return skill.name, skill.scope == "project"


def _find_skills_to_describe(
    agent: Agent,
    listed: list[ListingEntry],
    unlisted: list[Skill],
    settings: AgentSettings,
    keep: Collection[str],
) -> list[menu.Description]:
    """Return the descriptions that the menu must carry.

    These are of the skills given to `--except`, and of what a reduced budget may cut and search
    can't make up for: the project's skills, and the agent's commands.
    """
    additions = load_additions(settings)
    kept = set(map(fold_case, [*keep, *(additions.kept_listed if additions else [])]))
    skills = {skill.name: skill for skill in unlisted if fold_case(skill.name) in kept}
    is_reduced = agent.has_reduced_budget(settings)
    for entry in listed if is_reduced or agent.lists_names_only(settings) else ():
        loaded = entry.agent_skill
        is_wanted = bool(loaded.names & kept) or (is_reduced and loaded.scope == "project")
        if is_wanted and loaded.state == "listed":
            skills[entry.name] = loaded.skill
    commands = agent.list_commands(settings) if is_reduced else []
    denied = agent.read_denied_skill_patterns(settings)
    return [
        *(
            menu.Description(
                name,
                " - ".join(filter(None, [skill.description, skill.keywords])),
                skill.scope == "project",
            )
            for name, skill in skills.items()
        ),
        *(
            menu.Description(*one)
            for one in commands
            if not _matches_any_pattern({one.name}, denied)
        ),
    ]


def _count_loads(config: Config, locator: SkillLocator, settings: AgentSettings) -> Counter[str]:
    settings.record_file_stamp(app_paths.usage_file())
    return count_loads(config, locator)


def _describe_how_to_search_and_load(agent: Agent | None) -> menu.AccessPhrases:
    """Describe the MCP tools if the agent has them in time, and always the shell commands."""
    program = shlex.quote(hook_command.find_sks_executable(prefer_name=True))
    option = f" --agent {agent.name}" if agent else ""
    to_load = f"`{program} show NAME{option}` in a shell"
    to_search = f"`{program} search WORDS{option}`"
    if agent is None or (agent.mcp and agent.has_tools_in_first_request):
        to_load = f'the get_skill_details tool of sks (section "full") or {to_load}'
        to_search = f"the search_skills tool or {to_search}"
    return menu.AccessPhrases(to_load, to_search, to_run=f"`{program} run NAME`")


def _describe_how_to_load(agent: Agent, entry: ListingEntry) -> str:
    return agent.how_to_load_listed.format(
        name=quote_for_model(entry.name), path=quote_for_model(entry.agent_skill.path)
    )
