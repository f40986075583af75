"""Loads and saves `mcp.json`, the list of servers, which only the user may read."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from sks.base import files, places, textfile
from sks.base.errors import SksError
from sks.base.prose import did_you_mean
from sks.operations.gateway import entries
from sks.operations.gateway.entries import Entries
from sks.operations.gateway.server import Server
from sks.storage import trash, writing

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
def editing(dry_run: bool) -> Iterator[Entries]:
    """Yield the entries to be changed, and then check them and save them in DSH's shape.

    If saving loses anything, the trash gets a copy of the file as it was.
    """
    with writing.exclusively(dry_run):
        before = read()
        edited = deepcopy(before)
        yield edited
        entries.check(edited, path())
        if dry_run or edited == before:
            return
        if os.path.exists(path()) and (_loses(before, edited) or _holds_more_than(before)):
            trash.put("mcp.json", [os.path.realpath(path())], copy=True)
        files.write(path(), (json.dumps(edited, indent=2) + "\n").encode(), PRIVATE)


def _loses(old: Any, new: Any) -> bool:
    """Tell whether some text of the old value is not in the new."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_loses(value, new.get(key)) for key, value in old.items())
    return old != new and not isinstance(old, bool)


def _holds_more_than(known: Entries) -> bool:
    """Tell whether the file has anything besides these entries."""
    try:
        return bool(json.loads(textfile.read(path()) or "{}") != known)
    except ValueError:  # it has comments
        return True
