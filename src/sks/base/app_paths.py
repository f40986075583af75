"""Locates sks's own files and the current project."""

import os

from sks.base.paths import (
    exists,
    is_inside,
    relative_posix_path,
    resolves_inside,
    self_and_ancestors,
)
from sks.base.platforms import IS_WINDOWS, is_same_file

CONFIG_NAME = "skillscripts.yaml"
LOCK_NAME = "skillscripts.lock"
_CONFIG_NAME_VARIANTS = (CONFIG_NAME, "skillscripts.yml")
_MAX_PATH_BYTES = 4096
TEMP_PREFIX = ".sks-"
"""The prefix of sks's temporary files and folders. Scans skip them."""


def home() -> str:
    # A search calls this dozens of times, and reading the variable is the fastest way.
    named = None if IS_WINDOWS else os.environ.get("HOME")
    return named if named and not named.endswith("/") else os.path.expanduser("~")


def abbreviate_home(path: str) -> str:
    """Replace the home folder with `~`."""
    return "~" + path.removeprefix(home()) if is_inside(path, home()) else path


def to_portable_path(path: str) -> str:
    """Write a path in the home folder as `~/...`, for a file that other machines may share."""
    for top in (home(), os.path.realpath(home())):
        if is_inside(path, top):
            return f"~/{relative_posix_path(path, top)}".removesuffix("/.")
    return path


def spell_through_home(path: str) -> str:
    """If the home folder is behind a symlink, rewrite a real path in it to go through that."""
    real = os.path.realpath(home())
    return home() + path.removeprefix(real) if real != home() and is_inside(path, real) else path


def relative_to_cwd(path: str) -> str:
    """Shorten a path that is below the working directory. Others stay absolute."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def folder_from_env(variable: str, default: str) -> str:
    """Return the folder in an environment variable, or else `default` under the home folder."""
    value = os.environ.get(variable) if variable else None
    if value and os.path.isabs(moved := os.path.expanduser(value)):
        return os.path.normpath(moved)
    return os.path.normpath(f"{home().rstrip(os.sep)}/{default.lstrip('/')}")


def _xdg_config() -> str:
    return folder_from_env("XDG_CONFIG_HOME", ".config")


def config_dir() -> str:
    return os.path.join(_xdg_config(), "skillscripts")


def global_config_file() -> str:
    return os.path.join(config_dir(), CONFIG_NAME)


def user_skills_dir() -> str:
    return os.path.join(config_dir(), "skills")


def project_skills_dir(project: str) -> str:
    return os.path.join(project, ".skills")


def cache_dir() -> str:
    return os.path.join(folder_from_env("XDG_CACHE_HOME", ".cache"), "skillscripts")


def data_dir() -> str:
    """Return the folder for data that can't be rebuilt, such as the trash and the history."""
    from platformdirs import user_data_dir

    return user_data_dir("skillscripts", appauthor=False)


def trigger_file(project: str | None) -> str:
    """Return the project's triggers file, or the user's if `project` is None."""
    if project:
        return os.path.join(project, "skillscripts.triggers.json")
    return os.path.join(data_dir(), "triggers.json")


def additions_file() -> str:
    return os.path.join(data_dir(), "additions.json")


def project_sets_file() -> str:
    return os.path.join(data_dir(), "project_sets.json")


def usage_file() -> str:
    return os.path.join(data_dir(), "usage.json")


def git_root(start: str) -> str | None:
    return next((path for path in self_and_ancestors(start) if exists(f"{path}/.git")), None)


def to_main_worktree(path: str) -> str:
    """Map a path in a linked git worktree to the main worktree. Other paths are unchanged."""
    top = git_root(path)
    if top is None or not os.path.isfile(f"{top}/.git"):
        return path
    try:
        git_dir = _read_git_pointer(f"{top}/.git")
        # Anyone can write a `.git` file, so check that the repository points back to it.
        is_confirmed = os.path.samefile(_read_git_pointer(f"{git_dir}/gitdir"), f"{top}/.git")
    except (OSError, ValueError):
        return path
    repository, is_linked, _ = git_dir.rpartition(f"{os.sep}worktrees{os.sep}")
    if not (is_linked and is_confirmed) or is_inside(repository, top):
        return path
    return repository.removesuffix(f"{os.sep}.git") + path.removeprefix(top)


def git_dir_of(top: str) -> str:
    """Return a worktree's git directory, following a `.git` file."""
    try:
        return _read_git_pointer(f"{top}/.git")
    except (OSError, ValueError):
        return f"{top}/.git"


def _read_git_pointer(file: str) -> str:
    """Return the path in a git pointer file, such as `gitdir: ../x`."""
    if not os.path.isfile(file):
        raise FileNotFoundError(file)
    with open(file, "rb") as opened:
        named = os.fsdecode(opened.readline(_MAX_PATH_BYTES)).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(file), named))


def find_project(start: str) -> str:
    """Return the nearest folder that has a config or is a git root, or else `start`."""
    # The config and lock file there are global, not a project's.
    own = os.path.realpath(config_dir())
    folders = [folder for folder in self_and_ancestors(start) if folder != own]
    return next(filter(is_project_root, folders), folders[0])


def is_project_root(folder: str) -> bool:
    return os.path.isfile(f"{folder}/{CONFIG_NAME}") or exists(f"{folder}/.git")


def find_misnamed_configs(folders: list[str]) -> list[str]:
    """Find files such as `skillscripts.yml`, which look like the config but are not read."""
    found = []
    for folder in folders:
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            if name != CONFIG_NAME and name.lower().lstrip(".") in _CONFIG_NAME_VARIANTS:
                path, proper = os.path.join(folder, name), os.path.join(folder, CONFIG_NAME)
                # It is read after all on a case-insensitive disk, or through a symlink.
                if not is_same_file(os.path.realpath(path), os.path.realpath(proper)):
                    found.append(path)
    return found


def list_project_search_folders(start: str | None, project: str | None) -> list[str]:
    """Return the folders in which agents look for project skills, nearest first."""
    if project is None:
        return []
    top = git_root(project) or project
    if resolves_inside(home(), top):
        top = project  # a repository of dotfiles is not the project
    return [folder for folder in self_and_ancestors(start or project) if is_inside(folder, top)]
