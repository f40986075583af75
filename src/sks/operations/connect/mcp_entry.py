"""Registers `sks mcp` in the file where an agent lists its MCP servers.

With a `project`, that is the project's file, if the agent has one. Otherwise it is the user's.
"""

import os
import shutil
import sys
import sysconfig
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.operations.connect import entry_rules
from sks.operations.connect.change import Change
from sks.operations.connect.entry_rules import ServerJson
from sks.operations.connect.settings_file import Setting
from sks.skills import agents
from sks.skills.agents import McpFile
from sks.storage import writing
from sks.storage.shelf import Shelf

NAME = "sks"


class _Registration(NamedTuple):
    """Where an agent's entry goes, and what it says when it is new."""

    setting: Setting
    entry: ServerJson
    project: str | None
    """The project whose file it is, or None for the user's."""


def add(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Add the entry. If there is one already, what the user added to it stays."""
    setting, entry, project = _registration(agent, project)
    with writing.exclusively(dry_run):
        changed = setting.edit(
            lambda old: entry_rules.wanted(old, entry, project),
            advice=f"Put this in it by hand: {setting.on_one_line(entry)}",
            private=not project,
            dry_run=dry_run,
        )
    return Change(setting.path, changed, setting.pasteable(entry))


def remove(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Remove the entry, unless it is another server's of the same name."""
    setting, entry, project = _registration(agent, project)

    def drop(old: Any) -> None:
        if old is not None:
            entry_rules.require_sks(old, entry, project)

    with writing.exclusively(dry_run):
        advice = f"Remove {NAME} from it by hand."
        changed = setting.edit(drop, advice=advice, private=not project, dry_run=dry_run)
    return Change(setting.path, changed)


def _registration(agent_name: str, project: str | None) -> _Registration:
    agent = agents.named(agent_name)
    file = agent.mcp
    if file is None:
        message = f"sks can't register a server with {agent.name}. --skill works with any agent."
        raise UsageError(message)
    if project and file.project:
        path = os.path.join(project, file.project)
    else:
        project = None
        path = agents.user_path(file.user)
    path = os.path.normpath(Shelf(project).confined(path))
    entry = _new_entry(file, in_project=bool(project))
    return _Registration(Setting(path, [file.key, NAME]), entry, project)


def _new_entry(file: McpFile, in_project: bool) -> ServerJson:
    args = ["mcp"]
    if in_project and file.project_variable:
        args += ["--project", file.project_variable]
    entry = {"command": _program(in_project), "args": args}
    if file.key == "servers":  # VS Code's shape, which names the transport
        return {"type": "stdio", **entry}
    return entry


def _program(in_project: bool) -> str:
    """Return what starts `sks`. A project's file is shared, so it gets the bare name if it can."""
    on_path = shutil.which("sks")
    if in_project and on_path:
        return "sks"
    beside_python = shutil.which("sks", path=sysconfig.get_path("scripts"))
    return os.path.abspath(beside_python or on_path or sys.argv[0])
