"""Reads and checks the entries of servers, in the shapes that other tools write too."""

import re
from typing import Any

from pydantic import ValidationError

from sks.base.errors import UsageError
from sks.formats import jsonc
from sks.operations.gateway.server import Server

_NAME = re.compile(r"\w[\w .@/-]{0,63}")
_WRAPPERS = ("mcpServers", "servers")
_TARGET_KEYS = ("command", "url", "httpUrl", "serverUrl")

ServerJson = dict[str, Any]
"""A server as a JSON file has it, with any keys that only other tools know."""
Entries = dict[str, ServerJson]


def parse(text: str, where: str) -> Entries:
    """Return the entries in DSH's map, or in the `mcpServers` and `servers` shapes of others."""
    found = json_in(text, where)
    for wrapper in _WRAPPERS:
        if _is_wrapper(found.get(wrapper)):
            beside = {name: value for name, value in found.items() if is_entry(value)}
            found = beside | as_map(found[wrapper])
    check(found, where)
    return found


def in_shape_of(document: dict[str, Any], new: Entries) -> dict[str, Any]:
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


def check(entries: dict[str, Any], where: str) -> None:
    """Raise unless each is a valid entry, under a valid name."""
    for name, entry in entries.items():
        try:
            check_one(name, entry)
        except UsageError as error:
            raise _invalid(f"{where}: {error}") from None


def check_one(name: str, entry: Any) -> None:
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
        raise _invalid(f"{place}: {flaw['msg']}.") from None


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
