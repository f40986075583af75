"""Finds and creates the symlinks through which agents load a skill that sks installed."""

import os
from collections.abc import Callable

from sks import agents
from sks.agents import codex
from sks.agents.agent import Agent
from sks.agents.overrides import load_additions
from sks.agents.settings import AgentSettings
from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import (
    is_inside,
    is_symlink_to,
    resolve_parent,
    resolve_symlink_target,
    self_and_ancestors,
)
from sks.base.platforms import is_symlink, is_symlink_entry
from sks.changes.plan import Plan
from sks.config.agent_folders import list_project_skill_folders
from sks.install.source.selecting import Candidate
from sks.install.state import receipts
from sks.install.state.store import InstalledSkill, Store, find_file_in_the_way
from sks.library import Library


class LinkTargets:
    """Chooses the agents to link a new skill into: by default, those that `setup` configured.

    A project's skills get no links by default, because the project's agent folders belong to the
    team.
    """

    def __init__(self, store: Store, notify: Callable[[Message], object], declined: bool) -> None:
        self._agents = [] if declined or store.project else _list_agents_that_are_set_up()
        self._notify = notify

    def choose_agents_for_candidate(
        self, candidate: Candidate, folder: str, requested: list[str]
    ) -> list[str]:
        """Return the agents for a skill from a source that will be installed in `folder`."""
        if not candidate.is_folder:
            if requested:
                self._notify(
                    Message(
                        "{name} is not linked into any agent, because agents don't load scripts.",
                        name=candidate.name,
                    )
                )
            return []
        if codex.forbids_implicit_invocation(candidate.install_path):
            return requested  # only Codex obeys that policy, and other agents read its folder too
        return self.choose_agents_for_skill(folder, requested, candidate.disabled)

    def choose_agents_for_skill(
        self, folder: str, requested: list[str], is_disabled: bool = False
    ) -> list[str]:
        """Return the requested agents, plus each configured one that would not see the skill.

        Agents read each other's folders, so one symlink may serve several.
        """
        chosen = list(map(agents.get_by_name, requested))
        for agent in self._agents:
            if is_disabled and not agent.obeys_disabled_flag:
                continue  # it would offer its model a skill that only the user may invoke
            served = {other.user_folders()[0] for other in chosen if other.user}
            if served.isdisjoint(agent.user_folders()) and self._can_link_into(agent, folder):
                chosen.append(agent)
        return [agent.name for agent in chosen]

    def _can_link_into(self, agent: Agent, folder: str) -> bool:
        for skills_folder in agent.user_folders():
            link_path = os.path.join(skills_folder, os.path.basename(folder))
            is_same_path = resolve_parent(link_path) == resolve_parent(folder)
            is_this_skill = is_same_path or is_symlink_to(link_path, folder)
            if os.path.lexists(link_path) and not is_this_skill:
                self._notify(
                    Message(
                        "Not linked into {title}, which already has {link_path}.",
                        title=agent.title,
                        link_path=link_path,
                    )
                )
                return False
        nearest = next(filter(os.path.lexists, self_and_ancestors(agent.user_folders()[0])))
        if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
            self._notify(
                Message(
                    "Not linked into {title}, because {nearest} is not a writable folder.",
                    title=agent.title,
                    nearest=nearest,
                )
            )
            return False
        return True


def _list_agents_that_are_set_up() -> list[Agent]:
    """A hook that sks did not add on this machine comes from settings shared with another."""
    settings = AgentSettings()
    recorded = load_additions(settings)
    names = recorded.list_configured_agents() if recorded else set()
    with_hook = (
        {one.agent for one in recorded.additions if one.purpose == "hook"} if recorded else set()
    )
    return [
        agent
        for agent in agents.AGENTS
        if agent.user
        if agent.name in names or (agent.name not in with_hook and agent.find_sks_hooks(settings))
    ]


def warn_if_listed_despite_flag(library: Library, name: str, link: str) -> None:
    """For a new symlink to a disabled skill, name each agent there that ignores its flag."""
    for agent in agents.list_installed():
        folders = [*agent.user_folders(), *agent.project_folders(library.project)]
        if not agent.obeys_disabled_flag and any(is_inside(link, folder) for folder in folders):
            reason = Message("to hide it, run `sks disable`.")
            library.notify(
                Message(
                    "{title} may still list {name}: {reason}",
                    title=agent.title,
                    name=name,
                    reason=reason,
                )
            )


def list_skill_symlinks(project: str) -> list[str]:
    """List the symlinks directly inside sks's and the agents' skill folders."""
    folders = [app_paths.user_skills_dir(), app_paths.project_skills_dir(project)]
    folders += list_project_skill_folders(project)
    folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
    existing = [folder for folder in folders if os.path.isdir(folder)]
    links: list[str] = []
    for folder in first_by_key(existing, os.path.realpath).values():
        links += [child.path for child in os.scandir(folder) if is_symlink_entry(child)]
    return sorted(links)


class SymlinkIndex:
    """Looks up symlinks by their target."""

    def __init__(self, paths: list[str]) -> None:
        self._by_target: dict[str, list[str]] = {}
        for link in first_by_key(filter(is_symlink, paths), resolve_parent).values():
            self._by_target.setdefault(resolve_symlink_target(link), []).append(link)

    def find_symlinks_to(self, path: str) -> list[str]:
        """Return the symlinks that lead to a path, directly or through each other."""
        found = [path]
        for target in found:
            links = self._by_target.get(resolve_parent(target), [])
            found += [link for link in links if link not in found]
        return found[1:]


def filter_creatable(
    plan: Plan, links: list[str], notify: Callable[[Message], object]
) -> list[str]:
    """Skip the symlinks that can't be created. The menu gives the agent those skills."""
    creatable = []
    for link in links:
        cause = plan.why_no_symlinks
        if file := find_file_in_the_way(link):
            cause = Message(
                "{file} is a file, as git writes a symlink without core.symlinks.", file=file
            )
        if cause:
            notify(
                Message(
                    "Agents get the skill through the menu, because {link} is not created: {cause}",
                    link=link,
                    cause=cause,
                )
            )
        else:
            creatable.append(link)
    return creatable


def update_symlinks(
    plan: Plan,
    installed: InstalledSkill,
    agent_names: list[str],
    notify: Callable[[Message], object],
) -> list[str]:
    """Remove a skill's stale symlinks. Create and return the ones that these agents lack."""
    missing = installed.store.find_missing_symlinks(agent_names, installed.folder)
    missing = filter_creatable(plan, missing, notify)
    for link in find_stale_symlinks(installed):
        plan.delete(link)
    for link in missing:
        installed.store.add_symlink(plan, link, installed.folder)
    return missing


def find_stale_symlinks(installed: InstalledSkill) -> list[str]:
    """Return the symlinks for agents that the skill's lock entry no longer lists."""

    def links_by_real_path(agent_names: list[str]) -> dict[str, str]:
        known = map(agents.get_by_name, agent_names)
        links = (installed.store.symlink_path(agent, installed.folder) for agent in known)
        return {resolve_parent(link): link for link in links if link}

    receipt = receipts.load(installed.folder)
    wanted = links_by_real_path(installed.entry.agents)
    return [
        link
        for link_path, link in links_by_real_path((receipt and receipt.agents) or []).items()
        if link_path not in wanted and is_symlink_to(link, installed.folder)
    ]
