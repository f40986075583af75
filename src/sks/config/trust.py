"""`trust.json`: the paths outside each project that the user has allowed it to use."""

import os

from sks.base import app_paths, stored_files
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.stored_files import StoredFile, StoredObject
from sks.base.text import to_nfc


class Grant(StoredObject):
    """What one project may use. Paths are resolved, so a retargeted symlink needs consent again."""

    paths: list[str] = []
    """The files and folders that it may scan."""
    sources: list[str] = []
    """Folders and repositories from which its lock file may copy skills."""

    def covers(self, real_path: str) -> bool:
        return any(is_inside(real_path, path) for path in self.paths)

    def all_paths(self) -> list[str]:
        return sorted({*self.paths, *self.sources})


class TrustFile(StoredFile):
    projects: dict[str, Grant] = {}


def trust_file_path() -> str:
    return os.path.join(app_paths.data_dir(), "trust.json")


def load_grants() -> dict[str, Grant]:
    return stored_files.load(trust_file_path(), TrustFile).projects


def list_project_keys(project: str) -> list[str]:
    """Return the keys under which a project's grant may be stored. Worktrees share the first."""
    return list(dict.fromkeys([app_paths.to_main_worktree(project), project]))


def load_grant(project: str) -> Grant:
    stored = load_grants()
    return merge_grants([stored[key] for key in list_project_keys(project) if key in stored])


def merge_grants(grants: list[Grant]) -> Grant:
    return Grant(
        paths=[path for grant in grants for path in grant.paths],
        sources=[source for grant in grants for source in grant.sources],
    )


def is_in_same_repository(project: str, real_path: str) -> bool:
    """Return whether one repository tracks both the project and the path."""
    return to_nfc(real_path) in list_paths_of_enclosing_repository(project)


def list_paths_of_enclosing_repository(project: str) -> set[str]:
    """Return the paths tracked by a larger repository that also tracks the project."""
    top = app_paths.git_root(project)
    if top is None or top == project:
        return set()
    from sks.base import git

    try:
        tracked = git.list_tracked_paths(top)
    except SksError:
        return set()
    if to_nfc(project) not in tracked:
        return set()
    return {path for path in tracked if is_inside(path, top)}
