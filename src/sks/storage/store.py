"""The two folders that `sks` puts skills in, each with its lock file."""

import os
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent
from sks.base import cache, places, records
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by
from sks.base.paths import is_inside, points_to, real_place, relative
from sks.skills.scan import read
from sks.skills.scan.ignore import pruned_by_name
from sks.storage import lockfile, receipts
from sks.storage.lockfile import Lock, LockEntry, Seen
from sks.storage.plan import Plan


class Store(NamedTuple):
    """The user's own folder or, with a project, that project's `.skills`."""

    project: str | None = None

    @classmethod
    def of(cls, project: str, local: bool) -> "Store":
        """Return the project's store if `local`, and otherwise the user's."""
        return cls(project if local else None)

    @property
    def folder(self) -> str:
        return places.local_skills(self.project) if self.project else places.own_skills()

    @property
    def lock_path(self) -> str:
        folder = self.project or places.config_dir()
        return self.confined(os.path.join(folder, lockfile.NAME))

    def lock(self, plan: Plan | None = None) -> Lock:
        """Return the lock as it is, or as a plan will leave it."""
        return plan.load(self.lock_path, Lock) if plan else records.load(self.lock_path, Lock)

    def existing_lock(self) -> Lock:
        """Return the lock, or raise if it has no file. A missing lock is not an empty one."""
        if not os.path.exists(self.lock_path):
            message = f"There is no {self.lock_path}. `sks add --local SOURCE` starts one."
            raise SksError(message, "file_not_found")
        return self.lock()

    def entry(self, name: str) -> LockEntry | None:
        """Return the lock's entry for a folder here, even if the lock is damaged elsewhere."""
        try:
            found = _parsed_lock(self.lock_path, cache.stamp(self.lock_path)).skills.get(name)
        except SksError:
            if receipts.of(os.path.join(self.folder, name)):
                raise
            found = records.load_about(name, self.lock_path, Lock).skills.get(name)
        return found.model_copy(deep=True) if found else None

    def save(self, plan: Plan, lock: Lock) -> None:
        plan.save(self.lock_path, lock.tidied())

    def save_first(self, plan: Plan, lock: Lock) -> None:
        """Save the lock before its skills, so that no kill leaves a skill without its entry.

        What a lock has and a folder lacks is fixed by `install`, or by repeating the command.
        """
        self.save(plan, lock)
        plan.put_first(self.lock_path)

    def set_entry(
        self, plan: Plan, name: str, entry: LockEntry | None, seen: list[Seen] | None = None
    ) -> None:
        """Set a skill's entry, or with None drop it. `seen` counts if the lock has forgotten it."""
        lock = self.lock(plan)
        if entry is None:
            lock.skills.pop(name, None)
        else:
            lock.skills[name] = entry
            if not lock.seen_with(entry):
                lock = lock.having_seen(seen or [])
        self.save(plan, lock)

    def spelling_of(self, folder: str) -> str:
        """Return how the lock names a folder: from the project, so that it holds in every clone."""
        if not self.project:
            return folder
        way = relative(folder, self.project)
        if way.startswith("..") or os.path.isabs(way):
            return way
        return f"./{way}"

    def confined(self, path: str) -> str:
        """Return the path, or raise if it leads out of the project.

        A cloned project must not steer a write out of itself with a link.
        """
        if self.project:
            real = os.path.realpath(path)
            if not is_inside(real, self.project):
                raise SksError(f"{path} leads out of the project, to {real}.", "invalid_path")
        return path

    def place(self, *parts: str) -> str:
        """Return the path for a skill, given its categories and name. No category may be a link."""
        for part in parts:
            if not lockfile.is_plain_name(part):
                raise UsageError(f"{part!r} can't be the name of a file or folder.", "invalid_path")
        path = self.confined(self.folder)
        *categories, name = parts
        for category in categories:
            path = os.path.join(path, category)
            if os.path.islink(path):
                message = f"{path} is a link, and sks does not write through it."
                raise SksError(message, "invalid_path")
        return os.path.join(path, name)

    def place_of(self, name: str, entry: LockEntry | None) -> str:
        """Return the folder of an installed skill: here, unless it was imported where it stood."""
        if entry is None or entry.stands_in is None:
            return self.place(name)
        folder = os.path.normpath(os.path.join(self.project or places.home(), entry.stands_in))
        if self.project and not _is_for_skills(self.confined(folder), self.project):
            message = f"The lock puts {name} in {entry.stands_in!r}, which is no agent's folder."
            raise SksError(message, "invalid_path")
        return os.path.join(folder, name)

    def place_for_new(self, *parts: str) -> str:
        """Return the path for a new skill.

        It is refused if scans would skip it, or if it lies in the folder of another skill.
        """
        path = self.place(*parts)
        if any(map(pruned_by_name, parts)):
            raise UsageError("Scans skip folders of that name. Choose another.", "invalid_path")
        for depth in range(1, len(parts)):
            folder = os.path.join(self.folder, *parts[:depth])
            if read.skill_file(folder) or self.entry(parts[0]):
                raise UsageError(f"{folder} is a skill, so it can't be a category.", "invalid_path")
        return path

    def link_place(self, agent: Agent, target: str) -> str | None:
        """Return where the agent's link to a skill goes, if the agent has a folder for it."""
        folders = agent.project_folders(self.project) if self.project else agent.user_folders()
        if not folders:
            return None
        return os.path.join(self.confined(folders[0]), os.path.basename(target))

    def missing_links(self, agent_names: list[str], target: str) -> list[str]:
        """Return the links that would give these agents the skill, less those that exist."""
        links = []
        for agent in map(agents.named, agent_names):
            link = self.link_place(agent, target)
            if link is None:
                raise UsageError(f"{agent.name} has no project folder. Leave out --local.")
            is_same_folder = os.path.dirname(real_place(link)) == os.path.realpath(self.folder)
            if is_same_folder or real_place(link) == real_place(target):
                continue
            if not os.path.lexists(link):
                links.append(link)
            elif not points_to(link, target):
                raise SksError(f"{link} already exists, and is not a link to it.", "skill_exists")
        return list(first_by(links, real_place).values())  # agents' folders may link to each other

    def link(self, plan: Plan, link: str, target: str) -> None:
        """Make a link. Within a project it is relative, so that it works in every clone."""
        text = target
        if self.project and is_inside(target, self.project):
            way = relative(real_place(target), os.path.dirname(real_place(link)))
            text = os.path.normpath(way)  # Windows follows no link that has forward slashes
        plan.link(link, text)


@lru_cache(maxsize=2)
def _parsed_lock(path: str, stamp: int) -> Lock:
    """Return a lock, which is parsed once for a command that asks about many skills."""
    return records.load(path, Lock)


class Installed(NamedTuple):
    """A skill that a store's lock has an entry for."""

    store: Store
    name: str
    """The name of its folder, which is its key in the lock."""
    entry: LockEntry

    @property
    def folder(self) -> str:
        return self.store.place_of(self.name, self.entry)


def installed_skill(project: str, path: str) -> Installed | None:
    """Return the installed skill whose main file this is."""
    parent, name = os.path.split(os.path.dirname(os.path.realpath(path)))
    for store in (Store(project), Store()):
        if parent == os.path.realpath(store.folder):
            entry = store.entry(name)
            if entry and entry.stands_in is None and entry.main == os.path.basename(path):
                return Installed(store, name, entry)
    return _imported(project, path)


def _imported(project: str, path: str) -> Installed | None:
    """Return the imported skill whose main file this is. A lock that can't be used has none."""
    folder = os.path.dirname(os.path.realpath(path))
    name = os.path.basename(folder)
    for store in (Store(project), Store()):
        with suppress(SksError):
            entry = store.entry(name)
            is_main_file = entry is not None and entry.main == os.path.basename(path)
            if entry and is_main_file and real_place(store.place_of(name, entry)) == folder:
                return Installed(store, name, entry)
    return None


def _is_for_skills(folder: str, project: str) -> bool:
    """Tell whether this is a `skills` folder of the project, as every agent's is.

    A cloned project's lock must not steer a write to any other place, such as git's hooks.
    """
    ways = [relative(path, project) for path in (folder, os.path.realpath(folder))]
    if any(part in ("..", ".git") for way in ways for part in way.lower().split("/")):
        return False
    return os.path.basename(folder) == "skills"


def store_holding(path: str) -> Store | None:
    """Return the store, of any project, that this path stands directly in."""
    folder = os.path.dirname(path)
    stores = (Store(), Store(os.path.dirname(folder)))
    return next((store for store in stores if store.folder == folder), None)
