"""Searches the skills.sh registry."""

import asyncio
import os
from typing import NamedTuple

import httpx2
from pydantic import BaseModel, Field, OnErrorOmit, TypeAdapter, ValidationError
from socksio import SOCKSError

from sks.base.errors import SksError, UsageError
from sks.base.network import is_web_address, prepare_proxies
from sks.install.sources import SHORTHAND
from sks.skills.source.choosing import name_key

MAX_KEYWORDS = 4
TIMEOUT_SECONDS = 5
_PER_KEYWORD = 20
_MAX_REPLY_BYTES = 2 << 20
_MALFORMED = "the registry's reply is malformed"


class RegistrySkill(BaseModel):
    """One skill that the registry knows."""

    # These end up in a command that people copy, so they must be free of shell syntax.
    skill_id: str = Field(alias="skillId", pattern=r"^[\w.:+-]{1,200}$")
    source: str = Field(pattern=r"^[\w][\w./-]{0,200}$")
    name: str = Field("", max_length=300)
    installs: int = 0

    @property
    def title(self) -> str:
        return self.name or self.skill_id

    @property
    def to_add(self) -> str | None:
        """What `sks add` takes, or None for a site that is no repository."""
        if SHORTHAND.fullmatch(self.source):
            return f"{self.source}@{self.skill_id}"
        return None

    def record(self) -> dict[str, object]:
        return {
            "name": self.title,
            "skillId": self.skill_id,
            "source": self.source,
            "installs": self.installs,
            "add": self.to_add,
        }


class _Reply(BaseModel):
    skills: list[object]


class Found(NamedTuple):
    listings: list[RegistrySkill]
    failures: list[str]
    """One message for each keyword that could not be searched."""


async def search(keywords: list[str], limit: int = 3) -> Found:
    """Search for each keyword at once, and return those of that name and then the most installed.

    A keyword's failure is raised only if no other keyword has results.
    """
    keywords = [keyword.strip() for keyword in keywords]
    keywords = list(dict.fromkeys(keyword for keyword in keywords if keyword))
    if not keywords or len(keywords) > MAX_KEYWORDS:
        raise UsageError(f"Give 1 to {MAX_KEYWORDS} keywords.", "invalid_keywords")
    url = _search_url()
    per_keyword = max(limit, _PER_KEYWORD)
    prepare_proxies()
    async with httpx2.AsyncClient(follow_redirects=True, timeout=None) as client:
        asked = [_ask(client, url, keyword, per_keyword) for keyword in keywords]
        replies = await asyncio.gather(*asked)
    failures = []
    merged = {}
    for reply in replies:
        if isinstance(reply, SksError):
            failures.append(reply)
        else:
            merged.update({(listing.source, listing.skill_id): listing for listing in reply})
    messages = [str(failure) for failure in failures]
    if failures and not merged:
        raise SksError(" ".join(messages), failures[0].code)
    names = {name_key(name) for name in [*keywords, " ".join(keywords)]}

    def rank(listing: RegistrySkill) -> tuple[bool, int, str, str]:
        is_named = not names.isdisjoint(map(name_key, (listing.skill_id, listing.title)))
        return not is_named, -listing.installs, listing.source, listing.skill_id

    return Found(sorted(merged.values(), key=rank)[:limit], messages)


def _search_url() -> str:
    base = (os.environ.get("SKILLS_API_URL") or "https://skills.sh").rstrip("/")
    if not is_web_address(base):
        message = "SKILLS_API_URL must be a valid http:// or https:// URL."
        raise UsageError(message, "invalid_config")
    return f"{base}/api/search"


async def _ask(
    client: httpx2.AsyncClient, url: str, keyword: str, limit: int
) -> list[RegistrySkill] | SksError:
    """Return one keyword's results, or the failure, which must not stop the other keywords."""
    try:
        return _listings(await _download(client, url, keyword, limit))
    except SksError as error:
        return SksError(f"Searching for {keyword!r} failed: {error}.", error.code)


async def _download(client: httpx2.AsyncClient, url: str, keyword: str, limit: int) -> bytes:
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            client.stream("GET", url, params={"q": keyword, "limit": limit}) as reply,
        ):
            return await _body(reply)
    except TimeoutError:
        raise SksError(f"the registry timed out after {TIMEOUT_SECONDS} s", "timeout") from None
    except SOCKSError:  # the client lets this one through
        raise SksError("the proxy does not speak SOCKS5; check ALL_PROXY", "offline") from None
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise SksError("can't reach the registry; you may be offline", "offline") from None


async def _body(reply: httpx2.Response) -> bytes:
    if reply.status_code == httpx2.codes.TOO_MANY_REQUESTS:
        raise SksError("the registry's rate limit was reached; wait a minute", "rate_limited")
    if not reply.is_success:
        raise SksError(f"the registry answered HTTP {reply.status_code}", "registry_error")
    body = b""
    async for chunk in reply.aiter_bytes():
        body += chunk
        if len(body) > _MAX_REPLY_BYTES:
            raise SksError(f"{_MALFORMED}: it is too large", "malformed_reply")
    return body


def _listings(body: bytes) -> list[RegistrySkill]:
    """Return the listings in a reply. A flawed one is passed over, unless all are flawed."""
    try:
        items = _Reply.model_validate_json(body).skills
    except ValidationError:
        raise SksError(_MALFORMED, "malformed_reply") from None
    listings = TypeAdapter(list[OnErrorOmit[RegistrySkill]]).validate_python(items)
    if items and not listings:
        raise SksError(_MALFORMED, "malformed_reply")
    return listings
