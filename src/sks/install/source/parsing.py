"""Parses a source: `owner/repo`, a git URL, a web page's URL, or a local path."""

import os
import posixpath
import re
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit, urlunsplit

from sks.base.errors import UsageError
from sks.base.message import Message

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
ARCHIVE_ENDINGS = (".zip", ".skill")
_RELATIVE_ARCHIVE = re.compile(r"[^:#]+\.zip|[^:#/]+\.skill", re.IGNORECASE)
"""`owner/name.skill` is left out, because many repositories have such a name."""
_SCHEMES = ("https", "http", "ssh", "git", "file")
_HOSTS = {"github:": "github.com", "gitlab:": "gitlab.com"}
_SOURCE_FORMS = Message(
    "Give owner/repo, owner/repo/path, owner/repo@skill, a git URL, or a folder or archive as "
    "./NAME."
)


class Source(NamedTuple):
    """A repository or folder of skills, and the selected part of it."""

    location: str
    """A git URL as given, or the absolute path of a folder or archive."""
    ref: str | None = None
    path: str = ""
    skill: str | None = None
    ref_in_path: bool = False
    """Whether `path` still starts with the ref. A `/tree/` URL doesn't show where it ends."""
    subdir: str = ""
    """The end of `path` that came from `--subdir`."""
    may_be_subgroup: bool = False
    """Whether the repository's name may continue in `path`, as in `gitlab:group/sub/repo`."""

    @property
    def is_local(self) -> bool:
        return os.path.isabs(self.location)

    @property
    def safe_location(self) -> str:
        """The location without credentials, safe to show or store."""
        if "://" not in self.location:
            return self.location
        url = urlsplit(self.location)
        user, _, host = url.netloc.rpartition("@")
        if user and url.scheme == "ssh":
            user_name, _, _password = user.partition(":")
            host = f"{user_name}@{host}"
        return urlunsplit((url.scheme, host, url.path, "", "")) if host else self.location

    def redact(self, text: str) -> str:
        """Remove the credentials that git may echo from the URL."""
        text = re.sub(r"(?<=://)[^/\s]*@", "", text.replace(self.location, self.safe_location))
        url = urlsplit(self.location if "://" in self.location else "")
        for secret in filter(None, (url.password, url.query)):
            text = text.replace(secret, "…")
        return text


def parse_source(text: str, base: str = ".") -> Source:
    """Parse a source. Only its spelling decides whether it is a folder, never which files exist.

    A relative folder is resolved against `base`.
    """
    text = text.strip()
    if not text or text.startswith("-") or not text.isprintable():
        message = Message(
            "The source is empty, or looks like an option. {hint}", hint=_SOURCE_FORMS
        )
        raise UsageError(message, "invalid_source")
    is_archive = bool(_RELATIVE_ARCHIVE.fullmatch(text))
    if text.startswith((".", "/", "~")) or os.path.isabs(text) or is_archive:
        return Source(os.path.realpath(os.path.join(base, os.path.expanduser(text))))
    text, _, fragment = text.partition("#")
    ref, _, skill = fragment.partition("@")
    source = parse_remote(text)
    if source.ref_in_path or _README_TAB.search(text):
        ref = ""  # in a web page's URL, the fragment is a line or a heading
    return validate_source(source._replace(ref=ref or source.ref, skill=skill or source.skill))


def with_subdir(source: Source, subdir: str) -> Source:
    """Narrow a source to one of its subfolders."""
    if not subdir:
        return source
    folder = validate_source(Source(source.location, path=subdir.replace("\\", "/"))).path
    path = posixpath.normpath(posixpath.join(source.path, folder))
    return source._replace(path="" if path == "." else path, subdir=folder)


def parse_remote(text: str) -> Source:
    """Parse a repository's name or URL, without `#ref`."""
    if _WITHOUT_SCHEME.match(text):
        return _parse_url(f"https://{text}")
    if source := _parse_shorthand(text):
        return source
    if "://" in text:
        return _parse_url(text)
    if _SCP.fullmatch(text):
        return Source(text)
    raise UsageError(
        Message("That is not a valid source. {hint}", hint=_SOURCE_FORMS), "invalid_source"
    )


def _parse_shorthand(text: str) -> Source | None:
    """Parse `owner/repo/path@skill`. The host is GitHub, unless a prefix names another."""
    prefix = next((prefix for prefix in _HOSTS if text.startswith(prefix)), "github:")
    match = SHORTHAND.fullmatch(text.removeprefix(prefix).removeprefix("github.com/"))
    if match is None:
        return None
    url = f"https://{_HOSTS[prefix]}/{match['repository']}.git"
    path = (match["path"] or "").strip("/")
    may_be_subgroup = prefix == "gitlab:" and bool(path)
    return Source(url, path=path, skill=match["skill"], may_be_subgroup=may_be_subgroup)


def _parse_url(text: str) -> Source:
    url = _split_url(text)
    if url.scheme in ("https", "http"):
        if "/_git/" in url.path:
            return _parse_azure_page_url(url)
        url = _normalize_web_url(url)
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


def _normalize_web_url(url: SplitResult) -> SplitResult:
    """Drop the query string, and `www.` before a known host."""
    if url.netloc.removeprefix("www.") in _HOSTS.values():
        url = url._replace(netloc=url.netloc.removeprefix("www."))
    return url._replace(query="")


def _parse_azure_page_url(url: SplitResult) -> Source:
    """Parse an Azure Repos URL, which has the path and ref in its query string."""
    query = {key: values[0] for key, values in parse_qs(url.query).items()}
    ref = re.sub(r"^G[BTC]", "", query.get("version", ""))  # a branch, a tag or a commit
    repository, _, skill = url.path.partition("@")
    location = urlunsplit(url._replace(path=repository, query=""))
    return Source(location, ref or None, query.get("path", "").strip("/"), skill or None)


def _split_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
    except ValueError:
        raise UsageError(
            Message("That URL is malformed. {hint}", hint=_SOURCE_FORMS), "invalid_source"
        ) from None
    host = url.hostname or ""
    looks_like_option = host.startswith("-") or url.netloc.startswith("-")
    if url.scheme not in _SCHEMES or looks_like_option:
        message = Message(
            "The URL must have a valid host, and one of these schemes: {schemes}.",
            schemes=", ".join(_SCHEMES),
        )
        raise UsageError(message, "invalid_source")
    return url


def validate_source(source: Source) -> Source:
    """Return the source, or raise if its ref is invalid or its path leaves the repository."""
    if source.ref and not _REF.fullmatch(source.ref):
        raise UsageError(
            Message("{ref!r} is not a branch, tag or commit.", ref=source.ref), "invalid_source"
        )
    if "\0" in source.path:
        raise UsageError(Message("{path!r} is not a path.", path=source.path), "invalid_source")
    if source.path.startswith("/") or ".." in re.split(r"[/\\]", source.path):
        raise UsageError(
            Message("The path {path!r} leaves the repository.", path=source.path), "invalid_source"
        )
    return source
