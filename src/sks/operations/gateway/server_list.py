"""Loads and saves `mcp.json`, the list of servers, which only the user may read."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from sks.base import places, textfile
from sks.base.errors import SksError
from sks.base.prose import did_you_mean
from sks.formats.settings_file import SettingsFile
from sks.operations.gateway import entries
from sks.operations.gateway.entries import Entries
from sks.operations.gateway.server import Server
from sks.storage import trash
from sks.storage.plan import Plan
from sks.storage.trash import Trashed

PRIVATE = 0o600


def path() -> str:
    return os.path.join(places.config_dir(), "mcp.json")


def read() -> Entries:
    """Return the entries as they are written."""
    if not os.path.exists(path()):
        return {}
    return entries.parse(textfile.read(path()), path())


def load() -> dict[str, Server]:
    """Return the servers by name, and make the file private if it is not."""
    with suppress(OSError):  # a pasted file is as open as the editor left it
        if os.stat(path()).st_mode & 0o077:
            os.chmod(path(), PRIVATE)
    return {name: Server.model_validate(entry) for name, entry in read().items()}


def require(names: Iterable[str], known: Collection[str]) -> None:
    """Raise unless each of the names is that of a known server."""
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" There are: {', '.join(known) or 'none'}."
            raise SksError(f"No server is named {name!r}.{hint}", "server_not_found")


@contextmanager
def editing(plan: Plan) -> Iterator[Entries]:
    """Yield the entries to be changed, and then check them and save just what differs.

    If that removes any text, the trash gets a copy of the file as it was.
    """
    data = plan.read(path(), textfile.MAX_SETTINGS_BYTES)
    before = entries.parse(textfile.decode(data or b""), path())
    edited = deepcopy(before)
    yield edited
    entries.check(edited, path())
    if edited == before:
        return
    if _loses(before, edited):
        trash.keep_copy(plan, Trashed(name="mcp.json", paths=[os.path.realpath(path())]))
    file = SettingsFile(path(), data)
    plan.write(path(), file.with_values(entries.in_shape_of(file.values, edited)), PRIVATE)


def _loses(old: Any, new: Any) -> bool:
    """Tell whether some text of the old value is not in the new."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_loses(value, new.get(key)) for key, value in old.items())
    return old != new and not isinstance(old, bool)
