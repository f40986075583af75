"""Runs `git` with hooks and other repository-supplied commands disabled."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence

from sks.base import programs
from sks.base.errors import SksError
from sks.base.message import Message, verbatim
from sks.base.paths import self_and_ancestors
from sks.base.platforms import is_symlink
from sks.base.text import to_nfc

TIMEOUT_SECONDS = 600
_COMMAND = (
    "git",
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.longpaths=true"),
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
)
_MAX_ERROR_LENGTH = 400
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT.*)"
)
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
_LIST_FILES = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


class GitError(SksError):
    def __init__(self, stderr: str) -> None:
        super().__init__(verbatim(summarize_stderr(stderr)), "git")
        self.stderr = stderr


def start(
    folder: str, *arguments: str, variables: Mapping[str, str] = _OFFLINE, may_prompt: bool = False
) -> programs.Process:
    """Start a git command in a folder. The default `variables` block all network access."""
    inherited = {
        name: os.environ[name] for name in os.environ if not _REPOSITORY_VARIABLES.fullmatch(name)
    }
    try:
        return programs.start(
            [*_COMMAND, *arguments],
            cwd=folder,
            env={**inherited, **variables, **({} if may_prompt else _NO_PROMPTS), "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not may_prompt,  # or ssh would ask on /dev/tty
        )
    except FileNotFoundError:
        raise SksError(
            Message("This needs git, which is not installed. Install it, and try again."), "git"
        ) from None


def run(
    folder: str, *arguments: str, variables: Mapping[str, str] = _OFFLINE, may_prompt: bool = False
) -> str:
    """Run a git command and return its stdout, or raise `GitError`."""
    with start(folder, *arguments, variables=variables, may_prompt=may_prompt) as process:
        try:
            stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitError(f"git timed out after {TIMEOUT_SECONDS} seconds.") from None
        finally:
            process.kill()
    if process.returncode:
        raise GitError(stderr.decode(errors="replace"))
    return os.fsdecode(stdout)


def summarize_stderr(stderr: str) -> str:
    return " ".join(stderr.split())[:_MAX_ERROR_LENGTH]


def write_info_file(repository: str, name: str, data: bytes) -> None:
    """Write `.git/info/NAME` in a temporary repository created without a template."""
    folder = os.path.join(repository, ".git", "info")
    os.mkdir(folder)
    with open(os.path.join(folder, name), "wb") as file:
        file.write(data)


def list_tracked_files(folder: str, top: str) -> list[str]:
    """List the tracked files below `folder`, relative to it. `top` is the repository root."""
    # Pass the paths explicitly, or git could mistake a cloned folder for a bare repository.
    listed = run(folder, f"--git-dir={top}/.git", f"--work-tree={top}", "ls-files", "-z")
    return [name for name in listed.split("\0") if name]


def read_file_modes(folder: str, top: str) -> dict[str, int]:
    """Map the absolute path of each tracked file below `folder` to its mode in git's index."""
    listed = run(folder, f"--git-dir={top}/.git", f"--work-tree={top}", "ls-files", "-z", "--stage")
    rows = (row.partition("\t") for row in listed.split("\0") if row)
    return {
        os.path.normpath(os.path.join(folder, name)): int(info[:6], 8) for info, _, name in rows
    }


def ignores_case(top: str) -> bool:
    """Return whether a repository has `core.ignorecase`, which git sets on macOS and Windows."""
    try:
        return run(top, f"--git-dir={top}/.git", "config", "--bool", "core.ignorecase") == "true\n"
    except SksError:
        return False


def find_unignored_by_name(folder: str, top: str, names: Sequence[str]) -> list[str]:
    """Find the files with these names, in any letter case, that git does not ignore."""
    patterns = [f":(glob,icase)**/{name}" for name in names]
    listed = run(
        folder, f"--git-dir={top}/.git", f"--work-tree={top}", *_LIST_FILES, "--", *patterns
    )
    return [os.path.normpath(os.path.join(folder, name)) for name in listed.split("\0") if name]


def list_unignored_files(folder: str, top: str | None, patterns: Sequence[bytes] = ()) -> list[str]:
    """List the files below a folder that git tracks or does not ignore, in nested repositories too.

    `top` is the repository root. If it is None, the folder is treated as a new repository that also
    ignores `patterns`.
    """
    if not programs.which("git"):
        return _list_without_git(folder, top)
    paths = []
    try:
        names = _run_ls_files(folder, top, patterns)
    except GitError as error:
        raise SksError(
            Message(
                "git could not list the ignored files in {folder}: {error}",
                folder=folder,
                error=error,
            ),
            "git",
        ) from None
    for name in names:
        path = os.path.normpath(os.path.join(folder, name))
        if is_symlink(path) or not os.path.isdir(path):
            paths.append(path)
        elif path != folder and os.path.lexists(os.path.join(path, ".git")):
            paths += list_unignored_files(path, path)
    return paths


def list_tracked_paths(top: str) -> set[str]:
    """Return the absolute NFC paths of a repository's tracked files and their parent folders."""
    if not programs.which("git") or not _has_repository(top):
        return set()
    names = list_tracked_files(top, top)
    return with_ancestors(to_nfc(os.path.normpath(os.path.join(top, name))) for name in names)


def with_ancestors(paths: Iterable[str]) -> set[str]:
    return {above for path in paths for above in self_and_ancestors(path)}


def _run_ls_files(folder: str, top: str | None, patterns: Sequence[bytes]) -> list[str]:
    work_tree = f"--work-tree={top or folder}"
    if top and _has_repository(top):
        listed = run(folder, f"--git-dir={top}/.git", work_tree, *_LIST_FILES)
    else:
        with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
            run(scratch, "init", "--quiet", "--template=")
            write_info_file(scratch, "exclude", b"\n".join(patterns))
            listed = run(folder, f"--git-dir={scratch}/.git", work_tree, *_LIST_FILES)
    return [name for name in listed.split("\0") if name]


def _has_repository(top: str) -> bool:
    """Return False if `.git` is only an empty folder or a dangling pointer."""
    try:
        run(top, "rev-parse", "--resolve-git-dir", os.path.join(top, ".git"))
    except SksError:
        return False
    return True


def _list_without_git(folder: str, top: str | None) -> list[str]:
    """List every file. Raise if ignore rules apply, since only git can evaluate them."""
    paths = []
    for parent, subfolders, names in os.walk(folder):
        paths += [os.path.join(parent, name) for name in subfolders + names]
    if top or any(os.path.basename(path) in (".git", ".gitignore") for path in paths):
        raise SksError(
            Message(
                "git is needed to tell which files in {folder} are ignored. Install it, and try "
                "again.",
                folder=folder,
            ),
            "git",
        )
    return paths
