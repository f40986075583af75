"""Fetches a source's files with `git`, without running anything from the source."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from sks.base import files, git
from sks.base.error_codes import ErrorCode
from sks.base.errors import SksError
from sks.base.iterables import hide_progress, run_with_progress
from sks.base.message import Message
from sks.base.paths import is_inside, relative_posix_path
from sks.install.source import archive
from sks.install.source.parsing import Source, validate_source
from sks.install.source.selecting import slugify
from sks.install.source.tree import SYMLINK_MODE, Tree, require_within_limits
from sks.install.state.store import Store

if TYPE_CHECKING:
    from sks.base.iterables import Progress

_HISTORY_DEPTH = 2_000
# Overrides the repository's attributes, so that no filter runs and no byte is converted.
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
    """A source's files, in a local folder."""

    folder: str
    source: Source
    """The source, with its ref separated from its path."""
    commit: str | None
    tree: Tree

    @property
    def start(self) -> str:
        """The file or folder that the source's path points at."""
        path = os.path.realpath(os.path.join(self.folder, self.source.path))
        if not is_inside(path, self.folder) or not os.path.exists(path):
            raise SksError(
                Message(
                    "{location} has no file or folder {path!r}.",
                    location=self.source.safe_location,
                    path=self.source.path,
                ),
                "skill_not_found",
            )
        return path

    def format_source_for_lock(self, store: Store) -> str:
        """Return the source as the store's lock file records it."""
        return (
            store.to_portable_path(self.source.location)
            if self.source.is_local
            else self.source.safe_location
        )


@contextmanager
def open_checkout(
    source: Source, commit: str | None = None, progress: "Progress" = hide_progress
) -> Iterator[Checkout]:
    """Yield the source's files: a local folder as it is, or a temporary checkout."""
    if archive.is_archive(source):
        with tempfile.TemporaryDirectory(prefix="sks-zip-", ignore_cleanup_errors=True) as scratch:
            # A SKILL.md at the top that has no name takes the folder's.
            name = slugify(os.path.basename(source.location).rpartition(".")[0]) or "skill"
            folder = os.path.join(os.path.realpath(scratch), name)
            yield Checkout(folder, source, None, archive.unpack(source.location, folder))
        return
    if source.is_local:
        if not os.path.isdir(source.location):
            raise SksError(Message("{location} is not a folder.", location=source.location), "file")
        yield Checkout(source.location, source, None, Tree.from_local_folder(source.location))
        return
    with tempfile.TemporaryDirectory(prefix="sks-git-", ignore_cleanup_errors=True) as scratch:
        step = partial(_fetch_into, os.path.realpath(scratch), source, commit)
        yield run_with_progress(progress, f"Fetching {source.safe_location}", step)


def _fetch_into(folder: str, source: Source, commit: str | None) -> Checkout:
    repository = _TempRepository(folder, source)
    repository.create("sha1")
    if source.may_be_subgroup:
        source = repository.source = _split_subgroups(folder, source)
    if source.ref_in_path:
        source = repository.split_ref()
    wanted = validate_source(source._replace(ref=commit or source.ref))
    found = repository.fetch(wanted.ref or "HEAD")
    return Checkout(folder, source, found, repository.check_out(found))


def _split_subgroups(folder: str, source: Source) -> Source:
    """Find where the repository's name ends in `gitlab:group/subgroup/repo/path`.

    If no prefix is a repository, the source is returned unchanged, and fetching it reports why.
    """
    candidate = source
    while True:
        try:
            _TempRepository(folder, candidate, quiet=True).run(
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


class _TempRepository:
    def __init__(self, folder: str, source: Source, quiet: bool = False) -> None:
        """If `quiet`, git never prompts for a password."""
        self.folder = folder
        self.source = source
        self._variables = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
        self._may_prompt = not quiet and bool(sys.stdin and sys.stdin.isatty())

    def create(self, object_format: str) -> None:
        """Initialize the repository again, with this hash algorithm."""
        shutil.rmtree(os.path.join(self.folder, ".git"), ignore_errors=True)
        self._variables["GIT_DEFAULT_HASH"] = object_format
        self.run("init", "--quiet", "--template=")
        git.write_info_file(self.folder, "attributes", _ATTRIBUTES)

    def run(self, *arguments: str) -> str:
        """Run a git command and return its stdout. Errors never contain credentials."""
        try:
            return git.run(
                self.folder, *arguments, variables=self._variables, may_prompt=self._may_prompt
            )
        except git.GitError as error:
            stderr = self.source.redact(error.stderr)
        code: ErrorCode = (
            "network" if _NETWORK.search(self._strip_user_input(stderr, arguments)) else "git"
        )
        message = Message(
            "Can't fetch {location} ({code} error): {stderr}",
            location=self.source.safe_location,
            code=code,
            stderr=git.summarize_stderr(stderr),
        )
        raise SksError(message, code)

    def _strip_user_input(self, stderr: str, arguments: Sequence[str]) -> str:
        """Remove what git echoes from the user, so a branch named `proxy` isn't a network error."""
        repeated = {*arguments, *re.split(r"[/:@]+", unquote(self.source.safe_location))} - {""}
        for word in sorted(repeated, key=len, reverse=True):
            stderr = re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", "", stderr)
        return stderr

    def fetch(self, ref: str) -> str:
        """Fetch a branch, tag or commit, and return the commit's full hash."""
        try:
            return self._fetch_ref(ref)
        except SksError as error:
            if not _OTHER_HASH.search(str(error)):
                raise
        self.create("sha256")
        return self._fetch_ref(ref)

    def _fetch_ref(self, ref: str) -> str:
        url = self.source.location
        try:
            self.run("fetch", "--quiet", *_SHALLOW, "--", url, ref)
            name = "FETCH_HEAD"
        except SksError as error:
            # Some servers can't fetch a commit by its hash, and none by an abbreviated hash.
            if error.code == "network" or not _COMMIT.fullmatch(ref):
                raise
            self.run("fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/source/*")
            name = ref
        try:
            return self.run("rev-parse", "--verify", f"{name}^{{commit}}").strip()
        except SksError:
            raise SksError(
                Message(
                    "{location} has no commit {ref}.", location=self.source.safe_location, ref=ref
                ),
                "git",
            ) from None

    def split_ref(self) -> Source:
        """Split the ref off the start of the path, for a URL such as `/tree/feature/x/skills`.

        The ref is the longest branch or tag that is a prefix, or else the first segment.
        """
        path = self.source.path
        listed = self.run("ls-remote", "--heads", "--tags", "--", self.source.location)
        refs = [line.split("/", 2)[-1] for line in listed.splitlines()]
        leading = [ref for ref in refs if f"{path}/".startswith(f"{ref}/")]
        ref = max(leading, key=len, default=path.split("/")[0])
        rest = path.removeprefix(ref).removeprefix("/")
        return validate_source(self.source._replace(ref=ref, path=rest, ref_in_path=False))

    def check_out(self, commit: str) -> Tree:
        """Whatever git's config says, it writes symlinks as text, and `Tree` creates them."""
        self._require_size_limit(commit)
        self.run("-c", "core.symlinks=false", "checkout", "--quiet", "--force", "--detach", commit)
        if missing := self.run("ls-files", "--deleted").partition("\n")[0]:  # git exits 0
            message = Message(
                "git can't write {missing} here. The path may be too long.", missing=missing
            )
            raise SksError(message, "file")
        return Tree.from_checkout(self.folder)

    def _require_size_limit(self, commit: str) -> None:
        """Check before checkout, since a small repository can expand enormously."""
        with git.start(self.folder, "ls-tree", "-r", "--long", commit) as listing:
            total = 0
            try:
                for number, line in enumerate(listing.stdout or (), 1):
                    _mode, _kind, _hash, size, *_path = line.split()
                    total += int(size) if size.isdigit() else 0
                    require_within_limits(self.source.safe_location, number, total)
            finally:
                listing.kill()


class History:
    """The earlier commits of a fetched repository, fetched on first use."""

    def __init__(self, checkout: Checkout) -> None:
        self._newest = checkout
        self._repository = _TempRepository(checkout.folder, checkout.source)
        self._is_fetched = False

    def versions(self, folder: str, limit: int) -> Iterator[Checkout]:
        """Check out each commit that changed a folder, newest first."""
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
            yield self._switch_to(commit)

    def check_out_newest(self) -> None:
        self._switch_to(str(self._newest.commit))

    def _switch_to(self, commit: str) -> Checkout:
        """First remove the symlinks and their copies, which git did not write."""
        for path, mode in git.read_file_modes(self._newest.folder, self._newest.folder).items():
            if mode == SYMLINK_MODE:
                files.remove_if_exists(path)
        return self._newest._replace(commit=commit, tree=self._repository.check_out(commit))

    def get_tree_hash(self, commit: str, folder: str) -> str:
        """Return git's tree hash of a folder in a commit."""
        relative = relative_posix_path(os.path.realpath(folder), self._newest.folder)
        return self._repository.run(
            "rev-parse", f"{commit}:{'' if relative == '.' else relative}"
        ).strip()
