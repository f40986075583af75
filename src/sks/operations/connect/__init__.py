"""Registers `sks` with an agent: as an MCP server, or as a skill for agents that have a shell."""

import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable
from importlib.resources import files as package_files
from typing import Any, NamedTuple

import platformdirs
import tomlkit
from tomlkit.exceptions import TOMLKitError

from sks.base import files, places, textfile
from sks.base.errors import SksError, UsageError
from sks.formats import jsonc
from sks.formats.exact_text import ExactText
from sks.operations.connect.entry import Entry, require_sks, wanted
from sks.skills import agents
from sks.skills.agents import McpFile
from sks.storage import trash, writing
from sks.storage.shelf import Shelf

ENTRY = "sks"
_MAX_BYTES = 256 << 20  # ~/.claude.json also holds history
_OURS = b"installed-by: sks connect"


class Change(NamedTuple):
    path: str
    changed: bool
    entry: str = ""
    """The entry, as it would be pasted."""


def client_of(name: str) -> McpFile:
    agent = agents.named(name)
    if agent.mcp is None:
        message = f"sks can't register a server with {agent.name}. --skill works with any agent."
        raise UsageError(message)
    return agent.mcp


def server(agent: str, project: str | None, remove: bool, dry_run: bool) -> Change:
    """Add or remove the entry in the project's file or, without a project, in the user's."""
    client = client_of(agent)
    project = project if client.project_file else None
    path = Shelf(project).confined(
        f"{project}/{client.project_file}" if project else client.user_folder.path(client.user_file)
    )
    path = os.path.normpath(path)
    entry: dict[str, Any] = {"type": "stdio"} if client.key == "servers" else {}
    entry |= {"command": _command(shared=bool(project)), "args": ["mcp"]}
    if project and client.project_variable:
        entry["args"] += ["--project", client.project_variable]
    is_toml = path.endswith(".toml")
    whole = {client.key: {ENTRY: entry}}
    pasted = tomlkit.dumps(whole) if is_toml else json.dumps(whole, indent=2)

    def change(old: Any) -> Entry | None:
        if not remove:
            return wanted(old, entry, project)
        if old is not None:
            require_sks(old, entry, project)
        return None

    with writing.exclusively(dry_run):
        exists = os.path.exists(path)
        source = ExactText(textfile.read_bytes(path, _MAX_BYTES) if exists else b"", path)
        try:
            text = (_edit_toml if is_toml else _edit_json)(source.text, client.key, change)
        except (ValueError, TOMLKitError, RecursionError) as error:
            advice = f"Put this in it by hand: {_on_one_line(client.key, entry, is_toml)}"
            if remove:
                advice = f"Remove {ENTRY} from it by hand."
            raise SksError(f"{path} was left alone: {error}. {advice}", "already_exists") from None
        if text != source.text and not dry_run:
            source.lines = [text]
            files.write(path, source.encoded(), None if exists or project else 0o600)
    return Change(path, text != source.text, pasted)


def skill(agent: str, project: str | None, remove: bool, dry_run: bool) -> Change:
    """Install or remove the skill that teaches `sks search`. An edited copy is trashed."""
    known = agents.named(agent)
    folders = known.project_folders(project) if project else known.user_folders()
    if not folders:
        raise UsageError(f"{known.name} has no project folder. Pass --global.")
    path = Shelf(project).confined(os.path.join(folders[0], ENTRY, "SKILL.md"))
    shipped = package_files("sks").joinpath("data/SKILL.md").read_bytes()
    with writing.exclusively(dry_run):
        old = textfile.read_bytes(path) if os.path.lexists(path) else None
        if old is not None and _OURS not in old:
            raise SksError(f"{path} exists, and sks did not put it there.", "already_exists")
        changed = old != (None if remove else shipped)
        if changed and not dry_run:
            if old is not None and old != shipped:
                trash.put(ENTRY, [path])
            if not remove:
                files.write(path, shipped)
            else:
                files.discard(path)
                if not os.path.islink(folder := os.path.dirname(path)) and not os.listdir(folder):
                    os.rmdir(folder)
    return Change(path, changed)


def _command(shared: bool) -> str:
    """A project's file is shared with others, so it gets the bare name where that works."""
    found = shutil.which("sks")
    if shared and found:
        return "sks"
    beside = shutil.which("sks", path=sysconfig.get_path("scripts"))
    return os.path.abspath(beside or found or sys.argv[0])


def _on_one_line(key: str, entry: Entry, is_toml: bool) -> str:
    if not is_toml:
        return json.dumps({key: {ENTRY: entry}})
    table = tomlkit.inline_table()
    table.update(entry)
    return f"{ENTRY} = {table.as_string()}, under [{key}]"


def _edit_json(text: str, key: str, change: Callable[[Any], Entry | None]) -> str:
    servers = jsonc.loads(text).get(key, {})
    if not isinstance(servers, dict):
        raise ValueError(f"its {key} is not an object")
    old = servers.get(ENTRY)
    return text if (new := change(old)) == old else jsonc.assign(text, [key, ENTRY], new)


def _edit_toml(text: str, key: str, change: Callable[[Any], Entry | None]) -> str:
    document = tomlkit.parse(text)
    servers = document.unwrap().get(key, {})
    if not isinstance(servers, dict):
        raise ValueError(f"its {key} is not a table")
    old = servers.get(ENTRY)
    if (new := change(old)) == old:
        return text
    if new is None:
        del document[key][ENTRY]
    elif old is not None:
        document[key][ENTRY].update({name: it for name, it in new.items() if old.get(name) != it})
    else:
        added = (
            "\n" * bool(text)
            + "\n" * (text[-1:] not in ("", "\n"))
            + tomlkit.dumps({key: {ENTRY: new}})
        )
        document = tomlkit.parse(text + (added.replace("\n", "\r\n") if "\r\n" in text else added))
    edited = tomlkit.dumps(document)
    comments = {line.strip() for line in text.splitlines() if line.lstrip().startswith("#")}
    if comments.difference(map(str.strip, edited.splitlines())):
        raise ValueError("a comment would be lost")
    return edited
