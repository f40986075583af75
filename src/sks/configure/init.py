"""`sks init`: creates a config file."""

import os
from typing import NamedTuple

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry

_TEMPLATE = """\
# Folders to scan, from this file's own. `sks config` shows every setting.
scan_paths: [{scan_path}]
"""


class NewConfig(NamedTuple):
    path: str
    trashed: bool
    """Whether an existing, different file was moved to the trash."""


def init_config(plan: Plan, folder: str | None = None, *, force: bool = False) -> NewConfig:
    """Write a project's config file in the folder or, without a folder, the global one."""
    if folder is None:
        path, scan_path = app_paths.global_config_file(), "skills"
        plan.make_folder(app_paths.user_skills_dir())
    else:
        path, scan_path = os.path.abspath(os.path.join(folder, app_paths.CONFIG_NAME)), "."
    data = _TEMPLATE.format(scan_path=scan_path).encode()
    exists = os.path.lexists(path)
    if exists and not force:
        raise SksError(
            Message("{path} already exists. Pass --force to replace it.", path=path),
            "already_exists",
        )
    differs = exists and (is_symlink(path) or plan.read(path) != data)
    if differs:
        trash.move_to_trash(plan, TrashEntry(name=app_paths.CONFIG_NAME, paths=[path]))
    if differs or not exists:
        plan.create(path, data)
    return NewConfig(path, trashed=differs)
