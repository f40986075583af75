"""Searches the skills.sh registry."""

import asyncio
import os
from typing import NamedTuple

import httpx2
from pydantic import BaseModel, Field, ValidationError

from sks.base.codes import Code
from sks.base.errors import SksError, UsageError
from sks.formats.urls import is_web_address
from sks.operations.install.sources import SHORTHAND

MAX_KEYWORDS = 4
TIMEOUT_SECONDS = 5
_PER_KEYWORD = 20
_MAX_REPLY_BYTES = 2 << 20


class Listing(BaseModel):
    # These end up in a command that people copy, so they must be free of shell syntax.
    skill_id: str = Field(alias="skillId", pattern=r"^[\w.:+-]{1,200}$")
    source: str = Field(pattern=r"^[\w][\w./-]{0,200}$")
    name: str = Field("", max_length=300)
    installs: int = 0

    def record(self) -> dict[str, object]:
        """`add` is what `sks add` takes, or None for a site that is no repository."""
        add = f"{self.source}@{self.skill_id}" if SHORTHAND.fullmatch(self.source) else None
        name = self.name or self.skill_id
        return {
            "name": name,
            "skillId": self.skill_id,
            "source": self.source,
            "installs": self.installs,
            "add": add,
        }


class _Reply(BaseModel):
    skills: list[object]


class Found(NamedTuple):
    listings: list[Listing]
    failures: list[str]
    """One message for each keyword that could not be searched."""


async def search(keywords: list[str], limit: int = 3) -> Found:
    """The most installed of all keywords' results. It fails only if every keyword does."""
    keywords = list(dict.fromkeys(filter(None, map(str.strip, keywords))))
    if not 1 <= len(keywords) <= MAX_KEYWORDS:
        raise UsageError(f"Give 1 to {MAX_KEYWORDS} keywords.", "invalid_keywords")
    base = (os.environ.get("SKILLS_API_URL") or "https://skills.sh").rstrip("/")
    if not is_web_address(base):
        raise UsageError("SKILLS_API_URL must be a valid http:// or https:// URL.")
    async with httpx2.AsyncClient(follow_redirects=True, timeout=None) as client:
        asked = (_ask(client, base, keyword, max(limit, _PER_KEYWORD)) for keyword in keywords)
        replies = await asyncio.gather(*asked)
    failures = [reply for reply in replies if isinstance(reply, SksError)]
    merged = {
        (it.source, it.skill_id): it for reply in replies if isinstance(reply, list) for it in reply
    }
    if failures and not merged:
        raise SksError(" ".join(map(str, failures)), failures[0].code)
    ranked = sorted(merged.values(), key=lambda it: (-it.installs, it.source, it.skill_id))
    return Found(ranked[:limit], list(map(str, failures)))


async def _ask(
    client: httpx2.AsyncClient, base: str, keyword: str, limit: int
) -> list[Listing] | SksError:
    def failure(what: str, code: Code) -> SksError:
        return SksError(f"Searching for {keyword!r} failed: {what}.", code)

    body = b""
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            client.stream(
                "GET", f"{base}/api/search", params={"q": keyword, "limit": limit}
            ) as reply,
        ):
            if reply.status_code == 429:
                return failure(
                    "the registry's rate limit was reached; wait a minute", "rate_limited"
                )
            if not reply.is_success:
                return failure(f"the registry answered HTTP {reply.status_code}", "registry_error")
            async for chunk in reply.aiter_bytes():
                if len(body := body + chunk) > _MAX_REPLY_BYTES:
                    return failure(
                        "the registry's reply is malformed: it is too large", "malformed_reply"
                    )
    except TimeoutError:
        return failure(f"the registry timed out after {TIMEOUT_SECONDS} s", "timeout")
    except (httpx2.HTTPError, httpx2.InvalidURL):
        return failure("can't reach the registry; you may be offline", "offline")
    try:
        entries = _Reply.model_validate_json(body).skills
    except ValidationError:
        return failure("the registry's reply is malformed", "malformed_reply")
    listings = [listing for listing in map(_listing, entries) if listing]
    return (
        listings
        if listings or not entries
        else failure("the registry's reply is malformed", "malformed_reply")
    )


def _listing(entry: object) -> Listing | None:
    try:
        return Listing.model_validate(entry)
    except ValidationError:
        return None
