"""Lists and edits the user's servers. No result contains a secret."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple

from sks.base import app_paths, editor
from sks.base.errors import SksError, UsageError
from sks.base.message import Message, join
from sks.base.paths import expand_path
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.servers import importing, server_list
from sks.servers.server import Server
from sks.servers.server_list import Entries, ServerJson

_TRANSPORT_KEYS = ("command", "args", "url", "type", "transport", "transportType")

OnClash = Literal["refuse", "replace", "rename"]
"""What to do with a new server whose name a different one has."""


@dataclass(frozen=True)
class ServerFields:
    """The fields to set in a server's entry. Omitted ones are unchanged."""

    command: Sequence[str] = ()
    """The program and its arguments."""
    url: str | None = None
    description: str | None = None
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """An empty value removes its key, here and in `headers`."""
    headers: Mapping[str, str] = field(default_factory=dict)


class ServerSummary(NamedTuple):
    """A server without its secrets. `env` and `headers` have only the names."""

    name: str
    transport: str
    target: str
    description: str
    enabled: bool
    env: list[str]
    headers: list[str]
    cwd: str

    def record(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value or key != "cwd"}


class AddResult(NamedTuple):
    names: list[str]
    refused: dict[str, Message]
    """The reason why each other server can't work, by name."""

    def record(self) -> dict[str, object]:
        refused = [{"name": name, "reason": reason} for name, reason in self.refused.items()]
        return {"added": self.names, "refused": refused}


class NameClashError(SksError):
    def __init__(self, names: list[str]) -> None:
        message = Message(
            "There is already a server named {name}. To change it, use `sks servers edit`.",
            name=", ".join(names),
        )
        super().__init__(message, "already_exists")
        self.names = names


class ServerEditResult(NamedTuple):
    name: str | None
    path: str


class EnableResult(NamedTuple):
    name: str
    enabled: bool


class RemoveResult(NamedTuple):
    removed: str


def list_servers() -> list[ServerSummary]:
    return [
        ServerSummary(
            name=name,
            transport=_get_transport_name(server),
            target=server.display_target(),
            description=server.description,
            enabled=server.enabled,
            env=sorted(server.env),
            headers=sorted(server.headers),
            cwd=server.cwd,
        )
        for name, server in server_list.load_servers().items()
    ]


def add_server(plan: Plan, name: str, fields: ServerFields) -> AddResult:
    """Add one server, which has either a command or a URL."""
    has_one_transport = bool(fields.command) != bool(fields.url)
    if not (name and has_one_transport):
        raise UsageError(
            Message("Give a name, and either --url or a command after `--`. Or use --from.")
        )
    entry = _apply_fields_to_entry({}, fields)
    importing.require_usable(name, entry)
    _insert_entries(plan, {name: entry})
    return AddResult([name], {})


def import_servers(
    plan: Plan, text: str, where: str, only: str | None = None, on_clash: OnClash = "refuse"
) -> AddResult:
    """Add the usable servers from another tool's settings, or `only` one.

    `where` is the text's file. If it is not a file, the text belongs to the current project.
    """
    found = importing.parse_servers(text, where, only)
    if only:
        server_list.require_known([only], found)
        found = {only: found[only]}
    elif not found:
        raise UsageError(Message("{where} lists no servers.", where=where), "invalid_server")
    else:
        found.pop("sks", None)  # after `sks connect`, an agent's file lists sks itself
    project = importing.find_project_of_settings_file(where)
    accepted, refused = {}, {}
    for name, foreign in found.items():
        try:
            accepted[name] = importing.convert_entry(name, foreign, project)
        except UsageError as error:
            refused[name] = error.message
    if refused and not accepted:
        raise UsageError(
            join([where, join(refused.values())], ": "),
            "invalid_server",
        )
    return AddResult(_insert_entries(plan, accepted, on_clash), refused)


def edit_server(plan: Plan, name: str, fields: ServerFields) -> ServerEditResult:
    with server_list.edit_entries(plan) as listed:
        server_list.require_known([name], listed)
        listed[name] = _apply_fields_to_entry(listed[name], fields)
    return ServerEditResult(name, server_list.server_list_path())


def edit_in_editor(consent: Consent, name: str | None = None) -> ServerEditResult:
    """Open the whole list in the user's editor, and validate it afterwards."""
    path = server_list.server_list_path()
    if consent.dry_run:
        return ServerEditResult(name, path)
    if name:
        server_list.require_known([name], server_list.read_entries())
    if not os.path.exists(path):
        execute(consent, Plan.create, path, b"{}\n", server_list.PRIVATE_MODE)
    editor.open_in_editor(path)
    os.chmod(path, server_list.PRIVATE_MODE)
    server_list.read_entries()  # raises if the edited file is invalid
    return ServerEditResult(name, path)


def set_enabled(plan: Plan, name: str, enabled: bool) -> EnableResult:
    """Enable or disable a server. A model can't load a disabled one."""
    with server_list.edit_entries(plan) as listed:
        server_list.require_known([name], listed)
        listed[name].pop("disabled", None)
        listed[name]["enabled"] = enabled
    return EnableResult(name, enabled)


def remove_server(plan: Plan, name: str) -> RemoveResult:
    with server_list.edit_entries(plan) as listed:
        server_list.require_known([name], listed)
        del listed[name]
    return RemoveResult(name)


def resolve_connection_settings(name: str) -> Server | None:
    """Return the server with its variables resolved, or None if that fails."""
    with suppress(SksError, KeyError):
        return server_list.load_servers()[name].with_env_file().resolved()
    return None


def _get_transport_name(server: Server) -> str:
    if server.command:
        return "stdio"
    return "sse" if server.type == "sse" else "http"


def _insert_entries(plan: Plan, new: Entries, on_clash: OnClash = "refuse") -> list[str]:
    """Add all the entries or none, and return their names. An identical entry is no clash."""
    added = []
    with server_list.edit_entries(plan) as listed:
        taken = [name for name, entry in new.items() if listed.get(name, entry) != entry]
        if taken and on_clash == "refuse":
            raise NameClashError(taken)
        for name, entry in new.items():
            should_rename = name in taken and on_clash == "rename"
            saved_as = _find_numbered_name(name, new, listed) if should_rename else name
            listed[saved_as] = entry
            added.append(saved_as)
    return added


def _find_numbered_name(name: str, new: Entries, listed: Entries) -> str:
    """Return the first of `notes-2`, `notes-3`… that is free, or already has the same entry."""
    entry = new[name]
    numbered = (f"{name}-{number}" for number in count(2))
    return next(one for one in numbered if one not in new and listed.get(one, entry) == entry)


def _apply_fields_to_entry(old: ServerJson, fields: ServerFields) -> ServerJson:
    if fields.command and fields.url:
        raise UsageError(Message("A server has either a command or a URL."))
    entry = dict(old)
    if transport := _build_transport_keys(fields):
        if fields.command or old.get("command"):  # a new URL keeps the type, such as `sse`
            entry = {key: value for key, value in old.items() if key not in _TRANSPORT_KEYS}
        entry |= transport
    if fields.description is not None:
        entry["description"] = fields.description
    if fields.cwd:
        is_variable = fields.cwd.startswith("$")
        entry["cwd"] = (
            fields.cwd if is_variable else app_paths.to_portable_path(expand_path(fields.cwd))
        )
    elif fields.cwd is not None:
        entry.pop("cwd", None)
    if fields.env:
        entry["env"] = _apply_changes(entry.get("env") or {}, fields.env)
    if fields.headers:
        changed = {name.lower() for name in fields.headers}  # header names are case-insensitive
        headers = (entry.get("headers") or {}).items()
        kept = {name: value for name, value in headers if name.lower() not in changed}
        entry["headers"] = _apply_changes(kept, fields.headers)
    if entry.get("command") and any(fields.headers.values()):
        raise UsageError(Message("Headers are for a server with a URL. This one has a command."))
    if not entry.get("command") and (fields.cwd or any(fields.env.values())):
        raise UsageError(
            Message("Variables and a working folder apply only to a server with a command.")
        )
    return entry


def _build_transport_keys(fields: ServerFields) -> ServerJson:
    """Return the keys that say how to reach the server, if the fields set any."""
    if fields.command:
        program, *args = fields.command
        return {"command": program, "args": args}
    if fields.url:
        return {"url": fields.url}
    return {}


def _apply_changes(old: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    merged = dict(old)
    for key, value in changes.items():
        if value:
            merged[key] = value
        else:
            merged.pop(key, None)
    return merged
