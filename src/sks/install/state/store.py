"""A *store* is a folder that sks installs skills in, plus its lock file.

There is one for the user, and one for each project.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent
from sks.base import app_paths, cache, stored_files
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by_key
from sks.base.message import Message, join
from sks.base.paths import (
    is_inside,
    is_symlink_to,
    relative_posix_path,
    require_in_project,
    resolve_parent,
    self_and_ancestors,
)
from sks.base.platforms import IS_WINDOWS, is_reserved_on_windows, is_symlink
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.install.state import lockfile, receipts
from sks.install.state.lockfile import LockEntry, LockFile, SeenSkills
from sks.skills.scan import read
from sks.skills.scan.ignore import is_skipped_name


class Store(NamedTuple):
    """The user's store or, with a project, that project's `.skills`."""

    project: str | None = None

    @classmethod
    def for_scope(cls, project: str, local: bool) -> "Store":
        """Return the project's store if `local`, and otherwise the user's."""
        return cls(project if local else None)

    @property
    def folder(self) -> str:
        return (
            app_paths.project_skills_dir(self.project)
            if self.project
            else app_paths.user_skills_dir()
        )

    @property
    def lock_path(self) -> str:
        folder = self.project or app_paths.config_dir()
        return self.require_in_project(os.path.join(folder, lockfile.NAME))

    def load_lock(self, plan: Plan | None = None) -> LockFile:
        """Load the lock file, as `plan` will leave it if one is given."""
        lock = (plan.load if plan else stored_files.load)(self.lock_path, LockFile)
        if not self.project:  # releases up to 2.6 wrote a local source as an absolute path
            records: list[LockEntry | SeenSkills] = [*lock.skills.values(), *(lock.seen or [])]
            for record in records:
                if os.path.isabs(record.source):
                    record.source = self.to_portable_path(record.source)
        return lock

    def require_lock(self) -> LockFile:
        """Load the lock file, or raise if it does not exist."""
        if not os.path.exists(self.lock_path):
            message = Message(
                "There is no {lock_path}. To create it, run `sks add --local SOURCE`.",
                lock_path=self.lock_path,
            )
            if self.project and os.path.exists(Store().lock_path):
                hint = Message("To install your own skills, run `sks install --global`.")
                message = join([message, hint])
            elif not self.project:
                message = Message("There is no {lock_path}.", lock_path=self.lock_path)
            raise SksError(message, "file_not_found")
        return self.load_lock()

    def find_entry(self, name: str) -> LockEntry | None:
        """Return one skill's entry, even if an unrelated part of the lock file is damaged."""
        try:
            found = _load_lock_cached(self.lock_path, cache.file_stamp(self.lock_path)).skills.get(
                name
            )
        except SksError:
            if receipts.load(os.path.join(self.folder, name)):
                raise
            found = stored_files.load_for_skills([name], self.lock_path, LockFile).skills.get(name)
        return found.model_copy(deep=True) if found else None

    def save_lock(self, plan: Plan, lock: LockFile) -> None:
        plan.save(self.lock_path, lock.without_unused_sources())

    def save_lock_first(self, plan: Plan, lock: LockFile) -> None:
        """Save the lock file first, so that a kill can't leave a skill without an entry.

        An entry without its files is fixed by `sks install`, or by repeating the command.
        """
        self.save_lock(plan, lock)
        plan.write_first(self.lock_path)

    def set_entries(
        self, plan: Plan, entries: dict[str, LockEntry | None], seen: Sequence[SeenSkills] = ()
    ) -> None:
        """Set or, with None, remove entries. `seen` is restored for sources that have none."""
        lock = self.load_lock(plan)
        merged = lock.skills | entries
        lock.skills = {name: entry for name, entry in merged.items() if entry}
        known = {(record.source, record.ref) for record in lock.seen or []}
        returning = [record for record in seen if (record.source, record.ref) not in known]
        self.save_lock(plan, lock.with_seen_skills(returning))

    def to_portable_path(self, folder: str) -> str:
        """Write a path so that the lock file works in every clone, and under any user name."""
        if not self.project and not is_inside(folder, app_paths.config_dir()):
            return app_paths.to_portable_path(folder)
        relative = relative_posix_path(folder, self.project or app_paths.config_dir())
        if relative.startswith("..") or os.path.isabs(relative):
            return relative
        return f"./{relative}"

    def from_portable_path(self, text: str) -> str:
        top = self.project or app_paths.config_dir()
        return os.path.normpath(os.path.join(top, os.path.expanduser(text)))

    def require_in_project(self, path: str) -> str:
        return require_in_project(path, self.project) if self.project else path

    def skill_path(self, *parts: str) -> str:
        """Return the path for a skill's categories and name. No category may be a symlink."""
        for part in parts:
            if not lockfile.is_safe_file_name(part):
                raise UsageError(
                    Message("{part!r} is not a valid file or folder name.", part=part),
                    "invalid_path",
                )
        if IS_WINDOWS:
            _refuse_reserved_names(parts)
        path = self.require_in_project(self.folder)
        *categories, name = parts
        for category in categories:
            path = os.path.join(path, category)
            if is_symlink(path):
                message = Message(
                    "{path} is a symlink, and sks does not write through symlinks.", path=path
                )
                raise SksError(message, "invalid_path")
        return os.path.join(path, name)

    def installed_folder(self, name: str, entry: LockEntry | None) -> str:
        """Return a skill's folder. An imported skill stays in the agent's folder."""
        if entry is None or entry.stands_in is None:
            return self.skill_path(name)
        folder = os.path.normpath(os.path.join(self.project or app_paths.home(), entry.stands_in))
        if self.project and not _is_project_skills_folder(
            self.require_in_project(folder), self.project
        ):
            message = Message(
                "The lock file puts {name} in {folder!r}, which is not an agent's skill folder.",
                name=name,
                folder=entry.stands_in,
            )
            raise SksError(message, "invalid_path")
        return os.path.join(folder, name)

    def validate_new_skill_path(self, *parts: str) -> str:
        """Like `skill_path`, but refuse a path that scans skip or that is inside another skill."""
        path = self.skill_path(*parts)
        _refuse_reserved_names(parts)  # or no clone on Windows could check it out
        if any(map(is_skipped_name, parts)):
            raise UsageError(
                Message("sks never scans folders with that name. Choose another name."),
                "invalid_path",
            )
        for depth in range(1, len(parts)):
            folder = os.path.join(self.folder, *parts[:depth])
            if read.find_skill_md(folder) or self.find_entry(parts[0]):
                raise UsageError(
                    Message("{folder} is a skill, so it can't be a category.", folder=folder),
                    "invalid_path",
                )
        return path

    def symlink_path(self, agent: Agent, target: str) -> str | None:
        """Return the path of an agent's symlink to a skill, or None if it has no folder for it."""
        folders = agent.project_folders(self.project) if self.project else agent.user_folders()
        if not folders:
            return None
        return os.path.join(self.require_in_project(folders[0]), os.path.basename(target))

    def find_missing_symlinks(self, agent_names: list[str], target: str) -> list[str]:
        """Return the symlinks that these agents still need in order to load the skill."""
        links = []
        for agent in map(agents.get_by_name, agent_names):
            link = self.symlink_path(agent, target)
            if link is None:
                raise UsageError(
                    Message("{name} has no project folder. Leave out --local.", name=agent.name)
                )
            is_same_folder = os.path.dirname(resolve_parent(link)) == os.path.realpath(self.folder)
            if is_same_folder or resolve_parent(link) == resolve_parent(target):
                continue
            if is_symlink_to(link, target):
                continue
            if self.is_free_for_symlink(link) or find_file_in_the_way(link):
                links.append(link)
            elif os.path.realpath(link) != os.path.realpath(target):
                raise SksError(
                    Message(
                        "{link} already exists, and is not a symlink to this skill.", link=link
                    ),
                    "skill_exists",
                )
        # One agent's folder may be a symlink to another's.
        return list(first_by_key(links, resolve_parent).values())

    def is_free_for_symlink(self, link: str) -> bool:
        """A broken symlink of the user's may be replaced: it is often from another machine."""
        return not (os.path.lexists(link) if self.project else os.path.exists(link))

    def add_symlink(self, plan: Plan, link: str, target: str) -> None:
        """Create a symlink. A broken one in its place goes to the trash."""
        if os.path.isfile(link) and plan.exists(link):
            raise SksError(
                Message("{link} already exists, and is not a symlink to this skill.", link=link),
                "skill_exists",
            )
        if plan.exists(link):
            trash.move_to_trash(plan, TrashEntry(name=os.path.basename(link), paths=[link]))
        plan.symlink(link, self.format_symlink_target(link, target))

    def format_symlink_target(self, link: str, target: str) -> str:
        """Within a project or the home folder it is relative, so that it works on every machine."""
        start = os.path.dirname(resolve_parent(link))
        if self.project:
            inside = resolve_parent(target) if is_inside(target, self.project) else None
        else:
            home, portable = os.path.realpath(app_paths.home()), app_paths.to_portable_path(target)
            is_in_home = portable.startswith("~") and is_inside(start, home)
            inside = home + portable.removeprefix("~") if is_in_home else None
        # Windows can't follow a symlink with forward slashes.
        return os.path.normpath(relative_posix_path(inside, start)) if inside else target


def _refuse_reserved_names(names: Sequence[str]) -> None:
    if name := next(filter(is_reserved_on_windows, names), None):
        raise UsageError(
            Message("Windows reserves the name {name!r}. Choose another.", name=name),
            "invalid_path",
        )


def find_file_in_the_way(link: str) -> str | None:
    """Return the file that is at a symlink's path or at a parent's, if any."""
    nearest = next(filter(os.path.lexists, self_and_ancestors(link)), link)
    return nearest if os.path.isfile(nearest) else None


@lru_cache(maxsize=2)
def _load_lock_cached(path: str, stamp: int) -> LockFile:
    return stored_files.load(path, LockFile)


class InstalledSkill(NamedTuple):
    """A skill that has an entry in a store's lock file."""

    store: Store
    name: str
    """The name of its folder, which is its key in the lock file."""
    entry: LockEntry

    @property
    def folder(self) -> str:
        return self.store.installed_folder(self.name, self.entry)


def find_installed(project: str, path: str) -> InstalledSkill | None:
    """Return the installed skill that has this main file, if any."""
    folder = os.path.dirname(os.path.realpath(path))
    parent, name = os.path.split(folder)
    stores = Store(project), Store()
    for store in stores:
        if os.path.isdir(store.folder) and parent == os.path.realpath(store.folder):
            entry = store.find_entry(name)
            if entry and entry.stands_in is None and entry.main_file_name == os.path.basename(path):
                return InstalledSkill(store, name, entry)
    return _find_imported(stores, folder, path)


def _find_imported(stores: Iterable[Store], folder: str, path: str) -> InstalledSkill | None:
    """`folder` is the real one. An unusable lock file counts as having no imported skills."""
    name = os.path.basename(folder)
    for store in stores:
        with suppress(SksError):
            entry = store.find_entry(name)
            is_main_file = entry is not None and entry.main_file_name == os.path.basename(path)
            if (
                entry
                and is_main_file
                and resolve_parent(store.installed_folder(name, entry)) == folder
            ):
                return InstalledSkill(store, name, entry)
    return None


def _is_project_skills_folder(folder: str, project: str) -> bool:
    """A cloned lock file must not direct a write anywhere else, such as into `.git/hooks`."""
    relative_paths = [
        relative_posix_path(path, project) for path in (folder, os.path.realpath(folder))
    ]
    if any(
        part in ("..", ".git")
        for relative in relative_paths
        for part in relative.lower().split("/")
    ):
        return False
    return os.path.basename(folder) == "skills"


def find_store_containing(path: str) -> Store | None:
    """Return the store, of any project, that directly contains this path."""
    folder = os.path.dirname(path)
    stores = (Store(), Store(os.path.dirname(folder)))
    return next((store for store in stores if store.folder == folder), None)
