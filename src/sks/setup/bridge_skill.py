"""Installs the skill that teaches `sks search` to an agent that has a shell.

It goes into the agent's folder in the `project` or, without one, into the user's.
"""

import os
from importlib import resources

from sks.agents.agent import Agent
from sks.agents.settings import user_path
from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.setup.outcome import Change
from sks.skills import additions
from sks.skills.skill import BRIDGE_NAME, FORMER_BRIDGE_NAME
from sks.storage import agent_settings, trash
from sks.storage.plan import Plan
from sks.storage.store import Store
from sks.storage.trash import Trashed

_MARK = b"installed-by: sks connect"
LISTED_TOKENS = 60
"""About what the skill adds to an agent's listing."""


def add(plan: Plan, agent: Agent, project: str | None, by_setup: bool = False) -> Change:
    """Install the skill. A copy that differs goes to the trash, except that setup leaves it."""
    path = _path_for(agent, project)
    installed = _installed(path)
    former = _former_copies(agent, project)
    is_wanted = installed is None or (installed != _shipped() and not by_setup)
    if is_wanted:
        record = agent_settings.load_additions(plan)
        agent_settings.note_missing_folders(plan, record, path)
        if by_setup and not former:  # `setup --undo` leaves one that replaces the user's copy
            record.bridges[path] = agent.name
        agent_settings.save_additions(plan, record)
        if installed is not None:
            trash.put(plan, Trashed(name=BRIDGE_NAME, paths=[path]))
        plan.create(path, _shipped())
    for copy in former:
        _uninstall(plan, copy)
    return Change(path, [path] if is_wanted or former else [])


def remove(plan: Plan, agent: Agent, project: str | None) -> Change:
    """Remove the skill. A copy that was edited, or is outdated, goes to the trash."""
    path = _path_for(agent, project)
    copies = _former_copies(agent, project)
    if _installed(path) is not None:
        copies.append(path)
    for copy in copies:
        _uninstall(plan, copy)
    return Change(path, copies)


def remove_those_of_setup(plan: Plan, agent: Agent) -> list[str]:
    """Remove the agent's copies that `setup` installed, and return those that were still there."""
    paths = [path for path, owner in additions.load().bridges.items() if owner == agent.name]
    for path in paths:
        _uninstall(plan, path)
    return list(filter(_is_ours, paths))


def _uninstall(plan: Plan, path: str) -> None:
    """Remove one copy, with the folders that were made for it."""
    folder = os.path.dirname(path)
    if _is_ours(path):
        if _installed(path) != _shipped():
            trash.put(plan, Trashed(name=os.path.basename(folder), paths=[path]))
        plan.delete(path)
        plan.remove_if_empty(folder)
    record = agent_settings.load_additions(plan)
    agent_settings.remove_made_folders(plan, record, path)
    record.bridges.pop(path, None)
    agent_settings.save_additions(plan, record)


def _path_for(agent: Agent, project: str | None) -> str:
    """Return where the agent's copy goes. Of the user's folders, an unshared one is preferred."""
    folders = agent.project_folders(project) if project else unshared_folders(agent)
    if not project:
        folders += agent.user_folders()
    if not folders:
        advice = "Pass --global." if project and agent.user else "Leave out --skill."
        raise UsageError(f"{agent.name} has no such skill folder. {advice}")
    return Store(project).confined(os.path.join(folders[0], BRIDGE_NAME, "SKILL.md"))


def unshared_folders(agent: Agent) -> list[str]:
    """Return the agent's own user folders, less the one that many agents read."""
    shared = user_path("~/.agents/skills")
    return [folder for folder in agent.own_user_folders() if folder != shared]


def _is_ours(path: str) -> bool:
    return os.path.isfile(path) and _MARK in textfile.read_bytes(path)


def _former_copies(agent: Agent, project: str | None) -> list[str]:
    """Return the copy that version 2.0 installed under another name, if it is there."""
    folders = agent.project_folders(project) if project else agent.user_folders()
    path = os.path.join(folders[0], FORMER_BRIDGE_NAME, "SKILL.md")
    return [Store(project).confined(path)] if _is_ours(path) else []


def _shipped() -> bytes:
    return resources.files("sks").joinpath("data/SKILL.md").read_bytes()


def _installed(path: str) -> bytes | None:
    """Return the copy that is there, if any. Raise if the file is someone else's."""
    if not os.path.lexists(path):
        return None
    data = textfile.read_bytes(path)
    if _MARK not in data:
        raise SksError(f"{path} exists, and sks did not put it there.", "already_exists")
    return data
