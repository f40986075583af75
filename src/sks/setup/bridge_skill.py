"""Installs the *bridge skill*, which teaches an agent without MCP to run `sks search`.

It goes in the agent's folder in `project` or, without a project, in its user-level folder.
"""

import os
from importlib import resources

from sks.agent_settings import editor
from sks.agents import added_settings
from sks.agents.agent import Agent
from sks.agents.settings import expand_user_path
from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.install.state.store import Store
from sks.setup.outcome import ConnectResult
from sks.skills.skill import BRIDGE_NAME, FORMER_BRIDGE_NAME

_MARK = b"installed-by: sks connect"
LISTED_TOKENS = 60
"""Roughly what the skill adds to an agent's listing."""


def install(plan: Plan, agent: Agent, project: str | None, by_setup: bool = False) -> ConnectResult:
    """Install the skill. An edited copy goes to the trash, unless `by_setup`, which keeps it."""
    path = _choose_install_path(agent, project)
    installed = _read_installed(path)
    former = _find_copies_under_old_name(agent, project)
    is_wanted = installed is None or (installed != _read_packaged_content() and not by_setup)
    if is_wanted:
        record = editor.load_additions(plan)
        editor.record_new_folders(plan, record, path)
        if by_setup and not former:  # `setup --undo` must keep one that replaced the user's copy
            record.bridges[path] = agent.name
        editor.save_additions(plan, record)
        if installed is not None:
            trash.move_to_trash(plan, TrashEntry(name=BRIDGE_NAME, paths=[path]))
        plan.create(path, _read_packaged_content())
    for copy in former:
        _remove_copy(plan, copy)
    return ConnectResult(path, [path] if is_wanted or former else [])


def uninstall(plan: Plan, agent: Agent, project: str | None) -> ConnectResult:
    """Remove the skill. An edited or outdated copy goes to the trash."""
    path = _choose_install_path(agent, project)
    copies = _find_copies_under_old_name(agent, project)
    if _read_installed(path) is not None:
        copies.append(path)
    for copy in copies:
        _remove_copy(plan, copy)
    return ConnectResult(path, copies)


def uninstall_setup_copies(plan: Plan, agent: Agent) -> list[str]:
    """Remove the copies that `setup` installed, and return those that still existed."""
    paths = [path for path, owner in added_settings.load().bridges.items() if owner == agent.name]
    for path in paths:
        _remove_copy(plan, path)
    return list(filter(_was_installed_by_sks, paths))


def _remove_copy(plan: Plan, path: str) -> None:
    """Remove one copy, and the folders that were created for it."""
    folder = os.path.dirname(path)
    if _was_installed_by_sks(path):
        if _read_installed(path) != _read_packaged_content():
            trash.move_to_trash(plan, TrashEntry(name=os.path.basename(folder), paths=[path]))
        plan.delete(path)
        plan.remove_if_empty(folder)
    record = editor.load_additions(plan)
    editor.remove_created_folders(plan, record, path)
    record.bridges.pop(path, None)
    editor.save_additions(plan, record)


def _choose_install_path(agent: Agent, project: str | None) -> str:
    """Return where the agent's copy goes, preferring a folder that no other agent reads."""
    folders = agent.project_folders(project) if project else list_unshared_folders(agent)
    if not project:
        folders += agent.user_folders()
    if not folders:
        advice = "Pass --global." if project and agent.user else "Leave out --skill."
        raise UsageError(
            Message("{name} has no skill folder there. {advice}", name=agent.name, advice=advice)
        )
    return Store(project).require_in_project(os.path.join(folders[0], BRIDGE_NAME, "SKILL.md"))


def list_unshared_folders(agent: Agent) -> list[str]:
    """Return the agent's user-level folders, without the shared `~/.agents/skills`."""
    shared = expand_user_path("~/.agents/skills")
    return [folder for folder in agent.own_user_folders() if folder != shared]


def _was_installed_by_sks(path: str) -> bool:
    return os.path.isfile(path) and _MARK in textfile.read_bytes(path)


def _find_copies_under_old_name(agent: Agent, project: str | None) -> list[str]:
    """Return the copy that version 2.0 installed under another name, if it exists."""
    folders = agent.project_folders(project) if project else agent.user_folders()
    path = os.path.join(folders[0], FORMER_BRIDGE_NAME, "SKILL.md")
    return [Store(project).require_in_project(path)] if _was_installed_by_sks(path) else []


def _read_packaged_content() -> bytes:
    return resources.files("sks").joinpath("data/SKILL.md").read_bytes()


def _read_installed(path: str) -> bytes | None:
    """Return the installed copy, if any. Raise if sks did not write the file."""
    if not os.path.lexists(path):
        return None
    data = textfile.read_bytes(path)
    if _MARK not in data:
        raise SksError(
            Message("{path} exists, and sks did not put it there.", path=path), "already_exists"
        )
    return data
