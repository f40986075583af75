"""Reads the many ways of naming where skills come from."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit, urlunsplit

from sks.base.errors import UsageError

SHORTHAND = re.compile(r"([A-Za-z0-9][\w.-]*/[\w.-]+?)(?:\.git)?(?:/([^@]*))?(?:@(.+))?", re.ASCII)
_SCP = re.compile(r"(?:\w[\w.-]*@)?[A-Za-z0-9][\w.-]+:(?!//|:)[^-\s].*")
_SCHEMES = ("https", "http", "ssh", "git", "file")
_HOSTS = {"github:": "github.com", "gitlab:": "gitlab.com"}
_FORMS = "Give owner/repo, owner/repo/path, owner/repo@skill, a git URL, or a folder as ./NAME."


class Source(NamedTuple):
    location: str
    """A git URL as given, or an absolute folder."""
    ref: str | None = None
    path: str = ""
    skill: str | None = None
    ref_in_path: bool = False
    """A tree URL does not say where its ref ends and its path starts."""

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
            host = f"{user.partition(':')[0]}@{host}"
        return urlunsplit((url.scheme, host, url.path, "", "")) if host else self.location

    def scrub(self, text: str) -> str:
        """Git repeats a URL, or parts of it, in its messages."""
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
        raise UsageError(
            f"That source looks like an option, or is empty. {_FORMS}", "invalid_source"
        )
    if text.startswith((".", "/", "~")) or os.path.isabs(text):
        return Source(os.path.realpath(os.path.join(base, os.path.expanduser(text))))
    text, _, fragment = text.partition("#")
    ref, _, skill = fragment.partition("@")
    source = remote(text)
    return checked(source._replace(ref=ref or None, skill=skill or source.skill))


def remote(text: str) -> Source:
    prefix = next((it for it in _HOSTS if text.startswith(it)), "")
    if short := SHORTHAND.fullmatch(re.sub(r"^github\.com/", "", text.removeprefix(prefix))):
        url = f"https://{_HOSTS[prefix or 'github:']}/{short[1]}.git"
        return Source(url, path=(short[2] or "").strip("/"), skill=short[3])
    if "://" not in text:
        if _SCP.fullmatch(text):
            return Source(text)
        raise UsageError(f"Can't make sense of that source. {_FORMS}", "invalid_source")
    try:
        parts = urlsplit(text)
    except ValueError:
        raise UsageError(f"That URL is malformed. {_FORMS}", "invalid_source") from None
    if (
        parts.scheme not in _SCHEMES
        or (parts.hostname or "").startswith("-")
        or parts.netloc.startswith("-")
    ):
        raise UsageError(
            f"Only {', '.join(_SCHEMES)} URLs of real hosts are fetched.", "invalid_source"
        )
    own = r"(/[^/]+/[^/]+)" if parts.hostname == "github.com" else r"(/.+?)/-"
    if tree := re.fullmatch(own + r"/(?:tree|blob)/(.+)", parts.path):
        url = f"{parts.scheme}://{parts.netloc}{tree[1].removesuffix('.git')}.git"
        return Source(url, path=unquote(tree[2]).strip("/"), ref_in_path=True)
    if parts.scheme != "file" and (named := re.fullmatch(r"(.+/[^/@]+)@([\w.-]+)", parts.path)):
        return Source(urlunsplit(parts._replace(path=named[1])), skill=named[2])
    return Source(text)


def checked(source: Source) -> Source:
    if source.ref and not re.fullmatch(r"\w[^\s:^~?*\[\\]*", source.ref):
        raise UsageError(f"{source.ref!r} is not a branch, tag or commit.", "invalid_source")
    if source.path.startswith("/") or ".." in re.split(r"[/\\]", source.path):
        raise UsageError(f"The path {source.path!r} leaves the repository.", "invalid_source")
    return source
