"""Loads and saves `mcp.json`, the list of servers, which only the user may read."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from sks.base import places, textfile
from sks.base.errors import SksError, UsageError
from sks.base.text import did_you_mean
from sks.formats import jsonc
from sks.formats.settings_file import SettingsFile
from sks.servers.server import Server
from sks.storage import trash
from sks.storage.plan import Plan
from sks.storage.trash import Trashed

PRIVATE = 0o600

_NAME = re.compile(r"\w[\w .@/-]{0,63}")
_WRAPPERS = ("mcpServers", "servers")
_TARGET_KEYS = ("command", "url", "httpUrl", "serverUrl")

_WANTED = {
    "value_error": "Give a command, or an http(s) url",
    "string_type": "Write it as text, in quotes",
    "list_type": "Write it as a list, in square brackets",
    "dict_type": "Write it as names and values, in braces",
}

ServerJson = dict[str, Any]
"""A server as a JSON file has it, with any keys that only other tools know."""
Entries = dict[str, ServerJson]


def path() -> str:
    return os.path.join(places.config_dir(), "mcp.json")


def read() -> Entries:
    """Return the entries as they are written."""
    if not os.path.exists(path()):
        return {}
    return _parse(textfile.read(path()), path())


def load() -> dict[str, Server]:
    """Return the servers by name, and make the file private if it is not."""
    with suppress(OSError):  # a pasted file is as open as the editor left it
        if os.stat(path()).st_mode & 0o077:
            os.chmod(path(), PRIVATE)
    return {name: Server.model_validate(entry) for name, entry in read().items()}


def load_if_valid() -> list[Server]:
    """Return the servers for a command that can do without them. It leaves the file as it is."""
    try:
        return [Server.model_validate(entry) for entry in read().values()]
    except SksError:
        return []


def warn_if_damaged(notify: Callable[[str], object]) -> None:
    try:
        read()
    except SksError as error:
        notify(f"{error} Until that is fixed, sks loads none of your other MCP servers.")


def require(names: Iterable[str], known: Collection[str]) -> None:
    """Raise unless each of the names is that of a known server."""
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" There are: {', '.join(known) or 'none'}."
            raise SksError(f"No server is named {name!r}.{hint}", "server_not_found")


@contextmanager
def editing(plan: Plan) -> Iterator[Entries]:
    """Yield the entries to be changed, and then check them and save just what differs.

    For each server that loses any text, the trash gets a copy of the file as it was.
    """
    data = plan.read(path(), textfile.MAX_SETTINGS_BYTES)
    before = _parse(textfile.decode(data or b""), path())
    edited = deepcopy(before)
    yield edited
    _check_all(edited, path())
    if edited == before:
        return
    for name in [name for name in before if _loses(before[name], edited.get(name))]:
        trash.keep_copy(plan, Trashed(name=name, kind="server", paths=[os.path.realpath(path())]))
    file = SettingsFile(path(), data)
    plan.write(path(), file.with_values(_in_shape_of(file.values, edited)), PRIVATE)


def restore(plan: Plan, name: str, copy: str, force: bool) -> None:
    """Take one server back from a copy of the list, and leave the others as they are now."""
    earlier = _parse(textfile.read(copy), copy)
    require([name], earlier)
    with editing(plan) as listed:
        if listed.get(name, earlier[name]) != earlier[name] and not force:
            message = f"There is a server named {name}. --force puts that in the trash instead."
            raise SksError(message, "skill_exists")
        listed[name] = earlier[name]


def _loses(old: Any, new: Any) -> bool:
    """Tell whether some text of the old value is not in the new."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_loses(value, new.get(key)) for key, value in old.items())
    return old != new and not isinstance(old, bool)


def _parse(text: str, where: str) -> Entries:
    """Return the entries in DSH's map, or in the `mcpServers` and `servers` shapes of others."""
    found = json_in(text, where)
    for wrapper in _WRAPPERS:
        if _is_wrapper(found.get(wrapper)):
            beside = {name: value for name, value in found.items() if is_entry(value)}
            found = beside | as_map(found[wrapper])
    _check_all(found, where)
    return found


def _in_shape_of(document: dict[str, Any], new: Entries) -> dict[str, Any]:
    """Return the document with these entries in place of its own. All else in it stays."""
    shaped = dict(document)
    wrappers = [key for key in _WRAPPERS if _is_wrapper(document.get(key))]
    if not wrappers:
        return new
    for key in wrappers:
        shaped[key] = dict(as_map(document[key]))
    holders = [shaped, *(shaped[key] for key in wrappers)]
    for holder in holders:
        for name in [name for name in holder if is_entry(holder[name]) and name not in new]:
            del holder[name]
    for name, entry in new.items():
        holding = [holder for holder in holders if is_entry(holder.get(name))]
        (holding or holders[1:2])[-1][name] = entry
    return shaped


def json_in(text: str, where: str) -> dict[str, Any]:
    """Return the object in a JSON text, which may have comments."""
    try:
        return jsonc.loads(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"{where} is not valid JSON: {error}.") from None


def _check_all(entries: dict[str, Any], where: str) -> None:
    """Raise unless each is a valid entry, under a valid name."""
    for name, entry in entries.items():
        try:
            check_entry(name, entry)
        except UsageError as error:
            raise _invalid(f"{where}: {error}") from None


def check_entry(name: str, entry: Any) -> None:
    """Raise unless this is a valid entry, under a valid name."""
    if not _NAME.fullmatch(name):
        raise _invalid(f"{name!r} can't name a server. Use letters, digits, - and _.")
    if not isinstance(entry, dict):
        raise _invalid(f"{name} is not a server. Expected a map of names to servers.")
    try:
        Server.model_validate(entry)
    except ValidationError as error:  # its own text would show the values
        flaw = error.errors()[0]
        place = ".".join([name, *map(str, flaw["loc"])])
        wanted = _WANTED.get(flaw["type"], "Give it another value")
        raise _invalid(f"{place} can't be used. {wanted}.") from None


def as_map(value: Any) -> Any:
    """Return a list of named entries as a map by name, and anything else as it is."""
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


def _is_wrapper(value: Any) -> bool:
    return isinstance(as_map(value), dict) and not is_entry(value)


def _invalid(message: str) -> UsageError:
    return UsageError(message, "invalid_server")
