"""Writes a config file to start from."""

import os
from typing import NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.storage import trash
from sks.storage.plan import Plan
from sks.storage.trash import Trashed

_TEMPLATE = """\
# Folders to scan, from this file's own. `sks config` shows every setting.
scan_paths: [{scan_path}]
"""


class NewConfig(NamedTuple):
    path: str
    trashed: bool
    """Whether a different file stood there, and is now in the trash."""


def init(plan: Plan, folder: str | None = None, *, force: bool = False) -> NewConfig:
    """Write a project's config file into the folder or, without a folder, the global one."""
    if folder is None:
        path, scan_path = places.global_config(), "skills"
        plan.make_folder(places.own_skills())
    else:
        path, scan_path = os.path.abspath(os.path.join(folder, places.CONFIG_NAME)), "."
    data = _TEMPLATE.format(scan_path=scan_path).encode()
    exists = os.path.lexists(path)
    if exists and not force:
        raise SksError(f"{path} already exists. Pass --force to replace it.", "already_exists")
    differs = exists and (os.path.islink(path) or plan.read(path) != data)
    if differs:
        trash.put(plan, Trashed(name=places.CONFIG_NAME, paths=[path]))
    if differs or not exists:
        plan.create(path, data)
    return NewConfig(path, trashed=differs)
