"""Reads the many ways of naming where skills come from."""

import os
import posixpath
import re
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit, urlunsplit

from sks.base.errors import UsageError

SHORTHAND = re.compile(
    r"(?P<repository>[A-Za-z0-9][\w.-]*/[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<path>[^@]*))?"
    r"(?:@(?P<skill>.+))?",
    re.ASCII,
)
_GITHUB_TREE = re.compile(r"(?P<repository>/[^/]+/[^/]+)/(?:tree|blob|raw)/(?P<path>.+)")
_GITHUB_RAW = re.compile(r"(?P<repository>/[^/]+/[^/]+)/(?P<path>.+)")
_GITLAB_TREE = re.compile(r"(?P<repository>/.+?)/-/(?:tree|blob|raw)/(?P<path>.+)")
_TREES = {"github.com": _GITHUB_TREE, "raw.githubusercontent.com": _GITHUB_RAW}
_WITHOUT_SCHEME = re.compile(
    r"(www\.)?gitlab\.com/|raw\.githubusercontent\.com/|www\.github\.com/"
    r"|github\.com/[^/]+/[^/]+(/(tree|blob|raw)/|/?\?)"
)
_FULL_REF = re.compile(r"^refs/(heads|tags)/")
_README_TAB = re.compile(r"[?&]tab=")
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
    subdir: str = ""
    """The end of the path that was given apart from the source, with `--subdir`."""
    may_be_subgroup: bool = False
    """Whether the repository's name may go on in the path, as in `gitlab:group/subgroup/repo`."""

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
    if source.ref_in_path or _README_TAB.search(text):
        ref = ""  # in a browser's address, it is a line or a heading of the page
    return checked(source._replace(ref=ref or source.ref, skill=skill or source.skill))


def within(source: Source, subdir: str) -> Source:
    """Return the source, narrowed to a folder below the part that it names."""
    if not subdir:
        return source
    folder = checked(Source(source.location, path=subdir.replace("\\", "/"))).path
    path = posixpath.normpath(posixpath.join(source.path, folder))
    return source._replace(path="" if path == "." else path, subdir=folder)


def remote(text: str) -> Source:
    """Read a source that is a repository, given without a `#ref`."""
    if _WITHOUT_SCHEME.match(text):
        return _from_url(f"https://{text}")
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
    path = (match["path"] or "").strip("/")
    may_be_subgroup = prefix == "gitlab:" and bool(path)
    return Source(url, path=path, skill=match["skill"], may_be_subgroup=may_be_subgroup)


def _from_url(text: str) -> Source:
    url = _checked_url(text)
    if url.scheme in ("https", "http"):
        if "/_git/" in url.path:
            return _from_azure_page(url)
        url = _without_page_details(url)
        text = urlunsplit(url)
    if tree := _TREES.get(url.hostname or "", _GITLAB_TREE).fullmatch(url.path):
        repository = tree["repository"].removesuffix(".git")
        host = url.netloc.replace("raw.githubusercontent.com", "github.com")
        path = _FULL_REF.sub("", unquote(tree["path"]).strip("/"))
        return Source(f"{url.scheme}://{host}{repository}.git", path=path, ref_in_path=True)
    named = _WITH_SKILL.fullmatch(url.path)
    if named and url.scheme != "file":
        return Source(urlunsplit(url._replace(path=named["repository"])), skill=named["skill"])
    return Source(text)


def _without_page_details(url: SplitResult) -> SplitResult:
    """Return a browser's address without its query, and without `www.` before a known host."""
    if url.netloc.removeprefix("www.") in _HOSTS.values():
        url = url._replace(netloc=url.netloc.removeprefix("www."))
    return url._replace(query="")


def _from_azure_page(url: SplitResult) -> Source:
    """Read an Azure Repos address, whose query holds the path and the ref."""
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    ref = re.sub(r"^G[BTC]", "", query.get("version", ""))  # a branch, a tag or a commit
    repository, _, skill = url.path.partition("@")
    location = urlunsplit(url._replace(path=repository, query=""))
    return Source(location, ref or None, query.get("path", "").strip("/"), skill or None)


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
    if "\0" in source.path:
        raise UsageError(f"{source.path!r} is not a path.", "invalid_source")
    if source.path.startswith("/") or ".." in re.split(r"[/\\]", source.path):
        raise UsageError(f"The path {source.path!r} leaves the repository.", "invalid_source")
    return source
