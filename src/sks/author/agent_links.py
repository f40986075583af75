"""`sks link SKILL --agent`: gives agents a skill that is in the library, or takes it away."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent
from sks.author.link import LinkedSkill
from sks.base import app_paths
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside, is_symlink_to, resolve_parent, resolves_inside
from sks.base.platforms import is_symlink, read_symlink
from sks.changes.plan import Plan
from sks.config.trust import Grant
from sks.install import lock_trust
from sks.install.state import linked_skills, receipts
from sks.install.state.agent_symlinks import (
    SymlinkIndex,
    list_skill_symlinks,
    warn_if_listed_despite_flag,
)
from sks.install.state.store import InstalledSkill, Store, find_installed
from sks.library import Library
from sks.skills.skill import Skill


class UnlinkResult(NamedTuple):
    name: str
    removed: list[str]


def link_into_agents(
    plan: Plan, library: Library, reference: str, agent_names: Sequence[str], local: bool = False
) -> list[LinkedSkill]:
    """Symlink a skill into each agent's folder, in the project if the skill or link is local."""
    skill = library.find_one(reference)
    folder = _require_folder(skill)
    store = Store.for_scope(library.project, local or skill.scope == "project")
    if store.project and not resolves_inside(folder, store.project):
        lock_trust.add_grant(plan, store.project, Grant(paths=[os.path.realpath(folder)]))
    results, to_link = [], []
    for agent in _get_agents(agent_names):
        present = _list_paths_in_agent(library, agent, skill, store)
        results += [LinkedSkill(skill.name, path, folder, new=False) for path in present]
        if not present:
            to_link.append(agent.name)
    links = store.find_missing_symlinks(to_link, folder)
    for link in links if skill.disabled_by_header else ():
        warn_if_listed_despite_flag(library, skill.name, link)
    installed = find_installed(library.project, skill.path)
    if installed and installed.store == store:
        _save_agents(plan, installed, {*installed.entry.agents, *to_link})
        for link in links:
            store.add_symlink(plan, link, folder)
    else:
        linked_skills.add_symlinks(plan, store, dict.fromkeys(links, folder), library.notify)
    return results + [LinkedSkill(skill.name, link, folder, new=True) for link in links]


def unlink_from_agents(
    plan: Plan, library: Library, reference: str, agent_names: Sequence[str], local: bool = False
) -> UnlinkResult:
    """Delete the agents' symlinks to a skill. Its files, and other agents' symlinks, stay."""
    skill = library.find_one(reference)
    store = Store.for_scope(library.project, local or skill.scope == "project")
    chosen = _get_agents(agent_names)
    paths = [
        path for agent in chosen for path in _list_paths_in_agent(library, agent, skill, store)
    ]
    links = list(first_by_key(paths, resolve_parent).values())
    symlinks = SymlinkIndex(list_skill_symlinks(library.project))
    for link in links:
        store.require_in_project(os.path.dirname(link))
        _require_removable(link, skill)
        for other in set(symlinks.find_symlinks_to(link)).difference(links):
            if is_symlink_to(other, link):  # it must not break
                target = store.format_symlink_target(other, os.path.realpath(link))
                plan.symlink(other, target, replacing=read_symlink(other))
        plan.delete(link)
    gone = set(map(resolve_parent, links))
    installed = find_installed(library.project, skill.path)
    if installed and installed.store == store:
        own = {
            agent.name: store.symlink_path(agent, installed.folder)
            for agent in _get_agents(installed.entry.agents)
        }
        kept = {name for name, link in own.items() if link and resolve_parent(link) not in gone}
        _save_agents(plan, installed, kept - {agent.name for agent in chosen})
    records = linked_skills.RecordIndex(linked_skills.load_for_skills([skill.name]))
    linked_skills.update(plan, drop=[records.select_symlinks(links)])
    _report_agents_that_share(library, skill, store, chosen, gone)
    return UnlinkResult(skill.name, links)


def _get_agents(names: Sequence[str]) -> list[Agent]:
    return list(dict.fromkeys(map(agents.get_by_name, names)))


def _require_folder(skill: Skill) -> str:
    if skill.folder is None:
        message = Message(
            "{name} is not linked into any agent, because agents don't load scripts.",
            name=skill.name,
        )
        raise UsageError(message)
    return skill.folder


def _list_paths_in_agent(library: Library, agent: Agent, skill: Skill, store: Store) -> list[str]:
    """Return the folders and symlinks through which an agent loads the skill."""
    tops = agent.project_folders(store.project) if store.project else agent.user_folders()
    folders = map(os.path.dirname, library.locations(skill))
    return [
        folder
        for folder in folders
        if os.path.dirname(folder) in tops
        or (agent.loads_nested and any(is_inside(folder, top) for top in tops))
    ]


def _require_removable(link: str, skill: Skill) -> None:
    is_in_store = os.path.dirname(resolve_parent(link)) == os.path.realpath(
        app_paths.user_skills_dir()
    )
    if is_in_store or not is_symlink(link):
        message = Message(
            "{path} is the skill itself, and not a symlink. To remove it everywhere, run `sks rm "
            "{name}`.",
            path=link,
            name=skill.name,
        )
        raise SksError(message, "not_deletable")


def _save_agents(plan: Plan, installed: InstalledSkill, names: set[str]) -> None:
    entry = installed.store.load_lock(plan).skills[installed.name]
    entry.agents = sorted(names)
    installed.store.set_entries(plan, {installed.name: entry})
    receipts.save(plan, installed.folder, None, agents=entry.agents)


def _report_agents_that_share(
    library: Library, skill: Skill, store: Store, chosen: list[Agent], gone: set[str]
) -> None:
    """Agents read each other's folders, so one symlink may have served several."""
    for agent in agents.list_installed():
        paths = set(map(resolve_parent, _list_paths_in_agent(library, agent, skill, store)))
        if agent not in chosen and paths and paths <= gone:
            library.notify(
                Message(
                    "{title} reads the same folder, so it loses {name} too. To give it back, pass "
                    "--agent {agent} to `sks link`.",
                    title=agent.title,
                    name=skill.name,
                    agent=agent.name,
                )
            )
