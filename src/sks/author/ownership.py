"""Decides which files belong to one skill alone, and so may be removed with it."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import (
    is_inside,
    relative_posix_path,
    resolves_inside,
    self_and_ancestors,
)
from sks.base.platforms import is_symlink
from sks.base.walk import walk_files
from sks.config.settings import Config
from sks.install.state import adoptions
from sks.install.state.store import Store, find_installed
from sks.library import Library
from sks.skills.scan import read
from sks.skills.scan.ignore import is_skipped_name
from sks.skills.skill import Skill

Kind = Literal["link", "folder", "file"]


class OwnedPath(NamedTuple):
    path: str
    kind: Kind


def find_owned_path(library: Library, skill: Skill) -> OwnedPath:
    """Return the symlink, folder or file that belongs to the skill alone."""
    config = library.config()
    folder = skill.folder or os.path.dirname(skill.path)
    if link := _find_first_symlink_in_path(config, skill):
        if link not in (skill.path, skill.folder):
            message = Message(
                "{path} is reached through the symlink {link}, and sks never removes files "
                "through a symlink. Remove that symlink, or give the real path: {real_path}",
                path=skill.path,
                link=link,
                real_path=os.path.realpath(skill.path),
            )
            raise SksError(message, "not_deletable")
        return OwnedPath(link, "link")
    if installed := find_installed(library.project, skill.path):
        for other in _find_other_skills_in(folder, skill, config.max_file_size):
            if relative_posix_path(other, folder) not in installed.entry.files:
                message = Message(
                    "The skill's folder also contains {other}. Move that out first.", other=other
                )
                raise SksError(message, "not_deletable")
        return OwnedPath(folder, "folder")
    if _has_folder_to_itself(config, skill):
        return OwnedPath(folder, "folder")
    return OwnedPath(skill.path, "file")


def is_user_authored(library: Library, skill: Skill) -> bool:
    """Return whether the skill is in a store, and was not linked, adopted or installed there."""
    stores = (Store(), Store(library.project))
    store = next((candidate for candidate in stores if candidate.folder == skill.root), None)
    if store is None:
        return False
    parts = relative_posix_path(skill.path, skill.root).split("/")
    is_linked = os.path.realpath(skill.path) != os.path.join(os.path.realpath(skill.root), *parts)
    if is_linked or any(map(adoptions.find_by_target, self_and_ancestors(skill.path))):
        return False
    return store.find_entry(parts[0]) is None


def _find_other_skills_in(folder: str, skill: Skill, max_size: int) -> Iterator[str]:
    """Yield the other skills in a folder. This reads the disk, as the index omits ignored ones."""

    def should_enter(path: str) -> bool:
        return not is_skipped_name(os.path.basename(path)) and not is_symlink(path)

    for found in walk_files(folder, should_enter):
        for path in (found, os.path.join(found, "SKILL.md")):  # it may be a symlink to a skill
            if os.path.isfile(path) and not os.path.samefile(path, skill.path):
                reading = read.read_skill_file(path, max_size)
                if reading.header or reading.problems:
                    yield path


def _find_first_symlink_in_path(config: Config, skill: Skill) -> str | None:
    """Return the first symlink between the root and the file. sks's own root doesn't count."""
    top = _find_symlink_search_root(config, skill)
    for path in reversed(self_and_ancestors(skill.path)):
        if is_inside(path, top) and path != app_paths.user_skills_dir() and is_symlink(path):
            return path
    return None


def _find_symlink_search_root(config: Config, skill: Skill) -> str:
    """Return the highest path at which a symlink counts.

    That is the skill's root or, in a project, the top-level folder above the root, such as
    `.claude`.
    """
    root = config.find_root_containing(skill.path)
    if root is None:
        return skill.folder or skill.path
    if root.scope == "project":
        for folder in self_and_ancestors(root.path):
            if os.path.dirname(folder) == config.project:
                return folder
    return root.path


def _has_folder_to_itself(config: Config, skill: Skill) -> bool:
    """Return whether the skill's folder is used for nothing else."""
    if skill.folder is None:
        return False
    real = os.path.realpath(skill.folder)
    shared = [root.path for root in config.list_candidate_roots()]
    shared += [config.project or app_paths.home(), app_paths.home(), app_paths.data_dir()]
    if any(resolves_inside(path, real) for path in shared):
        return False
    # Outside the library, a SKILL.md may just be in a folder such as Downloads.
    if not config.find_root_containing(skill.path) and os.path.basename(skill.folder) != skill.name:
        return False
    return not any(_find_other_skills_in(skill.folder, skill, config.max_file_size))
