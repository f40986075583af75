"""Remembers what `sks` left in each installed skill's folder.

A lock that was pulled from a teammate no longer tells that, and without a receipt an untouched
skill would look edited.
"""

import os
from hashlib import sha256

from sks.base import places, records
from sks.base.errors import SksError
from sks.base.records import Versioned
from sks.storage.lockfile import Hashes
from sks.storage.plan import Plan


class Receipt(Versioned):
    folder: str = ""
    files: Hashes = {}
    source_hash: str | None = None
    """The `hash` that the lock had for these files."""
    executable: list[str] | None = None
    """The files that the source had as executable, or None if that was not recorded."""
    agents: list[str] | None = None
    """The agents that the lock had it linked into."""


def of(folder: str, plan: Plan | None = None) -> Receipt | None:
    """Return the folder's receipt. A damaged one counts as none, and a newer one is refused."""
    try:
        receipt = (plan.load if plan else records.load)(_path(folder), Receipt)
    except SksError as error:
        if error.code == "newer_format":
            raise
        return None
    return receipt if receipt.folder == folder else None


def keep(
    plan: Plan,
    folder: str,
    files: Hashes | None,
    executable: list[str] | None = None,
    agents: list[str] | None = None,
    source_hash: str | None = None,
) -> None:
    """Bring the folder's receipt up to date. What is None stays, and a new one needs `files`."""
    old = of(folder, plan)
    if old is None and files is None:
        return
    given = {"files": files, "executable": executable, "agents": agents, "source_hash": source_hash}
    changes = {key: value for key, value in given.items() if value is not None}
    new = (old or Receipt(folder=folder)).model_copy(update=changes)
    new.agents = new.agents or None
    if new != old:
        plan.write(_path(folder), records.encoded(new))


def drop(plan: Plan, folder: str) -> None:
    if of(folder, plan):
        plan.delete(_path(folder))


def _path(folder: str) -> str:
    name = sha256(os.fsencode(folder)).hexdigest()[:32]
    return os.path.join(places.data_dir(), "receipts", f"{name}.json")
