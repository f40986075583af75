"""Finds the skills that sks installed but that the lock file no longer lists."""

import os
from typing import NamedTuple

from sks import agents
from sks.base import app_paths, git, hashing
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import resolve_parent, resolve_symlink_target, resolves_inside
from sks.base.platforms import is_symlink
from sks.base.text import to_nfc
from sks.config.agent_folders import list_project_skill_folders
from sks.install.state import receipts
from sks.install.state.agent_symlinks import SymlinkIndex, list_skill_symlinks
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.lockfile import LockFile
from sks.install.state.store import Store


class Orphan(NamedTuple):
    """A skill that sks installed, but that the lock file no longer lists."""

    name: str
    folder: str
    """Where it was installed. If git removed the folder, only its symlinks remain."""
    links: list[str]
    edited: list[str]
    """The files that the user changed, added or removed."""


def find_orphans(store: Store, lock: LockFile, project: str) -> list[Orphan]:
    """A skill that git tracks is not an orphan, because the team now maintains it."""
    store_folder = store.require_in_project(store.folder)
    links = list_skill_symlinks(project)
    folders = [
        os.path.join(parent, name)
        for parent in [store_folder, *_list_agent_folders(store)]
        for name in sorted(_list_names_in_use(parent, links).difference(lock.skills))
    ]
    installed = [
        folder for folder in folders if _is_folder_or_gone(folder) and receipts.load(folder)
    ]
    if not installed:
        return []
    if "skills" not in lock.model_fields_set:
        message = Message(
            "{lock_path} is damaged (it has no `skills`). Fix or remove it.",
            lock_path=store.lock_path,
        )
        raise SksError(message, "damaged_file")
    parents = {os.path.realpath(os.path.dirname(folder)) for folder in installed}
    tops = {top for top in map(app_paths.git_root, parents) if top}
    tracked = {path for top in tops for path in git.list_tracked_paths(top)}
    index = SymlinkIndex(links)
    return [
        Orphan(
            os.path.basename(folder),
            folder,
            index.find_symlinks_to(folder),
            _list_files_changed_by_user(folder),
        )
        for folder in installed
        if to_nfc(resolve_parent(folder)) not in tracked
    ]


def _list_agent_folders(store: Store) -> list[str]:
    """Return the agents' folders that may hold this store's imported skills."""
    user_folders = dict.fromkeys(
        folder for agent in agents.AGENTS for folder in agent.user_folders()
    )
    if store.project is None:
        return list(filter(os.path.isdir, user_folders))
    folders = filter(os.path.isdir, list_project_skill_folders(store.project))
    inside = [folder for folder in folders if resolves_inside(folder, store.project)]
    return [folder for folder in inside if folder not in user_folders]


def _list_names_in_use(folder: str, links: list[str]) -> set[str]:
    """Return the names in a folder, plus the names that symlinks expect there."""
    names = set(os.listdir(folder)) if os.path.isdir(folder) else set()
    real_folder = os.path.realpath(folder)
    for link in links:
        parent, name = os.path.split(resolve_symlink_target(link))
        if parent == real_folder:
            names.add(name)
    return names


def _is_folder_or_gone(path: str) -> bool:
    return not is_symlink(path) and not os.path.isfile(path)


def _list_files_changed_by_user(folder: str) -> list[str]:
    """Return the edited and added files, without generated ones such as `node_modules`.

    If all installed files are gone, as after `git pull`, that is not an edit.
    """
    present = InstalledFiles(folder)
    edited = present.edited if present.hashes else []
    added = hashing.hash_folder(folder).keys() & present.added
    return sorted({*edited, *added})
