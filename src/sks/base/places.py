"""Where `sks` keeps its files, and where the project is."""

import os

from sks.base.paths import is_inside, lineage

CONFIG_NAME = "skillscripts.yaml"
LOCK_NAME = "skillscripts.lock"
_NEAR_CONFIG_NAMES = (CONFIG_NAME, "skillscripts.yml")
_LONGEST_PATH = 4096
PRIVATE_PREFIX = ".sks-"
"""Starts the name of whatever `sks` is still writing or has put aside. Scans skip it."""


def home() -> str:
    # This is asked for dozens of times in a search, and mostly needs no more than the variable.
    named = os.environ.get("HOME") if os.name == "posix" else None
    return named if named and not named.endswith("/") else os.path.expanduser("~")


def with_tilde(path: str) -> str:
    """Return the path as a person writes it, with `~` for the home folder."""
    return "~" + path.removeprefix(home()) if is_inside(path, home()) else path


def nearby(path: str) -> str:
    """Return the path from the working directory, if it is below it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def from_env(variable: str, default: str) -> str:
    """Return the folder that a variable names, or else this one below the home folder."""
    value = os.environ.get(variable) if variable else None
    if value and os.path.isabs(moved := os.path.expanduser(value)):
        return os.path.normpath(moved)
    return os.path.normpath(f"{home().rstrip(os.sep)}/{default.lstrip('/')}")


def _xdg_config() -> str:
    return from_env("XDG_CONFIG_HOME", ".config")


def config_dir() -> str:
    return os.path.join(_xdg_config(), "skillscripts")


def global_config() -> str:
    return os.path.join(config_dir(), CONFIG_NAME)


def own_skills() -> str:
    return os.path.join(config_dir(), "skills")


def local_skills(project: str) -> str:
    return os.path.join(project, ".skills")


def cache_dir() -> str:
    return os.path.join(from_env("XDG_CACHE_HOME", ".cache"), "skillscripts")


def data_dir() -> str:
    """Return the folder for what can't be rebuilt, such as the trash and the history."""
    from platformdirs import user_data_dir

    return user_data_dir("skillscripts", appauthor=False)


def trigger_file(project: str | None) -> str:
    """Return where a project keeps triggers for its own skills or, without one, the user does."""
    if project:
        return os.path.join(project, "skillscripts.triggers.json")
    return os.path.join(data_dir(), "triggers.json")


def additions_file() -> str:
    return os.path.join(data_dir(), "additions.json")


def usage_file() -> str:
    return os.path.join(data_dir(), "usage.json")


def git_root(start: str) -> str | None:
    return next((path for path in lineage(start) if os.path.exists(f"{path}/.git")), None)


def in_main_worktree(path: str) -> str:
    """Return the place that a path in a linked worktree has in the main one. Others stay."""
    top = git_root(path)
    if top is None or not os.path.isfile(f"{top}/.git"):
        return path
    try:
        git_dir = _path_in(f"{top}/.git")
        # Anyone can write a `.git` file, so the repository has to name the worktree too.
        is_confirmed = os.path.samefile(_path_in(f"{git_dir}/gitdir"), f"{top}/.git")
    except (OSError, ValueError):
        return path
    repository, is_linked, _ = git_dir.rpartition(f"{os.sep}worktrees{os.sep}")
    if not (is_linked and is_confirmed) or is_inside(repository, top):
        return path
    return repository.removesuffix(f"{os.sep}.git") + path.removeprefix(top)


def git_folder(top: str) -> str:
    """Return where git keeps the state of the worktree with this top."""
    try:
        return _path_in(f"{top}/.git")
    except (OSError, ValueError):
        return f"{top}/.git"


def _path_in(file: str) -> str:
    """Return the real path that one of git's files names."""
    if not os.path.isfile(file):
        raise FileNotFoundError(file)
    with open(file, "rb") as opened:
        named = os.fsdecode(opened.readline(_LONGEST_PATH)).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(file), named))


def find_project(start: str) -> str:
    """Return the nearest folder that has a config or is a git root, or else `start`."""
    own = os.path.realpath(config_dir())  # its config and its lock file are the user's
    folders = [folder for folder in lineage(start) if folder != own]
    for folder in folders:
        if os.path.isfile(f"{folder}/{CONFIG_NAME}") or os.path.exists(f"{folder}/.git"):
            return folder
    return folders[0]


def misnamed_configs(folders: list[str]) -> list[str]:
    """Return the files in these folders that were meant as the config, but are not read."""
    found = []
    for folder in folders:
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            if name != CONFIG_NAME and name.lower().lstrip(".") in _NEAR_CONFIG_NAMES:
                path, proper = os.path.join(folder, name), os.path.join(folder, CONFIG_NAME)
                # Where letter case makes no difference, or through a link, it is read.
                if not _is_same_file(path, proper):
                    found.append(path)
    return found


def _is_same_file(first: str, second: str) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return False
