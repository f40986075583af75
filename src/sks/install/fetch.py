"""Fetches a source's files with the real `git`. Nothing from the source runs."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from sks.base import git
from sks.base.codes import Code
from sks.base.errors import SksError
from sks.base.paths import is_inside, relative
from sks.install.sources import Source, checked
from sks.storage.store import Store

MAX_BYTES = 2 << 30
MAX_FILES = 200_000
_HISTORY_DEPTH = 2_000
# Outranks the repository's own attributes, so that no filter runs and no byte is converted.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"
_SHALLOW = ("--depth=1", "--no-tags", "--no-recurse-submodules")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_OTHER_HASH = re.compile(r"mismatched algorithms|object format|hash algorithm")
_NETWORK = re.compile(
    r"could not resolve|couldn't connect|failed to connect|unable to connect|timed out|unreachable"
    r"|connection (refused|reset|closed)|unable to look up"
    r"|\b(ssl|tls|proxy)\b|early eof|error: 5\d\d",
    re.IGNORECASE,
)


class Checkout(NamedTuple):
    """The files of a source, in a folder on this machine."""

    folder: str
    source: Source
    """The source, with its ref and its path told apart."""
    commit: str | None

    @property
    def start(self) -> str:
        """The file or folder that the source's path names."""
        path = os.path.realpath(os.path.join(self.folder, self.source.path))
        if not is_inside(path, self.folder) or not os.path.exists(path):
            raise SksError(f"{self.source.public} has no {self.source.path}.", "skill_not_found")
        return path

    def as_locked_in(self, store: Store) -> str:
        """Return how the store's lock names the source."""
        return store.spelling_of(self.folder) if self.source.is_local else self.source.public


@contextmanager
def fetched(source: Source, commit: str | None = None) -> Iterator[Checkout]:
    """Yield the source's files: a local folder as it is, or a temporary checkout."""
    if source.is_local:
        if not os.path.isdir(source.location):
            raise SksError(f"{source.location} is not a folder.", "file")
        yield Checkout(source.location, source, None)
        return
    with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
        repository = _Scratch(os.path.realpath(scratch), source)
        repository.create("sha1")
        if source.may_be_subgroup:
            source = repository.source = _split_subgroups(repository.folder, source)
        if source.ref_in_path:
            source = repository.split_ref()
        wanted = checked(source._replace(ref=commit or source.ref))
        found = repository.fetch(wanted.ref or "HEAD")
        repository.require_modest(found)
        repository.run("checkout", "--quiet", "--detach", found)
        if missing := repository.run("ls-files", "--deleted").partition("\n")[0]:  # git exits 0
            raise SksError(f"git can't write {missing} here. The path may be too long.", "file")
        yield Checkout(repository.folder, source, found)


def _split_subgroups(folder: str, source: Source) -> Source:
    """Return the source with as much of its path moved into its URL as names a repository.

    If no such repository answers, the source stays as it is, and fetching it says why.
    """
    candidate = source
    while True:
        try:
            _Scratch(folder, candidate, quiet=True).run(
                "ls-remote", "--", candidate.location, "HEAD"
            )
        except SksError as error:
            if error.code == "network":
                raise
        else:
            return candidate
        if not candidate.path:
            return source
        name, _, rest = candidate.path.partition("/")
        group = candidate.location.removesuffix(".git")
        location = f"{group}/{name.removesuffix('.git')}.git"
        candidate = candidate._replace(location=location, path=rest)


class _Scratch:
    """A temporary repository into which one source is fetched."""

    def __init__(self, folder: str, source: Source, quiet: bool = False) -> None:
        """If `quiet`, git asks for no password even at a terminal."""
        self.folder = folder
        self.source = source
        self._variables = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
        self._may_prompt = not quiet and bool(sys.stdin and sys.stdin.isatty())

    def create(self, object_format: str) -> None:
        """Start the repository again, for objects that are named by this hash function."""
        shutil.rmtree(os.path.join(self.folder, ".git"), ignore_errors=True)
        self._variables["GIT_DEFAULT_HASH"] = object_format
        self.run("init", "--quiet", "--template=")
        git.write_info(self.folder, "attributes", _ATTRIBUTES)

    def run(self, *arguments: str) -> str:
        """Run a git command here, and return what it prints. An error holds no credentials."""
        try:
            return git.run(
                self.folder, *arguments, variables=self._variables, may_prompt=self._may_prompt
            )
        except git.GitError as error:
            said = self.source.scrub(error.stderr)
        code: Code = "network" if _NETWORK.search(self._own_words(said, arguments)) else "git"
        message = f"Can't fetch {self.source.public} ({code} error): {git.complaint(said)}"
        raise SksError(message, code)

    def _own_words(self, said: str, arguments: Sequence[str]) -> str:
        """Return what git said, less all that it repeats of the user's words, such as a branch."""
        repeated = {*arguments, *re.split(r"[/:@]+", unquote(self.source.public))} - {""}
        for word in sorted(repeated, key=len, reverse=True):
            said = re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", "", said)
        return said

    def fetch(self, ref: str) -> str:
        """Fetch a branch, tag or commit, and return the commit's full hash."""
        try:
            return self._fetch(ref)
        except SksError as error:
            if not _OTHER_HASH.search(str(error)):
                raise
        self.create("sha256")
        return self._fetch(ref)

    def _fetch(self, ref: str) -> str:
        url = self.source.location
        try:
            self.run("fetch", "--quiet", *_SHALLOW, "--", url, ref)
            name = "FETCH_HEAD"
        except SksError as error:
            # Not every server gives out a commit by its hash, and none by a shortened one.
            if error.code == "network" or not _COMMIT.fullmatch(ref):
                raise
            self.run("fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/source/*")
            name = ref
        try:
            return self.run("rev-parse", "--verify", f"{name}^{{commit}}").strip()
        except SksError:
            raise SksError(f"{self.source.public} has no commit {ref}.", "git") from None

    def split_ref(self) -> Source:
        """Return the source with its ref taken off the start of its path.

        The ref is the longest branch or tag that starts the path, or else the path's first part.
        """
        path = self.source.path
        listed = self.run("ls-remote", "--heads", "--tags", "--", self.source.location)
        refs = [line.split("/", 2)[-1] for line in listed.splitlines()]
        leading = [ref for ref in refs if f"{path}/".startswith(f"{ref}/")]
        ref = max(leading, key=len, default=path.split("/")[0])
        rest = path.removeprefix(ref).removeprefix("/")
        return checked(self.source._replace(ref=ref, path=rest, ref_in_path=False))

    def require_modest(self, commit: str) -> None:
        """Raise if the commit is too large to check out. A small repository can unfold hugely."""
        with git.start(self.folder, "ls-tree", "-r", "--long", commit) as listing:
            total = 0
            for number, line in enumerate(listing.stdout or (), 1):
                _mode, _kind, _hash, size, *_path = line.split()
                if size.isdigit():
                    total += int(size)
                if number > MAX_FILES or total > MAX_BYTES:
                    listing.kill()
                    limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 30} GB"
                    raise SksError(f"{self.source.public} is over {limits}.", "file")


class History:
    """The earlier commits of a fetched repository, which are fetched when first needed."""

    def __init__(self, checkout: Checkout) -> None:
        self._newest = checkout
        self._repository = _Scratch(checkout.folder, checkout.source)
        self._is_fetched = False

    def versions(self, folder: str, limit: int) -> Iterator[Checkout]:
        """Check out in turn the commits that changed a folder, the newest first."""
        repository = self._repository
        if not self._is_fetched:
            source = self._newest.source
            depth = f"--depth={_HISTORY_DEPTH}"
            wanted = source.ref or "HEAD"
            if _COMMIT.fullmatch(wanted):
                wanted = str(self._newest.commit)
            repository.run("fetch", "--quiet", *_SHALLOW, depth, "--", source.location, wanted)
            self._is_fetched = True
        listing = ("--literal-pathspecs", "rev-list", f"--max-count={limit}")
        for commit in repository.run(*listing, str(self._newest.commit), "--", folder).split():
            repository.require_modest(commit)
            repository.run("checkout", "--quiet", "--detach", commit)
            yield self._newest._replace(commit=commit)

    def return_to_newest(self) -> None:
        self._repository.run("checkout", "--quiet", "--detach", str(self._newest.commit))

    def tree_id(self, commit: str, folder: str) -> str:
        """Return git's own hash of a folder in a commit."""
        way = relative(os.path.realpath(folder), self._newest.folder)
        return self._repository.run("rev-parse", f"{commit}:{'' if way == '.' else way}").strip()
