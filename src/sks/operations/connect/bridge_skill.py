"""Installs the skill that teaches `sks search` to an agent that has a shell.

It goes into the agent's folder in the `project` or, without one, into the user's.
"""

import os
from importlib import resources

from sks.base import files, textfile
from sks.base.errors import SksError, UsageError
from sks.operations.connect.change import Change
from sks.skills import agents
from sks.storage import trash, writing
from sks.storage.shelf import Shelf

NAME = "sks"
_MARK = b"installed-by: sks connect"


def add(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Install the skill. A copy that was edited, or is outdated, goes to the trash."""
    path = _path(agent, project)
    with writing.exclusively(dry_run):
        installed = _installed(path)
        changed = installed != _shipped()
        if changed and not dry_run:
            if installed is not None:
                trash.put(NAME, [path])
            files.write(path, _shipped())
    return Change(path, changed)


def remove(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Remove the skill. A copy that was edited, or is outdated, goes to the trash."""
    path = _path(agent, project)
    with writing.exclusively(dry_run):
        installed = _installed(path)
        changed = installed is not None
        if changed and not dry_run:
            if installed != _shipped():
                trash.put(NAME, [path])
            files.discard(path)
            _remove_if_empty(os.path.dirname(path))
    return Change(path, changed)


def _path(agent_name: str, project: str | None) -> str:
    agent = agents.named(agent_name)
    folders = agent.project_folders(project) if project else agent.user_folders()
    if not folders:
        raise UsageError(f"{agent.name} has no project folder. Pass --global.")
    return Shelf(project).confined(os.path.join(folders[0], NAME, "SKILL.md"))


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


def _remove_if_empty(folder: str) -> None:
    if not os.path.islink(folder) and not os.listdir(folder):
        os.rmdir(folder)
