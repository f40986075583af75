"""Searches the skills.sh registry."""

import asyncio
import os
from typing import NamedTuple

import httpx2
from pydantic import BaseModel, Field, OnErrorOmit, TypeAdapter, ValidationError
from socksio import SOCKSError

from sks.base.errors import SksError, UsageError
from sks.base.message import Message, join
from sks.base.network import is_http_url, validate_proxy_variables
from sks.install.source.parsing import SHORTHAND
from sks.install.source.selecting import normalize_name

MAX_KEYWORDS = 4
TIMEOUT_SECONDS = 5
_PER_KEYWORD = 20
_MAX_REPLY_BYTES = 2 << 20
_MALFORMED = Message("the registry's reply is malformed")


class RegistrySkill(BaseModel):
    # These appear in a command that people copy, so they must have no shell syntax.
    skill_id: str = Field(alias="skillId", pattern=r"^[\w.:+-]{1,200}$")
    source: str = Field(pattern=r"^[\w][\w./-]{0,200}$")
    name: str = Field("", max_length=300)
    installs: int = 0

    @property
    def title(self) -> str:
        return self.name or self.skill_id

    @property
    def add_argument(self) -> str | None:
        """The argument for `sks add`, or None if the source is not a repository."""
        if SHORTHAND.fullmatch(self.source):
            return f"{self.source}@{self.skill_id}"
        return None

    def record(self) -> dict[str, object]:
        return {
            "name": self.title,
            "skillId": self.skill_id,
            "source": self.source,
            "installs": self.installs,
            "add": self.add_argument,
        }


class _Reply(BaseModel):
    skills: list[object]


class RegistryResults(NamedTuple):
    skills: list[RegistrySkill]
    failures: list[str]
    """One message for each keyword that could not be searched."""


async def search_registry(keywords: list[str], limit: int = 3) -> RegistryResults:
    """Search for all keywords concurrently. Name matches come first, then the most installed.

    A failure is raised only if no keyword has results.
    """
    keywords = [keyword.strip() for keyword in keywords]
    keywords = list(dict.fromkeys(keyword for keyword in keywords if keyword))
    if not keywords or len(keywords) > MAX_KEYWORDS:
        raise UsageError(
            Message("Give 1 to {limit} keywords.", limit=MAX_KEYWORDS), "invalid_keywords"
        )
    url = _build_search_url()
    per_keyword = max(limit, _PER_KEYWORD)
    validate_proxy_variables()
    async with httpx2.AsyncClient(follow_redirects=True, timeout=None) as client:
        asked = [_search_keyword(client, url, keyword, per_keyword) for keyword in keywords]
        replies = await asyncio.gather(*asked)
    failures = []
    merged = {}
    for reply in replies:
        if isinstance(reply, SksError):
            failures.append(reply)
        else:
            merged.update({(listing.source, listing.skill_id): listing for listing in reply})
    messages: list[str] = [failure.message for failure in failures]
    if failures and not merged:
        raise SksError(join(messages), failures[0].code)
    names = {normalize_name(name) for name in [*keywords, " ".join(keywords)]}

    def rank(listing: RegistrySkill) -> tuple[bool, int, str, str]:
        is_named = not names.isdisjoint(map(normalize_name, (listing.skill_id, listing.title)))
        return not is_named, -listing.installs, listing.source, listing.skill_id

    return RegistryResults(sorted(merged.values(), key=rank)[:limit], messages)


def _build_search_url() -> str:
    base = (os.environ.get("SKILLS_API_URL") or "https://skills.sh").rstrip("/")
    if not is_http_url(base):
        message = Message("SKILLS_API_URL must be a valid http:// or https:// URL.")
        raise UsageError(message, "invalid_config")
    return f"{base}/api/search"


async def _search_keyword(
    client: httpx2.AsyncClient, url: str, keyword: str, limit: int
) -> list[RegistrySkill] | SksError:
    """Return an error instead of raising it, so that the other keywords continue."""
    try:
        return _parse_reply(await _download_search_results(client, url, keyword, limit))
    except SksError as error:
        return SksError(
            Message("Searching for {keyword!r} failed: {error}.", keyword=keyword, error=error),
            error.code,
        )


async def _download_search_results(
    client: httpx2.AsyncClient, url: str, keyword: str, limit: int
) -> bytes:
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            client.stream("GET", url, params={"q": keyword, "limit": limit}) as reply,
        ):
            return await _read_body(reply)
    except TimeoutError:
        raise SksError(
            Message(
                "the registry timed out after {timeout_seconds} s", timeout_seconds=TIMEOUT_SECONDS
            ),
            "timeout",
        ) from None
    except SOCKSError:  # httpx does not wrap this one
        raise SksError(
            Message("the proxy does not speak SOCKS5; check ALL_PROXY"), "offline"
        ) from None
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise SksError(Message("can't reach the registry; you may be offline"), "offline") from None


async def _read_body(reply: httpx2.Response) -> bytes:
    if reply.status_code == httpx2.codes.TOO_MANY_REQUESTS:
        raise SksError(
            Message("the registry's rate limit was reached; wait a minute"), "rate_limited"
        )
    if not reply.is_success:
        raise SksError(
            Message("the registry answered HTTP {status_code}", status_code=reply.status_code),
            "registry_error",
        )
    body = b""
    async for chunk in reply.aiter_bytes():
        body += chunk
        if len(body) > _MAX_REPLY_BYTES:
            raise SksError(
                Message("the registry's reply is malformed: it is too large"), "malformed_reply"
            )
    return body


def _parse_reply(body: bytes) -> list[RegistrySkill]:
    """Skip invalid items, unless all are invalid."""
    try:
        items = _Reply.model_validate_json(body).skills
    except ValidationError:
        raise SksError(_MALFORMED, "malformed_reply") from None
    listings = TypeAdapter(list[OnErrorOmit[RegistrySkill]]).validate_python(items)
    if items and not listings:
        raise SksError(_MALFORMED, "malformed_reply")
    return listings
