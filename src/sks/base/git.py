"""Runs the real `git`, in such a way that nothing that a repository holds can run."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence

from sks.base import programs
from sks.base.errors import SksError
from sks.base.paths import lineage
from sks.base.text import composed

TIMEOUT_SECONDS = 600
_COMMAND = (
    "git",
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.longpaths=true"),
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
)
_MAX_COMPLAINT = 400
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT.*)"
)
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
_LIST_FILES = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


class GitError(SksError):
    def __init__(self, stderr: str) -> None:
        super().__init__(complaint(stderr), "git")
        self.stderr = stderr


def start(
    folder: str, *arguments: str, variables: Mapping[str, str] = _OFFLINE, may_prompt: bool = False
) -> programs.Process:
    """Start a git command in a folder. Unless `variables` allow it, git may use no network."""
    own = {
        name: os.environ[name] for name in os.environ if not _OF_ANOTHER_REPOSITORY.fullmatch(name)
    }
    try:
        return programs.start(
            [*_COMMAND, *arguments],
            cwd=folder,
            env={**own, **variables, **({} if may_prompt else _NO_PROMPTS), "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not may_prompt,  # or ssh would ask on /dev/tty
        )
    except FileNotFoundError:
        raise SksError("git is not installed, and this needs it.", "git") from None


def run(
    folder: str, *arguments: str, variables: Mapping[str, str] = _OFFLINE, may_prompt: bool = False
) -> str:
    """Run a git command, and return what it prints. If it fails, raise `GitError`."""
    with start(folder, *arguments, variables=variables, may_prompt=may_prompt) as process:
        try:
            stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitError(f"It timed out after {TIMEOUT_SECONDS} s.") from None
        finally:
            process.kill()
    if process.returncode:
        raise GitError(stderr.decode(errors="replace"))
    return os.fsdecode(stdout)


def complaint(stderr: str) -> str:
    """Return the start of what git said, on one line."""
    return " ".join(stderr.split())[:_MAX_COMPLAINT]


def write_info(repository: str, name: str, data: bytes) -> None:
    """Write a file in `.git/info` of a scratch repository that was made without a template."""
    folder = os.path.join(repository, ".git", "info")
    os.mkdir(folder)
    with open(os.path.join(folder, name), "wb") as file:
        file.write(data)


def tracked_below(folder: str, top: str) -> list[str]:
    """Return the files that the repository at `top` tracks, by their paths from a folder in it."""
    # Left to itself, git could take a clone's own files for a repository.
    listed = run(folder, f"--git-dir={top}/.git", f"--work-tree={top}", "ls-files", "-z")
    return [name for name in listed.split("\0") if name]


def unignored(folder: str, top: str | None, patterns: Sequence[bytes] = ()) -> list[str]:
    """Return the files below a folder that are tracked or not ignored, in inner repositories too.

    `top` is the top of the folder's repository. Without one the folder is judged as if it were a
    new repository, which also ignores what the `patterns` say.
    """
    if not programs.find("git"):
        return _all_files(folder, top)
    paths = []
    try:
        names = _listed_names(folder, top, patterns)
    except GitError as error:
        raise SksError(f"git can't say what {folder} ignores: {error}", "git") from None
    for name in names:
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.islink(path) or not os.path.isdir(path):
            paths.append(path)
        elif path != folder and os.path.lexists(os.path.join(path, ".git")):
            paths += unignored(path, path)
    return paths


def tracked(top: str) -> set[str]:
    """Return the files that a repository tracks and the folders above them, as composed paths."""
    if not programs.find("git") or not _has_repository(top):
        return set()
    names = tracked_below(top, top)
    return with_folders(composed(os.path.normpath(os.path.join(top, name))) for name in names)


def with_folders(paths: Iterable[str]) -> set[str]:
    """Return the paths, and every folder above them."""
    return {above for path in paths for above in lineage(path)}


def _listed_names(folder: str, top: str | None, patterns: Sequence[bytes]) -> list[str]:
    work_tree = f"--work-tree={top or folder}"
    if top and _has_repository(top):
        listed = run(folder, f"--git-dir={top}/.git", work_tree, *_LIST_FILES)
    else:
        with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
            run(scratch, "init", "--quiet", "--template=")
            write_info(scratch, "exclude", b"\n".join(patterns))
            listed = run(folder, f"--git-dir={scratch}/.git", work_tree, *_LIST_FILES)
    return [name for name in listed.split("\0") if name]


def _has_repository(top: str) -> bool:
    """Tell whether its `.git` is a repository, and not an empty folder or a pointer to nowhere."""
    try:
        run(top, "rev-parse", "--resolve-git-dir", os.path.join(top, ".git"))
    except SksError:
        return False
    return True


def _all_files(folder: str, top: str | None) -> list[str]:
    """Return every file of a folder, without git. A folder that has rules of git's is refused."""
    paths = []
    for parent, subfolders, names in os.walk(folder):
        paths += [os.path.join(parent, name) for name in subfolders + names]
    if top or any(os.path.basename(path) in (".git", ".gitignore") for path in paths):
        raise SksError(f"git is not installed, and must say what {folder} ignores.", "git")
    return paths
