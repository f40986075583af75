"""Lists and changes the user's servers. No result holds a secret."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sks.base import editor
from sks.base.errors import SksError, UsageError
from sks.servers import importing, server_list
from sks.servers.server import Server
from sks.servers.server_list import Entries, ServerJson
from sks.storage.plan import Consent, Plan, carry_out

_TRANSPORT_KEYS = ("command", "args", "url", "type", "transport", "transportType")


@dataclass(frozen=True)
class Fields:
    """What to set in a server's entry. Whatever is not given stays as it is."""

    command: Sequence[str] = ()
    """The program and its arguments."""
    url: str | None = None
    description: str | None = None
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """An empty value removes its key, here and in `headers`."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Listed(NamedTuple):
    """A server as a listing shows it. Of `env` and `headers`, it has only the keys."""

    name: str
    transport: str
    target: str
    description: str
    enabled: bool
    env: list[str]
    headers: list[str]


class Added(NamedTuple):
    names: list[str]
    refused: dict[str, str]
    """Why each of the others can't work, by name."""

    def record(self) -> dict[str, object]:
        refused = [{"name": name, "reason": reason} for name, reason in self.refused.items()]
        return {"added": self.names, "refused": refused}


class Edited(NamedTuple):
    name: str | None
    path: str


class Switched(NamedTuple):
    name: str
    enabled: bool


class Removed(NamedTuple):
    removed: str


def listing() -> list[Listed]:
    """Return every server, in the order of the file."""
    return [
        Listed(
            name=name,
            transport=_transport_name(server),
            target=server.shown_target(),
            description=server.description,
            enabled=server.enabled,
            env=sorted(server.env),
            headers=sorted(server.headers),
        )
        for name, server in server_list.load().items()
    ]


def add(plan: Plan, name: str, fields: Fields) -> Added:
    """Add one server, which has either a command or a URL."""
    has_one_transport = bool(fields.command) != bool(fields.url)
    if not (name and has_one_transport):
        raise UsageError("Give a name, and either --url or a command after `--`. Or use --from.")
    entry = _with_fields({}, fields)
    importing.require_workable(name, entry)
    _insert(plan, {name: entry})
    return Added([name], {})


def import_from(plan: Plan, text: str, where: str, only: str | None = None) -> Added:
    """Add the servers in another tool's settings that can work, or `only` one.

    `where` is the file that the text is from. If it is no file, the text is the current project's.
    """
    found = importing.servers_in(text, where, only)
    if only:
        server_list.require([only], found)
        found = {only: found[only]}
    elif not found:
        raise UsageError(f"{where} lists no servers.", "invalid_server")
    else:
        found.pop("sks", None)  # an agent's file names sks itself after `sks connect`
    project = importing.project_of(where)
    accepted, refused = {}, {}
    for name, foreign in found.items():
        try:
            accepted[name] = importing.converted(name, foreign, project)
        except UsageError as error:
            refused[name] = str(error)
    if refused and not accepted:
        raise UsageError(f"{where}: {' '.join(refused.values())}", "invalid_server")
    _insert(plan, accepted)
    return Added(list(accepted), refused)


def edit(plan: Plan, name: str, fields: Fields) -> Edited:
    """Set some fields of a server."""
    with server_list.editing(plan) as listed:
        server_list.require([name], listed)
        listed[name] = _with_fields(listed[name], fields)
    return Edited(name, server_list.path())


def edit_by_hand(consent: Consent, name: str | None = None) -> Edited:
    """Open the whole list in the user's editor, and check it afterwards."""
    path = server_list.path()
    if consent.dry_run:
        return Edited(name, path)
    if name:
        server_list.require([name], server_list.read())
    if not os.path.exists(path):
        carry_out(consent, Plan.create, path, b"{}\n", server_list.PRIVATE)
    editor.open_in_editor(path)
    os.chmod(path, server_list.PRIVATE)
    server_list.read()  # this raises if the user left a mistake
    return Edited(name, path)


def switch(plan: Plan, name: str, enabled: bool) -> Switched:
    """Enable or disable a server. No model can load one that is disabled."""
    with server_list.editing(plan) as listed:
        server_list.require([name], listed)
        listed[name].pop("disabled", None)
        listed[name]["enabled"] = enabled
    return Switched(name, enabled)


def remove(plan: Plan, name: str) -> Removed:
    """Remove a server. The trash keeps it."""
    with server_list.editing(plan) as listed:
        server_list.require([name], listed)
        del listed[name]
    return Removed(name)


def as_it_would_start(name: str) -> Server | None:
    """Return all that a connection to the server depends on now, or None if that can't be told."""
    with suppress(SksError, KeyError):
        return server_list.load()[name].with_env_file_read().filled_in()
    return None


def _transport_name(server: Server) -> str:
    if server.command:
        return "stdio"
    return "sse" if server.type == "sse" else "http"


def _insert(plan: Plan, new: Entries) -> None:
    """Add all of the entries or none. One that is there already, unchanged, is no conflict."""
    with server_list.editing(plan) as listed:
        for name, entry in new.items():
            if name in listed and listed[name] != entry:
                message = f"There is already a server named {name}. See `sks servers edit`."
                raise SksError(message, "already_exists")
        listed.update(new)


def _with_fields(old: ServerJson, fields: Fields) -> ServerJson:
    if fields.command and fields.url:
        raise UsageError("A server has either a command or a URL.")
    entry = dict(old)
    if transport := _transport(fields):
        entry = {key: value for key, value in old.items() if key not in _TRANSPORT_KEYS}
        entry |= transport
    if fields.description is not None:
        entry["description"] = fields.description
    if fields.cwd is not None:
        entry["cwd"] = os.path.abspath(fields.cwd) if fields.cwd else ""
    if fields.env:
        entry["env"] = _merged(entry.get("env") or {}, fields.env)
    if fields.headers:
        changed = {name.lower() for name in fields.headers}  # their names ignore letter case
        headers = (entry.get("headers") or {}).items()
        kept = {name: value for name, value in headers if name.lower() not in changed}
        entry["headers"] = _merged(kept, fields.headers)
    if entry.get("command") and any(fields.headers.values()):
        raise UsageError("Headers are for a server with a URL. This one has a command.")
    if not entry.get("command") and (fields.cwd or any(fields.env.values())):
        raise UsageError("Variables and a folder are for a server with a command, not a URL.")
    return entry


def _transport(fields: Fields) -> ServerJson:
    """Return the keys that say how to reach the server, if the fields change that."""
    if fields.command:
        program, *args = fields.command
        return {"command": program, "args": args}
    if fields.url:
        return {"url": fields.url}
    return {}


def _merged(old: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    merged = dict(old)
    for key, value in changes.items():
        if value:
            merged[key] = value
        else:
            merged.pop(key, None)
    return merged
