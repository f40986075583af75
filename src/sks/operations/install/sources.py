"""Reads the many ways of naming where skills come from."""

import os
import re
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit, urlunsplit

from sks.base.errors import UsageError

SHORTHAND = re.compile(
    r"(?P<repository>[A-Za-z0-9][\w.-]*/[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<path>[^@]*))?"
    r"(?:@(?P<skill>.+))?",
    re.ASCII,
)
_GITHUB_TREE = re.compile(r"(?P<repository>/[^/]+/[^/]+)/(?:tree|blob)/(?P<path>.+)")
_GITLAB_TREE = re.compile(r"(?P<repository>/.+?)/-/(?:tree|blob)/(?P<path>.+)")
_WITH_SKILL = re.compile(r"(?P<repository>.+/[^/@]+)@(?P<skill>[\w.-]+)")
_REF = re.compile(r"\w[^\s:^~?*\[\\]*")
_SCP = re.compile(r"(?:\w[\w.-]*@)?[A-Za-z0-9][\w.-]+:(?!//|:)[^-\s].*")
_SCHEMES = ("https", "http", "ssh", "git", "file")
_HOSTS = {"github:": "github.com", "gitlab:": "gitlab.com"}
_FORMS = "Give owner/repo, owner/repo/path, owner/repo@skill, a git URL, or a folder as ./NAME."


class Source(NamedTuple):
    """A repository or a folder that skills come from, and the part of it that is meant."""

    location: str
    """A git URL as given, or an absolute folder."""
    ref: str | None = None
    path: str = ""
    skill: str | None = None
    ref_in_path: bool = False
    """Whether the path still starts with the ref. A tree URL does not say where its ref ends."""

    @property
    def is_local(self) -> bool:
        return os.path.isabs(self.location)

    @property
    def public(self) -> str:
        """The location without any credentials, fit to be shown or stored."""
        if "://" not in self.location:
            return self.location
        url = urlsplit(self.location)
        user, _, host = url.netloc.rpartition("@")
        if user and url.scheme == "ssh":
            user_name, _, _password = user.partition(":")
            host = f"{user_name}@{host}"
        return urlunsplit((url.scheme, host, url.path, "", "")) if host else self.location

    def scrub(self, text: str) -> str:
        """Return a message of git's without the credentials, which git may repeat from the URL."""
        text = re.sub(r"(?<=://)[^/\s]*@", "", text.replace(self.location, self.public))
        url = urlsplit(self.location if "://" in self.location else "")
        for secret in filter(None, (url.password, url.query)):
            text = text.replace(secret, "…")
        return text


def parse(text: str, base: str = ".") -> Source:
    """Read a source. Its spelling alone says whether it is a folder, whatever files exist.

    A relative folder starts at `base`.
    """
    text = text.strip()
    if not text or text.startswith("-") or not text.isprintable():
        message = f"That source looks like an option, or is empty. {_FORMS}"
        raise UsageError(message, "invalid_source")
    if text.startswith((".", "/", "~")) or os.path.isabs(text):
        return Source(os.path.realpath(os.path.join(base, os.path.expanduser(text))))
    text, _, fragment = text.partition("#")
    ref, _, skill = fragment.partition("@")
    source = remote(text)
    return checked(source._replace(ref=ref or None, skill=skill or source.skill))


def remote(text: str) -> Source:
    """Read a source that is a repository, given without a `#ref`."""
    if source := _from_shorthand(text):
        return source
    if "://" in text:
        return _from_url(text)
    if _SCP.fullmatch(text):
        return Source(text)
    raise UsageError(f"Can't make sense of that source. {_FORMS}", "invalid_source")


def _from_shorthand(text: str) -> Source | None:
    """Read `owner/repo/path@skill`, which is on GitHub unless a prefix names another host."""
    prefix = next((prefix for prefix in _HOSTS if text.startswith(prefix)), "github:")
    match = SHORTHAND.fullmatch(text.removeprefix(prefix).removeprefix("github.com/"))
    if match is None:
        return None
    url = f"https://{_HOSTS[prefix]}/{match['repository']}.git"
    path = match["path"] or ""
    return Source(url, path=path.strip("/"), skill=match["skill"])


def _from_url(text: str) -> Source:
    url = _checked_url(text)
    tree_pattern = _GITHUB_TREE if url.hostname == "github.com" else _GITLAB_TREE
    if tree := tree_pattern.fullmatch(url.path):
        repository = tree["repository"].removesuffix(".git")
        location = f"{url.scheme}://{url.netloc}{repository}.git"
        return Source(location, path=unquote(tree["path"]).strip("/"), ref_in_path=True)
    named = _WITH_SKILL.fullmatch(url.path)
    if named and url.scheme != "file":
        return Source(urlunsplit(url._replace(path=named["repository"])), skill=named["skill"])
    return Source(text)


def _checked_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
    except ValueError:
        raise UsageError(f"That URL is malformed. {_FORMS}", "invalid_source") from None
    host = url.hostname or ""
    looks_like_option = host.startswith("-") or url.netloc.startswith("-")
    if url.scheme not in _SCHEMES or looks_like_option:
        message = f"Only {', '.join(_SCHEMES)} URLs of real hosts are fetched."
        raise UsageError(message, "invalid_source")
    return url


def checked(source: Source) -> Source:
    """Return the source, or raise if its ref is none or its path leaves the repository."""
    if source.ref and not _REF.fullmatch(source.ref):
        raise UsageError(f"{source.ref!r} is not a branch, tag or commit.", "invalid_source")
    if source.path.startswith("/") or ".." in re.split(r"[/\\]", source.path):
        raise UsageError(f"The path {source.path!r} leaves the repository.", "invalid_source")
    return source
