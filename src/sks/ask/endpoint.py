"""Talks to an OpenAI-compatible endpoint, which a project's config can never choose."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

import httpx2
from socksio import SOCKSError

from sks.ask.history import Author, Message
from sks.ask.reply import StreamedReply
from sks.base.errors import SksError, UsageError
from sks.base.network import PROXY_VARIABLES, is_web_address, prepare_proxies
from sks.skills.config import Config

_NEEDS_EXTRA = (
    "`sks ask` needs the `ask` extra. "
    "Install sks again with it: pip install '.[ask]' in its source folder."
)

try:
    import openai
except ImportError:
    raise SksError(_NEEDS_EXTRA, "missing_extra") from None

DEFAULT_MODEL = "gpt-4o"
_CONNECT_SECONDS = 20
_DECISION_SECONDS = 600
_ATTEMPTS = 3
_SHORTEST_REAL_KEY = 8
# The client checks no reply, so a malformed one fails only where it is read.
_FAILURES = (openai.APIError, SOCKSError, AttributeError, LookupError, TypeError, ValueError)
_NO_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|exceeded_current_quota|billing_hard_limit"
    r"|credit balance is too low|PerDay",
    re.IGNORECASE,
)
_MAX_CAUSE = 500


class RejectedError(SksError):
    """The endpoint found fault with what a request holds."""


def is_set(config: Config) -> bool:
    """Tell whether the user has given a key or an address."""
    return bool(os.environ.get("OPENAI_API_KEY", "").strip() or _address(None, config).url)


class _Address(NamedTuple):
    url: str | None
    setting: str
    """Where the user can change it."""


def _address(option: str | None, config: Config) -> _Address:
    variables = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    strongest_first = [
        _Address(option, "--api-base"),
        *(_Address(os.environ.get(name), name) for name in variables),
        _Address(config.api_base, "api_base in the config"),
    ]
    return next((one for one in strongest_first if one.url), _Address(None, variables[0]))


class Endpoint:
    """One model at one address.

    `model` and `base` come before the environment and the config. `earlier` is the model of the
    conversation that is being resumed.
    """

    def __init__(
        self, config: Config, model: str | None, base: str | None, earlier: str | None
    ) -> None:
        variable = os.environ.get
        base, self._setting = _address(base, config)
        self.model = model or variable("OPENAI_MODEL") or earlier or config.model or DEFAULT_MODEL
        self.key = variable("OPENAI_API_KEY", "").strip()
        if not (self.key or base):
            raise UsageError("Set OPENAI_API_KEY, or name a local endpoint with --api-base.")
        if base and not is_web_address(base):
            raise UsageError("The endpoint must be a valid http:// or https:// URL.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError("OPENAI_API_KEY holds characters that no key has.")
        prepare_proxies()
        self.client = openai.AsyncOpenAI(
            api_key=self.key or "none",
            base_url=base or None,
            # A local model may think for long. The request's own time limit covers that.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                event_hooks={"response": [_forbid_retry_without_quota]}
            ),
        )
        address = sha256(str(self.client.base_url).encode()).hexdigest()[:16]
        self.origin = Author(address, self.model)

    async def close(self) -> None:
        await self.client.close()

    def scrub(self, text: str) -> str:
        """Return the text without the key.

        A short key stays: it is a placeholder for a local server, and would match ordinary words.
        """
        if len(self.key) < _SHORTEST_REAL_KEY:
            return text
        return text.replace(self.key, "***")

    def failed(self, failure: str) -> SksError:
        """Return the error for a reply that went wrong, which may quote the endpoint."""
        return SksError(self._quotable(failure), "model_error")

    async def decide(self, messages: list[Any]) -> str:
        """Return one short answer, as repeatable as the model allows."""
        create = self.client.with_options(timeout=_DECISION_SECONDS).chat.completions.create
        try:
            try:
                completion = await create(model=self.model, messages=messages, temperature=0)
            except openai.BadRequestError:  # some models accept no temperature
                completion = await create(model=self.model, messages=messages)
            return completion.choices[0].message.content or ""
        except _FAILURES as error:
            raise self._explained(error) from None

    async def reply(
        self, messages: list[Message], tools: list[Any], on_text: Callable[[str], None]
    ) -> StreamedReply:
        """Return the model's next message once it is whole, and pass its text on as it arrives."""
        for attempt in range(1, _ATTEMPTS + 1):
            reply = StreamedReply(on_text)
            try:
                await self._receive(reply, messages, tools)
            except _FAILURES as error:
                raise self._explained(error) from None
            if reply.finish_reason or reply.failure:
                return reply
            if reply.has_text:  # asking again would show the start of the answer twice
                break
            await asyncio.sleep(0.2 * attempt)
        raise SksError("The connection dropped before the reply was complete.", "network")

    async def _receive(self, reply: StreamedReply, messages: list[Any], tools: list[Any]) -> None:
        """Stream one answer into `reply`. If the connection drops, it is left unfinished."""
        stream = await self.client.chat.completions.create(
            model=self.model, messages=messages, tools=tools, stream=True
        )
        with suppress(httpx2.TransportError, openai.APIConnectionError):
            async with stream:
                await self._require_events(stream.response)
                async for chunk in stream:
                    reply.add(chunk.to_dict(warnings=False))

    async def _require_events(self, response: httpx2.Response) -> None:
        """Raise if it is a page or a document. Some servers answer so at any unknown address."""
        if re.search("json|html", response.headers.get("content-type", "")):
            await response.aread()
            if not re.search("^data:", response.text, re.MULTILINE):
                cause = f"The endpoint sent no stream, but: {self._quotable(response.text)}"
                raise SksError(f"{self._advice_on_address()} {cause}", "malformed_reply")

    def _advice_on_address(self) -> str:
        if self.client.base_url.path.rstrip("/").endswith("/v1"):
            return f"Check the address in {self._setting}, and the model's name, {self.model}."
        return f"Most addresses end in /v1, so try adding that to {self._setting}."

    def _quotable(self, text: str) -> str:
        return " ".join(self.scrub(text).split())[:_MAX_CAUSE]

    def _explained(self, error: Exception) -> SksError:
        if isinstance(error, openai.APIConnectionError | SOCKSError):
            return self._unreachable(error.__cause__ or error)
        cause = self._quotable(str(error))
        if isinstance(error, openai.APIError) and _is_out_of_quota(error):
            message = f"The quota or credit is used up; see your plan and billing. {cause}"
            return SksError(message, "model_error")
        if isinstance(error, openai.RateLimitError):
            message = "The endpoint's rate limit was reached (HTTP 429). Try again later."
            return SksError(message, "rate_limited")
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            advice = "Check OPENAI_API_KEY." if self.key else "Set OPENAI_API_KEY."
            return SksError(f"{advice} The endpoint refused: {cause}", "model_error")
        if isinstance(error, openai.APIStatusError) and error.status_code in (404, 405):
            advice = self._advice_on_address()
            return SksError(f"{advice} The endpoint refused: {cause}", "model_error")
        if isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
            return RejectedError(f"The endpoint refused: {cause}", "model_error")
        if isinstance(error, openai.APIError):
            return SksError(f"The endpoint refused: {cause}", "model_error")
        return SksError(f"The endpoint's reply is malformed: {cause}", "malformed_reply")

    def _unreachable(self, cause: BaseException) -> SksError:
        sentences = [
            f"Can't reach {self.client.base_url.netloc.decode()}.",
            f"Start that server, or change the address in {self._setting}.",
        ]
        if proxies := [name for name in PROXY_VARIABLES if os.environ.get(name)]:
            sentences.append(f"If the proxy in {proxies[0]} is in the way, set NO_PROXY.")
        said = self._quotable(str(cause)) or type(cause).__name__
        return SksError(" ".join([*sentences, f"The system said: {said}"]), "network")


def _is_out_of_quota(error: openai.APIError) -> bool:
    needs_payment = isinstance(error, openai.APIStatusError) and error.status_code == 402
    return needs_payment or bool(_NO_QUOTA.search(str(error.body)))


async def _forbid_retry_without_quota(response: httpx2.Response) -> None:
    """Keep the client from asking again, as it does after any HTTP 429, when that can't help."""
    if response.status_code == 429:
        await response.aread()
        if _NO_QUOTA.search(response.text):
            response.headers["x-should-retry"] = "false"
