"""Asks the real `git` which files of a folder on this machine it does not ignore."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence

from sks.base.errors import SksError
from sks.base.names import composed
from sks.base.paths import lineage
from sks.operations.install import git_program

_LIST_FILES = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


def unignored(folder: str, top: str | None, patterns: Sequence[bytes] = ()) -> list[str]:
    """Return the files below a folder that are tracked or not ignored, in inner repositories too.

    `top` is the top of the folder's repository. Without one the folder is judged as if it were a
    new repository, which also ignores what the `patterns` say.
    """
    if not shutil.which("git"):
        return _all_files(folder, top)
    paths = []
    for name in _listed_names(folder, top, patterns):
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.islink(path) or not os.path.isdir(path):
            paths.append(path)
        elif path != folder and os.path.lexists(os.path.join(path, ".git")):
            paths += unignored(path, path)
    return paths


def tracked(top: str) -> set[str]:
    """Return the files that a repository tracks and the folders above them, as composed paths."""
    if not shutil.which("git") or not _has_repository(top):
        return set()
    listed = _ask(top, f"--git-dir={top}/.git", f"--work-tree={top}", "ls-files", "-z")
    names = filter(None, listed.split("\0"))
    return with_folders(composed(os.path.normpath(os.path.join(top, name))) for name in names)


def with_folders(paths: Iterable[str]) -> set[str]:
    """Return the paths, and every folder above them."""
    return {above for path in paths for above in lineage(path)}


def _listed_names(folder: str, top: str | None, patterns: Sequence[bytes]) -> list[str]:
    work_tree = f"--work-tree={top or folder}"
    if top and _has_repository(top):
        listed = _ask(folder, f"--git-dir={top}/.git", work_tree, *_LIST_FILES)
    else:
        with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
            _ask(scratch, "init", "--quiet", "--template=")
            git_program.write_info(scratch, "exclude", b"\n".join(patterns))
            listed = _ask(folder, f"--git-dir={scratch}/.git", work_tree, *_LIST_FILES)
    return [name for name in listed.split("\0") if name]


def _has_repository(top: str) -> bool:
    """Tell whether its `.git` is a repository, and not an empty folder or a pointer to nowhere."""
    try:
        _ask(top, "rev-parse", "--resolve-git-dir", os.path.join(top, ".git"))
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


def _ask(folder: str, *arguments: str) -> str:
    """Return what a git command prints about files on this disk. It may use no transport."""
    try:
        done = subprocess.run(
            [*git_program.COMMAND, *arguments],
            cwd=folder,
            env=git_program.environment() | _OFFLINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=git_program.TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        message = f"git took over {git_program.TIMEOUT_SECONDS} s to list {folder}."
        raise SksError(message, "git") from None
    if done.returncode:
        said = git_program.complaint(done.stderr.decode(errors="replace"))
        raise SksError(f"git can't say what {folder} ignores: {said}", "git")
    return os.fsdecode(done.stdout)
