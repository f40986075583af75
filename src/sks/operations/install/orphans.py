"""Finds the skills that `sks` installed and that have since left the lock."""

import os
from typing import NamedTuple

from sks import agents
from sks.base import git, places
from sks.base.errors import SksError
from sks.base.names import composed
from sks.base.paths import leads_into, real_place
from sks.skills import agent_roots
from sks.storage import lockfile, receipts
from sks.storage.links import LinkIndex, links_in_skill_folders, target_of
from sks.storage.lockfile import Lock
from sks.storage.shelf import Shelf


class Orphan(NamedTuple):
    """A skill that has a receipt, but no entry in the lock."""

    name: str
    folder: str
    """Where it was installed. If git has removed the folder, only the links are left."""
    links: list[str]
    edited: list[str]
    """The files that were changed, added or removed since `sks` left them."""


def find(shelf: Shelf, lock: Lock, project: str) -> list[Orphan]:
    """Return a shelf's orphans. A skill that git tracks is none, since a team has taken it over."""
    home = shelf.confined(shelf.folder)
    links = links_in_skill_folders(project)
    folders = [
        os.path.join(parent, name)
        for parent in [home, *_agent_folders(shelf)]
        for name in sorted(_names_in_use(parent, links).difference(lock.skills))
    ]
    left = {folder: receipts.of(folder) for folder in folders if _is_folder_or_gone(folder)}
    installed = {folder: receipt.files for folder, receipt in left.items() if receipt}
    if not installed:
        return []
    if "skills" not in lock.model_fields_set:
        message = f"{shelf.lock_path} is damaged (it has no `skills`). Mend it, or move it away."
        raise SksError(message, "damaged_file")
    parents = {os.path.realpath(os.path.dirname(folder)) for folder in installed}
    tops = {top for top in map(places.git_root, parents) if top}
    tracked = {path for top in tops for path in git.tracked(top)}
    index = LinkIndex(links)
    return [
        Orphan(os.path.basename(folder), folder, index.to(folder), _edited(folder, hashes))
        for folder, hashes in installed.items()
        if composed(real_place(folder)) not in tracked
    ]


def _agent_folders(shelf: Shelf) -> list[str]:
    """Return the agents' folders in which a skill of this shelf may have been imported."""
    users = dict.fromkeys(folder for agent in agents.AGENTS for folder in agent.user_folders())
    if shelf.project is None:
        return list(filter(os.path.isdir, users))
    folders = filter(os.path.isdir, agent_roots.project_folders(shelf.project))
    inside = [folder for folder in folders if leads_into(folder, shelf.project)]
    return [folder for folder in inside if folder not in users]


def _names_in_use(home: str, links: list[str]) -> set[str]:
    """Return the names of what stands in the shelf's folder, and of what links expect there."""
    names = set(os.listdir(home)) if os.path.isdir(home) else set()
    real_home = os.path.realpath(home)
    for link in links:
        parent, name = os.path.split(target_of(link))
        if parent == real_home:
            names.add(name)
    return names


def _is_folder_or_gone(path: str) -> bool:
    return not os.path.islink(path) and not os.path.isfile(path)


def _edited(folder: str, as_left: lockfile.Hashes) -> list[str]:
    """Return the files that differ from the receipt. A folder without files has nothing to keep."""
    now = lockfile.hashes_in(folder)
    return list(lockfile.differences(as_left, now)) if now else []
