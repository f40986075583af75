"""Loads and saves `mcp.json`, the user's list of servers, which only they may read."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from sks.base import app_paths, textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import did_you_mean
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.formats import jsonc
from sks.formats.settings_file import SettingsFile
from sks.servers.server import Server

PRIVATE_MODE = 0o600

_NAME = re.compile(r"\w[\w .@/-]{0,63}")
_WRAPPERS = ("mcpServers", "servers")
_TARGET_KEYS = ("command", "url", "httpUrl", "serverUrl")

_ADVICE_BY_ERROR = {
    "value_error": Message("Give a command, or an http(s) url"),
    "string_type": Message("Write it as text, in quotes"),
    "list_type": Message("Write it as a list, in square brackets"),
    "dict_type": Message("Write it as names and values, in braces"),
}

ServerJson = dict[str, Any]
"""A server's raw JSON, including any keys that only other tools use."""
Entries = dict[str, ServerJson]


def server_list_path() -> str:
    return os.path.join(app_paths.config_dir(), "mcp.json")


def read_entries() -> Entries:
    """Return the raw entries."""
    if not os.path.exists(server_list_path()):
        return {}
    return _parse_server_map(textfile.read(server_list_path()), server_list_path())


def list_names_if_readable() -> list[str]:
    with suppress(SksError):
        return list(read_entries())
    return []


def load_servers() -> dict[str, Server]:
    """Return the servers by name, and make the file private if it is not."""
    with suppress(OSError):  # an editor may have created it readable by all
        if os.stat(server_list_path()).st_mode & 0o077:
            os.chmod(server_list_path(), PRIVATE_MODE)
    return {name: Server.model_validate(entry) for name, entry in read_entries().items()}


def require_known(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or Message(
                " There are: {known}.", known=", ".join(known) or "none"
            )
            raise SksError(
                Message("No server is named {name!r}.{hint}", name=name, hint=hint),
                "server_not_found",
            )


@contextmanager
def edit_entries(plan: Plan) -> Iterator[Entries]:
    """Yield the entries for editing, then validate them and save what changed.

    If a server loses any value, the trash gets a copy of the old file.
    """
    data = plan.read(server_list_path(), textfile.MAX_SETTINGS_BYTES)
    before = _parse_server_map(textfile.decode(data or b""), server_list_path())
    edited = deepcopy(before)
    yield edited
    _validate_entries(edited, server_list_path())
    if edited == before:
        return
    for name in [name for name in before if _loses_data(before[name], edited.get(name))]:
        trash.copy_to_trash(
            plan, TrashEntry(name=name, kind="server", paths=[os.path.realpath(server_list_path())])
        )
    file = SettingsFile(server_list_path(), data)
    plan.write(server_list_path(), file.render(_replace_entries(file.values, edited)), PRIVATE_MODE)


def restore_server(plan: Plan, name: str, copy: str, force: bool) -> None:
    """Restore one server from a copy of the list, leaving the others as they are."""
    earlier = _parse_server_map(textfile.read(copy), copy)
    require_known([name], earlier)
    with edit_entries(plan) as listed:
        if listed.get(name, earlier[name]) != earlier[name] and not force:
            message = Message(
                "There is already a server named {name}. To move it to the trash and "
                "restore, pass --force.",
                name=name,
            )
            raise SksError(message, "skill_exists")
        listed[name] = earlier[name]


def _loses_data(old: Any, new: Any) -> bool:
    """Return whether any value in `old` is missing from `new`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_loses_data(value, new.get(key)) for key, value in old.items())
    return old != new and not isinstance(old, bool)


def _parse_server_map(text: str, where: str) -> Entries:
    """Parse a plain map of servers, or one under `mcpServers` or `servers`."""
    found = parse_json(text, where)
    for wrapper in _WRAPPERS:
        if _is_map_of_servers(found.get(wrapper)):
            beside = {name: value for name, value in found.items() if is_entry(value)}
            found = beside | list_to_map(found[wrapper])
    _validate_entries(found, where)
    return found


def _replace_entries(document: dict[str, Any], new: Entries) -> dict[str, Any]:
    """Put the entries into the document, keeping its layout and other keys."""
    shaped = dict(document)
    wrappers = [key for key in _WRAPPERS if _is_map_of_servers(document.get(key))]
    if not wrappers:
        return new
    for key in wrappers:
        shaped[key] = dict(list_to_map(document[key]))
    containers = [shaped, *(shaped[key] for key in wrappers)]
    for container in containers:
        for name in [name for name in container if is_entry(container[name]) and name not in new]:
            del container[name]
    for name, entry in new.items():
        existing = [container for container in containers if is_entry(container.get(name))]
        (existing or containers[1:2])[-1][name] = entry
    return shaped


def parse_json(text: str, where: str) -> dict[str, Any]:
    try:
        return jsonc.loads(text)
    except json.JSONDecodeError as error:
        message = Message(
            "{where} is not valid JSON: {cause} at line {line}, column {column}.",
            cause=error.msg,
            where=where,
            line=error.lineno,
            column=error.colno,
        )
        raise _invalid_server_error(message) from None
    except (ValueError, RecursionError) as error:
        raise _invalid_server_error(
            Message("{where} is not valid JSON: {error}.", where=where, error=error)
        ) from None


def _validate_entries(entries: dict[str, Any], where: str) -> None:
    for name, entry in entries.items():
        try:
            validate_entry(name, entry)
        except UsageError as error:
            raise _invalid_server_error(
                Message("{where}: {error}", where=where, error=error)
            ) from None


def validate_entry(name: str, entry: Any) -> None:
    if not _NAME.fullmatch(name):
        raise _invalid_server_error(
            Message("{name!r} is not a valid server name. Use letters, digits, - and _.", name=name)
        )
    if not isinstance(entry, dict):
        raise _invalid_server_error(
            Message("{name} is not a server. Expected a map of names to servers.", name=name)
        )
    try:
        Server.model_validate(entry)
    except ValidationError as error:  # pydantic's message would show the values
        detail = error.errors()[0]
        key_path = ".".join([name, *map(str, detail["loc"])])
        advice = _ADVICE_BY_ERROR.get(detail["type"], Message("Give it another value"))
        raise _invalid_server_error(
            Message("{key_path} is invalid. {advice}.", key_path=key_path, advice=advice)
        ) from None


def list_to_map(value: Any) -> Any:
    """Convert a list of entries with `name` keys to a map. Anything else is unchanged."""
    if not isinstance(value, list):
        return value
    by_name = {}
    for item in value:
        if not (isinstance(item, dict) and "name" in item):
            return value
        entry = dict(item)
        name = str(entry.pop("name"))
        by_name[name] = entry
    return by_name


def is_entry(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in _TARGET_KEYS)


def _is_map_of_servers(value: Any) -> bool:
    return isinstance(list_to_map(value), dict) and not is_entry(value)


def _invalid_server_error(message: Message) -> UsageError:
    return UsageError(message, "invalid_server")
