"""Finds the copies and symlinks in the user's own skill folders, and compares the copies."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from functools import cache, cached_property

from sks import agents
from sks.agents.codex import Codex
from sks.agents.settings import AgentSettings
from sks.base import app_paths, files, git, hashing, stored_files, textfile
from sks.base.cache import MISSING
from sks.base.errors import SksError
from sks.base.hashing import FileHashes
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import (
    is_inside,
    relative_posix_path,
    resolves_inside,
    self_and_ancestors,
)
from sks.base.platforms import is_symlink, read_symlink
from sks.base.text import to_nfc
from sks.base.walk import walk, walk_files
from sks.install.skill_files import points_outside
from sks.install.state import linked_skills
from sks.install.state.lockfile import LockFile
from sks.install.state.store import InstalledSkill, Store, find_installed
from sks.install.text_diff import SkillVersion, read_for_diff
from sks.library import Library
from sks.skills.bundle import MAX_FILE_BYTES
from sks.skills.skill import BRIDGE_NAMES, Skill, is_skill_md

_PATH_TO_PARENT = re.compile(rb"\.\./(?:\.\./){0,8}[\w-]+(?:[./][\w-]+){0,20}")
_UNCOMPARED = frozenset({".git", ".venv", "node_modules"})


class Copy:
    """A skill's real folder, in an agent's user-level folder or in sks's."""

    def __init__(self, skill: Skill, folder: str, root: str, is_in_store: bool) -> None:
        self.skill = skill
        self.folder = folder
        self.root = root
        self.is_in_store = is_in_store

    @cached_property
    def hashes(self) -> FileHashes:
        """Unlike a lock file's hashes, these cover exact bytes and executable bits."""
        return {
            relative_posix_path(path, self.folder): _hash_exactly(path)
            for path in walk_files(self.folder)
        }

    @cached_property
    def installed(self) -> InstalledSkill | None:
        return find_installed(
            app_paths.home(), os.path.join(self.folder, os.path.basename(self.skill.path))
        )

    @cached_property
    def why_irreplaceable(self) -> Message | None:
        if self.installed:
            return Message("it is in the lock file. To remove it, run `sks rm` on its path")
        if found := _UNCOMPARED.intersection(map(os.path.basename, walk(self.folder))):
            return Message("it has its own {name}", name=min(found))
        return None

    @cached_property
    def has_symlink_out(self) -> bool:
        """Such a symlink may mean something else in another place."""
        symlinks = filter(is_symlink, walk_files(self.folder))
        return any(is_skill_md(link) or points_outside(link, self.folder) for link in symlinks)

    @cached_property
    def paths_out(self) -> list[str]:
        """The existing paths outside its folder that its files mention, such as `../shared`.

        Through a symlink, such a path starts from the symlink's target.
        """
        found = set()
        for file in walk_files(self.folder):
            if os.path.isfile(file) and os.path.getsize(file) <= MAX_FILE_BYTES:
                starts = {self.folder, os.path.dirname(file)}
                for mention in set(
                    _PATH_TO_PARENT.findall(textfile.read_bytes(file, MAX_FILE_BYTES))
                ):
                    found |= {
                        os.path.normpath(os.path.join(start, os.fsdecode(mention)))
                        for start in starts
                    }
        outside = (
            path for path in found if not is_inside(path, self.folder) and os.path.exists(path)
        )
        return sorted(relative_posix_path(path, self.folder) for path in outside)

    def as_version(self) -> SkillVersion:
        return SkillVersion(
            self.hashes, lambda name: read_for_diff(os.path.join(self.folder, name))
        )


class Survey:
    """What is in the user's folders. Plugins, projects and `scan_paths` are not part of it."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._config, self._locator = library.config(), library.make_skill_locator()
        self._list_tracked = cache(git.list_tracked_paths)
        self._built_in = [folder for agent in agents.AGENTS for folder in agent.built_in_folders()]
        roots = [
            root.path
            for root in self._config.roots
            if root.scope == "user" and root.owner != "config"
        ]
        roots.sort(key=is_symlink)  # one may be a symlink to another
        self.roots = list(first_by_key(roots, os.path.realpath).values())
        self._skill_folders: set[str] = set()
        self._candidates: dict[str, list[Copy]] = {}
        """By the skill's name. They include symlinks, and folders that tidy leaves alone."""
        for root in self.roots:
            self._add_root(root)

    @cached_property
    def copies(self) -> dict[str, list[Copy]]:
        """By the skill's name."""
        return {name: found for name in self._candidates if (found := self._list_copies(name))}

    @cached_property
    def symlinks(self) -> list[str]:
        """The working symlinks to skills' folders."""
        folders = (one.folder for group in self._candidates.values() for one in group)
        return sorted(filter(self.is_directly_in_root, filter(is_symlink, folders)))

    @cached_property
    def roots_in_other_repositories(self) -> set[str]:
        """The roots whose git repository, if any, is not that of sks's folder."""
        own = app_paths.git_root(os.path.realpath(Store().folder))
        return {root for root in self.roots if app_paths.git_root(os.path.realpath(root)) != own}

    def has_replaceable_copies(self) -> bool:
        """This compares no files, so it also counts copies that differ."""
        shared = (name for name, group in self._candidates.items() if len(group) > 1)
        groups = (self._rank(found) for found in map(self._list_copies, shared) if len(found) > 1)
        return any(
            not self.explain_why_not_replaceable(other, first)
            for first, *others in groups
            for other in others
        )

    def find_broken_symlinks(self) -> list[str]:
        """Skip those that `sks install --global` would repair."""
        manifest = self.library.get_snapshot().manifest
        missing = [path for path, stamp in manifest.stamps.items() if stamp == MISSING]
        broken = [path for path in missing if is_symlink(path) and self.is_directly_in_root(path)]
        broken = [path for path in broken if not os.path.exists(path) and not is_skill_md(path)]
        if not broken:
            return []
        lock = stored_files.load_for_skills(
            map(os.path.basename, broken), Store().lock_path, LockFile
        )
        recorded = linked_skills.list_symlinks(lock.linked or {})
        return [
            link
            for link in sorted(broken)
            if os.path.basename(link) not in lock.skills
            and not os.path.isdir(recorded.get(link, ""))
        ]

    def is_directly_in_root(self, path: str) -> bool:
        """Return whether no symlink, skill or built-in folder is between a path and its root."""
        for folder in self_and_ancestors(path)[1:]:
            if folder in self.roots:
                return True
            if folder in self._skill_folders or folder in self._built_in or is_symlink(folder):
                return False
        return False

    def group_identical(self, name: str) -> list[list[Copy]]:
        """Return a skill's versions. Each is a list of identical copies, the one to keep first."""
        versions: dict[str, list[Copy]] = {}
        for copy in self._rank(self.copies[name]):
            versions.setdefault(hashing.combine_hashes(copy.hashes), []).append(copy)
        return list(versions.values())

    def is_tracked(self, copy: Copy) -> bool:
        real = os.path.realpath(copy.folder)
        top = app_paths.git_root(os.path.dirname(real))
        return top is not None and to_nfc(real) in self._list_tracked(top)

    def explain_why_not_replaceable(self, copy: Copy, kept: Copy) -> Message | None:
        """Return why an agent might lose something if `copy` became a symlink to `kept`."""
        if copy.why_irreplaceable:
            return copy.why_irreplaceable
        if copy.has_symlink_out or kept.has_symlink_out:
            return Message("a copy has a symlink that leaves its folder")
        folder_names = {
            os.path.basename(one.folder)
            for one in self._list_copies(copy.skill.name)
            if one.root == copy.root
        }
        if len(folder_names) > 1:
            return Message("its agent has it under two folder names, and would merge them")
        for path in copy.paths_out:
            if not have_same_target(
                *(os.path.normpath(f"{one.folder}/{path}") for one in (copy, kept))
            ):
                return Message("it uses {path}, which would no longer be the same", path=path)
        if self._is_turned_off_by_path(copy) != self._is_turned_off_by_path(kept):
            return Message("Codex has only one of the copies turned off")
        return None

    def _add_root(self, root: str) -> None:
        is_store = resolves_inside(root, app_paths.user_skills_dir())
        found = self._locator.find_skills_below(root)
        folders = {
            path.rpartition(os.sep)[0]: skill for path, skill in found.items() if is_skill_md(path)
        }
        self._skill_folders.update(folders)
        for folder, skill in sorted(folders.items()):
            if skill.name not in BRIDGE_NAMES and folder != root:
                self._candidates.setdefault(skill.name, []).append(
                    Copy(skill, folder, root, is_store)
                )

    def _list_copies(self, name: str) -> list[Copy]:
        real = (one for one in self._candidates[name] if not is_symlink(one.folder))
        return [one for one in real if self.is_directly_in_root(one.folder)]

    def _rank(self, copies: list[Copy]) -> list[Copy]:
        """Keep a copy that can't be replaced, or else the one that is likeliest to be backed up."""
        shared = os.path.join(app_paths.home(), ".agents", "skills")

        def rank(copy: Copy) -> tuple[bool, ...]:
            return (
                bool(copy.why_irreplaceable),
                copy.is_in_store,
                self.is_tracked(copy),
                copy.root == shared,
            )

        return sorted(copies, key=rank, reverse=True)

    def _is_turned_off_by_path(self, copy: Copy) -> bool:
        """Codex resolves symlinks, so such an override would then cover both copies."""
        return os.path.realpath(copy.skill.path) in self._keys_turned_off

    @cached_property
    def _keys_turned_off(self) -> set[str]:
        overrides = Codex().read_skill_overrides(AgentSettings())
        return {override.key for override in overrides if override.state == "off"}


def has_work(library: Library) -> bool:
    """Return whether `sks tidy` would change or ask anything."""
    with suppress(SksError, OSError):  # `tidy` itself reports that
        survey = Survey(library)
        return survey.has_replaceable_copies() or bool(survey.find_broken_symlinks())
    return False


def have_same_target(first: str, second: str) -> bool:
    """Return whether two paths lead to the same content. The first must exist."""
    return os.path.exists(second) and files.have_same_content(
        *map(os.path.realpath, (first, second))
    )


def _hash_exactly(path: str) -> str:
    if is_symlink(path):
        return f"symlink {read_symlink(path)}"
    if not os.path.isfile(path):
        return f"special file {path}"
    with open(path, "rb") as file:
        mode = "executable " if os.fstat(file.fileno()).st_mode & stat.S_IXUSR else ""
        return mode + hashlib.file_digest(file, "sha256").hexdigest()
