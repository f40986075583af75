"""Installs the skill that teaches `sks search` to an agent that has a shell.

It goes into the agent's folder in the `project` or, without one, into the user's.
"""

import os
from importlib import resources

from sks import agents
from sks.agents.agent import Agent
from sks.agents.settings import user_path
from sks.base import files, textfile
from sks.base.errors import SksError, UsageError
from sks.operations.connect import ledger
from sks.operations.connect.change import Change
from sks.skills import additions, bridge
from sks.storage import trash, writing
from sks.storage.shelf import Shelf

_MARK = b"installed-by: sks connect"
LISTED_TOKENS = 60
"""About what the skill adds to an agent's listing."""


def add(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Install the skill. A copy that was edited, or is outdated, goes to the trash."""
    with writing.exclusively(dry_run):
        return install(agents.named(agent), project, dry_run=dry_run)


def remove(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Remove the skill. A copy that was edited, or is outdated, goes to the trash."""
    named = agents.named(agent)
    path = path_for(named, project)
    with writing.exclusively(dry_run):
        copies = _former_copies(named, project)
        if _installed(path) is not None:
            copies.append(path)
        if not dry_run:
            for copy in copies:
                uninstall(copy)
    return Change(path, copies)


def install(agent: Agent, project: str | None, *, dry_run: bool, by_setup: bool = False) -> Change:
    """Do the work of `add`, except that setup leaves an edited copy. The caller holds the lock."""
    path = path_for(agent, project)
    installed = _installed(path)
    former = _former_copies(agent, project)
    is_wanted = installed is None or (installed != _shipped() and not by_setup)
    if is_wanted and not dry_run:
        record = additions.load()
        ledger.note_missing_folders(record, path)
        if by_setup and not former:  # one that takes the place of the user's own is theirs too
            record.bridges[path] = agent.name
        ledger.save(record)
        if installed is not None:
            trash.put(bridge.NAME, [path])
        files.write(path, _shipped())
    if not dry_run:
        for copy in former:
            uninstall(copy)
    return Change(path, [path] if is_wanted or former else [])


def uninstall(path: str) -> None:
    """Remove one copy, with the folders that were made for it. The caller holds the lock."""
    record = additions.load()
    folder = os.path.dirname(path)
    if is_ours(path):
        if _installed(path) != _shipped():
            trash.put(os.path.basename(folder), [path])
        files.discard(path)
        if not os.path.islink(folder) and not os.listdir(folder):
            os.rmdir(folder)
    ledger.remove_made_folders(record, path)
    record.bridges.pop(path, None)
    ledger.save(record)


def remove_those_of_setup(agent: Agent, dry_run: bool) -> list[str]:
    """Remove the agent's copies that `setup` installed, and return those that were still there."""
    paths = [path for path, owner in additions.load().bridges.items() if owner == agent.name]
    present = list(filter(is_ours, paths))
    if not dry_run:
        for path in paths:
            uninstall(path)
    return present


def path_for(agent: Agent, project: str | None) -> str:
    """Return where the agent's copy goes. Of the user's folders, an unshared one is preferred."""
    folders = agent.project_folders(project) if project else unshared_folders(agent)
    if not project:
        folders += agent.user_folders()
    if not folders:
        advice = "Pass --global." if project and agent.user else "Leave out --skill."
        raise UsageError(f"{agent.name} has no such skill folder. {advice}")
    return Shelf(project).confined(os.path.join(folders[0], bridge.NAME, "SKILL.md"))


def unshared_folders(agent: Agent) -> list[str]:
    """Return the agent's own user folders, less the one that many agents read."""
    shared = user_path("~/.agents/skills")
    return [folder for folder in agent.own_user_folders() if folder != shared]


def is_ours(path: str) -> bool:
    return os.path.isfile(path) and _MARK in textfile.read_bytes(path)


def _former_copies(agent: Agent, project: str | None) -> list[str]:
    """Return the copy that version 2.0 installed under another name, if it is there."""
    folders = agent.project_folders(project) if project else agent.user_folders()
    path = os.path.join(folders[0], bridge.FORMER_NAME, "SKILL.md")
    return [Shelf(project).confined(path)] if is_ours(path) else []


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
