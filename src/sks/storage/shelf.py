"""The two folders that `sks` puts skills in, and the links from agents' folders to them."""

import os
from typing import NamedTuple

from sks.base import places, records
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside
from sks.skills import agents
from sks.skills.scan import read
from sks.skills.scan.ignore import pruned_by_name
from sks.storage import lockfile, receipts
from sks.storage.lockfile import Lock, LockEntry


class Shelf(NamedTuple):
    """The user's own folder or, with a project, that project's `.skills`."""

    project: str | None = None

    @property
    def folder(self) -> str:
        return places.local_skills(self.project) if self.project else places.own_skills()

    @property
    def lock_path(self) -> str:
        return self.confined(os.path.join(self.project or places.config_dir(), lockfile.NAME))

    def lock(self) -> Lock:
        return lockfile.load(self.lock_path)

    def entry(self, name: str) -> LockEntry | None:
        """The lock's entry for a folder here. Damage that can't concern it is passed over."""
        path = self.lock_path
        try:
            return lockfile.load(path).skills.get(name)
        except SksError as error:
            has_receipt = receipts.of(os.path.join(self.folder, name)) is not None
            if has_receipt or records.may_concern(error, path, name):
                raise
            return None

    def save(self, lock: Lock) -> None:
        records.save(self.lock_path, lock)

    def spelling_of(self, folder: str) -> str:
        """Return how the lock names a folder: from the project, so that it holds in every clone."""
        if not self.project:
            return folder
        relative = os.path.relpath(folder, self.project).replace(os.sep, "/")
        return relative if relative.startswith("..") else f"./{relative}"

    def confined(self, path: str) -> str:
        """A cloned project must not steer a write out of itself with a link."""
        if self.project and not is_inside(real := os.path.realpath(path), self.project):
            raise SksError(f"{path} leads out of the project, to {real}.", "invalid_path")
        return path

    def place(self, *parts: str) -> str:
        """The path for a skill. No category on the way may be a link."""
        for part in parts:
            if not lockfile.is_plain_name(part):
                raise UsageError(f"{part!r} can't be the name of a file or folder.", "invalid_path")
        path = self.confined(self.folder)
        for part in parts[:-1]:
            if os.path.islink(path := os.path.join(path, part)):
                raise SksError(
                    f"{path} is a link, and sks does not write through it.", "invalid_path"
                )
        return os.path.join(path, parts[-1])

    def place_for_new(self, *parts: str) -> str:
        """Likewise, where scans will find it and no other skill owns the folder."""
        path = self.place(*parts)
        if any(map(pruned_by_name, parts)):
            raise UsageError("Scans skip folders of that name. Choose another.", "invalid_path")
        for depth in range(1, len(parts)):
            folder = os.path.join(self.folder, *parts[:depth])
            if read.skill_file(folder) or self.entry(parts[0]):
                raise UsageError(f"{folder} is a skill, so it can't be a category.", "invalid_path")
        return path

    def agent_links(self, names: list[str], target: str) -> list[str]:
        """The links that would give these agents the skill, less those that exist."""
        links = []
        for agent in map(agents.named, names):
            folders = agent.project_folders(self.project) if self.project else agent.user_folders()
            if not folders:
                raise UsageError(f"{agent.name} has no project folder. Leave out --local.")
            if os.path.realpath(self.confined(folders[0])) == os.path.realpath(self.folder):
                continue
            link = os.path.join(folders[0], os.path.basename(target))
            if not os.path.lexists(link):
                links.append(link)
            elif not points_to(link, target):
                raise SksError(f"{link} already exists, and is not a link to it.", "skill_exists")
        return list(dict.fromkeys(links))

    def link(self, link: str, target: str) -> None:
        """Within a project a link is relative, so that it works in every clone."""
        os.makedirs(os.path.dirname(link), exist_ok=True)
        text = target
        if self.project and is_inside(target, self.project):
            text = os.path.relpath(_entry(target), os.path.dirname(_entry(link)))
        os.symlink(text, link, target_is_directory=not os.path.isfile(target))


def installed(project: str, path: str) -> tuple[Shelf, str] | None:
    """The shelf and the lock's name for the installed skill whose main file this is."""
    folder = os.path.dirname(os.path.realpath(path))
    for shelf in (Shelf(project), Shelf()):
        if os.path.dirname(folder) == os.path.realpath(shelf.folder):
            entry = shelf.entry(name := os.path.basename(folder))
            if entry and entry.main == os.path.basename(path):
                return shelf, name
    return None


def holding(path: str) -> Shelf | None:
    """The shelf, of any project, that this path stands directly in."""
    folder = os.path.dirname(path)
    shelves = (Shelf(), Shelf(os.path.dirname(folder)))
    return next((shelf for shelf in shelves if shelf.folder == folder), None)


def points_to(link: str, target: str) -> bool:
    """Whether it is a link to that very entry, which may itself be a link."""
    if not os.path.islink(link):
        return False
    parent = os.path.realpath(os.path.dirname(link))
    return _entry(os.path.normpath(os.path.join(parent, os.readlink(link)))) == _entry(target)


def links_in_skill_folders(project: str) -> list[str]:
    """The links that stand directly in `sks`'s folders and in those of agents."""
    folders = [places.own_skills(), places.local_skills(project)]
    for agent in agents.AGENTS:
        folders += agent.project_folders(project) + agent.user_folders()
    distinct = {os.path.realpath(it): it for it in reversed(folders) if os.path.isdir(it)}
    return sorted(
        it.path for folder in distinct.values() for it in os.scandir(folder) if it.is_symlink()
    )


def _entry(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
