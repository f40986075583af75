"""Fetches a commit, or lists a folder, with the real `git`. Nothing from the source runs."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sks.base.codes import Code
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.operations.install.sources import Source, checked

MAX_BYTES = 2 << 30
MAX_FILES = 200_000
_TIMEOUT_SECONDS = 600
_SETTINGS = (
    "core.hooksPath=" + os.devnull,
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
_GIT = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
# Outranks the repository's own attributes, so that no filter runs and no byte is converted.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT.*)"
)
_NETWORK = re.compile(
    r"could not resolve|couldn't connect|failed to connect|unable to connect|timed out|unreachable"
    r"|connection (refused|reset|closed)|unable to look up"
    r"|\b(ssl|tls|proxy)\b|early eof|error: 5\d\d",
    re.IGNORECASE,
)


class Checkout(NamedTuple):
    folder: str
    source: Source
    """With its ref and its path told apart."""
    commit: str | None

    @property
    def start(self) -> str:
        """The file or folder that the source's path names."""
        path = os.path.realpath(os.path.join(self.folder, self.source.path))
        if not is_inside(path, self.folder) or not os.path.exists(path):
            raise SksError(f"{self.source.public} has no {self.source.path}.", "skill_not_found")
        return path


@contextmanager
def fetched(source: Source, commit: str | None = None) -> Iterator[Checkout]:
    """The source's files: a local folder as it is, or a temporary checkout."""
    if source.is_local:
        if not os.path.isdir(source.location):
            raise SksError(f"{source.location} is not a folder.", "file")
        yield Checkout(source.location, source, None)
        return
    with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
        git = _Git(os.path.realpath(scratch), source)
        git("init", "--quiet", "--template=")
        os.mkdir(f"{scratch}/.git/info")
        with open(f"{scratch}/.git/info/attributes", "w", encoding="utf-8") as file:
            file.write(_ATTRIBUTES)
        if source.ref_in_path:
            source = git.split_ref()
        found = git.fetch(checked(source._replace(ref=commit or source.ref)).ref or "HEAD")
        git.require_modest(found)
        git("checkout", "--quiet", "--detach", found)
        yield Checkout(git.folder, source, found)


def unignored(folder: str, top: str | None, patterns: Sequence[bytes] = ()) -> list[str]:
    """The files below a folder that are tracked or not ignored, also in repositories inside it.

    `top` is the top of the folder's repository. Without one the folder is judged as if it were a
    new repository, which also ignores what the `patterns` say.
    """
    if not shutil.which("git"):
        return _all_files(folder, top)
    listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    if top and _has_repository(top):
        listed = _ask(folder, f"--git-dir={top}/.git", f"--work-tree={top}", *listing)
    else:
        with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
            _ask(scratch, "init", "--quiet", "--template=")
            os.mkdir(f"{scratch}/.git/info")
            with open(f"{scratch}/.git/info/exclude", "wb") as file:
                file.write(b"\n".join(patterns))
            tree = f"--work-tree={top or folder}"
            listed = _ask(folder, f"--git-dir={scratch}/.git", tree, *listing)
    paths = []
    for name in filter(None, listed.split("\0")):
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.islink(path) or not os.path.isdir(path):
            paths.append(path)
        elif path != folder and os.path.lexists(os.path.join(path, ".git")):
            paths += unignored(path, path)
    return paths


def _has_repository(top: str) -> bool:
    """Whether its `.git` is a repository, and not an empty folder or a pointer to nowhere."""
    try:
        _ask(top, "rev-parse", "--resolve-git-dir", os.path.join(top, ".git"))
    except SksError:
        return False
    return True


def _all_files(folder: str, top: str | None) -> list[str]:
    """Every file of a folder that has no rules of git's, for which git itself is not needed."""
    paths = [
        os.path.join(parent, name)
        for parent, subfolders, names in os.walk(folder)
        for name in subfolders + names
    ]
    if top or any(os.path.basename(path) in (".git", ".gitignore") for path in paths):
        raise SksError(f"git is not installed, and must say what {folder} ignores.", "git")
    return paths


def _ask(folder: str, *arguments: str) -> str:
    """What a git command prints about files on this disk. It may use no transport."""
    offline = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            env=_environment() | offline,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SksError(f"git took over {_TIMEOUT_SECONDS} s to list {folder}.", "git") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:400]
        raise SksError(f"git can't say what {folder} ignores: {said}", "git")
    return os.fsdecode(done.stdout)


def _environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not _OF_ANOTHER_REPOSITORY.fullmatch(name)
    }


class _Git:
    def __init__(self, folder: str, source: Source) -> None:
        self.folder = folder
        self.source = source
        self.env = _environment()
        self.env |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "LC_ALL": "C"}
        self.may_prompt = bool(sys.stdin and sys.stdin.isatty())
        if not self.may_prompt:
            self.env |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}

    def __call__(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                [*_GIT, *arguments],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                start_new_session=not self.may_prompt,  # or ssh would ask on /dev/tty
                check=False,
            )
        except FileNotFoundError:
            raise SksError("git is not installed, and this source needs it.", "git") from None
        except subprocess.TimeoutExpired:
            raise SksError(
                f"{self.source.public} took over {_TIMEOUT_SECONDS} s.", "network"
            ) from None
        if done.returncode:
            said = " ".join(self.source.scrub(done.stderr).split())[:400]
            kind: Code = (
                "network" if _NETWORK.search(said.replace(self.source.public, "")) else "git"
            )
            raise SksError(f"Can't fetch {self.source.public} ({kind} error): {said}", kind)
        return done.stdout

    def fetch(self, ref: str) -> str:
        url = self.source.location
        try:
            self(
                "fetch",
                "--quiet",
                "--depth=1",
                "--no-tags",
                "--no-recurse-submodules",
                "--",
                url,
                ref,
            )
            name = "FETCH_HEAD"
        except SksError as error:
            # Not every server gives out a commit by its hash, and none by a shortened one.
            if error.code == "network" or not re.fullmatch(r"[0-9a-f]{7,64}", ref):
                raise
            self("fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/source/*")
            name = ref
        try:
            return self("rev-parse", "--verify", f"{name}^{{commit}}").strip()
        except SksError:
            raise SksError(f"{self.source.public} has no commit {ref}.", "git") from None

    def split_ref(self) -> Source:
        """The longest branch or tag that starts the path, else its first part."""
        path = self.source.path
        listed = self("ls-remote", "--heads", "--tags", "--", self.source.location)
        refs = [line.split("/", 2)[-1] for line in listed.splitlines()]
        ref = max(
            (it for it in refs if f"{path}/".startswith(f"{it}/")),
            key=len,
            default=path.split("/")[0],
        )
        return checked(self.source._replace(ref=ref, path=path[len(ref) + 1 :], ref_in_path=False))

    def require_modest(self, commit: str) -> None:
        """A small repository can unfold into a huge tree, so count before checking out."""
        command = ["git", "ls-tree", "-r", "--long", commit]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, stdout=subprocess.PIPE
        ) as git:
            total = 0
            for number, line in enumerate(git.stdout or (), 1):
                size = line.split()[3]
                total += int(size) if size.isdigit() else 0
                if number > MAX_FILES or total > MAX_BYTES:
                    git.kill()
                    message = (
                        f"{self.source.public} is over {MAX_FILES:,} files or {MAX_BYTES >> 30} GB."
                    )
                    raise SksError(message, "file")
