"""Writes a config file to start from."""

import os
from typing import NamedTuple

from sks.base import files, places, textfile
from sks.base.errors import SksError
from sks.storage import trash, writing

_TEMPLATE = """\
# Folders to scan, from this file's own. `sks config` shows every setting.
scan_paths: [{scan_path}]
"""


class NewConfig(NamedTuple):
    path: str
    trashed: bool
    """Whether a different file stood there, and is now in the trash."""

    def record(self) -> dict[str, object]:
        return {"path": self.path, "trashed": self.trashed}


def init(folder: str | None = None, *, force: bool = False) -> NewConfig:
    """Write a project's config file into the folder or, without a folder, the global one."""
    if folder is not None:
        path = os.path.abspath(os.path.join(folder, places.CONFIG_NAME))
        return _write(path, scan_path=".", force=force)
    created = _write(places.global_config(), scan_path="skills", force=force)
    os.makedirs(places.own_skills(), exist_ok=True)
    return created


def _write(path: str, scan_path: str, force: bool) -> NewConfig:
    data = _TEMPLATE.format(scan_path=scan_path).encode()
    exists = os.path.lexists(path)
    if exists and not force:
        raise SksError(f"{path} already exists. Pass --force to replace it.", "already_exists")
    differs = exists and (os.path.islink(path) or textfile.read_bytes(path) != data)
    if differs:
        with writing.exclusively():
            trash.put(places.CONFIG_NAME, [path])
    files.write(path, data)
    return NewConfig(path, trashed=differs)
