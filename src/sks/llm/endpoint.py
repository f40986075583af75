"""A client for an OpenAI-compatible endpoint. A project's config can never choose the endpoint."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

import httpx2
from socksio import SOCKSError

from sks.base.errors import SksError, UsageError
from sks.base.message import Message, join, sanitize
from sks.base.network import PROXY_VARIABLES, is_http_url, validate_proxy_variables
from sks.config.settings import Config
from sks.llm.reply import ChatMessage, ModelOrigin, StreamedReply

_NEEDS_EXTRA = Message(
    "`sks ask` needs the `ask` extra. Install sks again with it: pip install '.[ask]' in its "
    "source folder."
)

try:
    import openai
except ImportError:
    raise SksError(_NEEDS_EXTRA, "missing_extra") from None

DEFAULT_MODEL = "gpt-4o"
_CONNECT_SECONDS = 20
_COMPLETION_SECONDS = 600
_ATTEMPTS = 3
_MIN_REAL_KEY_LENGTH = 8
# The client doesn't validate replies, so a malformed one raises wherever it is read.
_CLIENT_ERRORS = (openai.APIError, SOCKSError, AttributeError, LookupError, TypeError, ValueError)
_NO_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|exceeded_current_quota|billing_hard_limit"
    r"|credit balance is too low|PerDay",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"\b413\b|context|tokens|too (long|large)|length", re.IGNORECASE)
_MAX_CAUSE = 500


class RequestRejectedError(SksError):
    """The endpoint rejected the content of a request."""

    @property
    def is_too_long(self) -> bool:
        return bool(_TOO_LONG.search(self.message))


def is_configured(config: Config) -> bool:
    """Return whether the user has set an API key or a base URL."""
    return bool(os.environ.get("OPENAI_API_KEY", "").strip() or _resolve_base_url(None, config).url)


class _BaseUrl(NamedTuple):
    url: str | None
    setting: str
    """The option, variable or setting that it came from."""


def _resolve_base_url(option: str | None, config: Config) -> _BaseUrl:
    variables = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    by_precedence = [
        _BaseUrl(option, "--api-base"),
        *(_BaseUrl(os.environ.get(name), name) for name in variables),
        _BaseUrl(config.api_base, "api_base in the config"),
    ]
    return next((one for one in by_precedence if one.url), _BaseUrl(None, variables[0]))


class Endpoint:
    """One model at one URL.

    `model` and `base` override the environment and the config. `earlier` is the model of a resumed
    conversation.
    """

    def __init__(
        self, config: Config, model: str | None, base: str | None, earlier: str | None
    ) -> None:
        variable = os.environ.get
        base, self._setting = _resolve_base_url(base, config)
        self.model = model or variable("OPENAI_MODEL") or earlier or config.model or DEFAULT_MODEL
        self.key = variable("OPENAI_API_KEY", "").strip()
        if not (self.key or base):
            raise UsageError(
                Message("Set OPENAI_API_KEY, or name a local endpoint with --api-base.")
            )
        if base and not is_http_url(base):
            raise UsageError(Message("The endpoint must be a valid http:// or https:// URL."))
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError(Message("OPENAI_API_KEY contains invalid characters."))
        validate_proxy_variables()
        self.client = openai.AsyncOpenAI(
            api_key=self.key or "none",
            base_url=base or None,
            # A local model can be very slow. The request's own time limit covers that.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                event_hooks={"response": [_forbid_retry_without_quota]}
            ),
        )
        address = sha256(str(self.client.base_url).encode()).hexdigest()[:16]
        self.origin = ModelOrigin(address, self.model)

    async def close(self) -> None:
        await self.client.close()

    def redact(self, text: str) -> str:
        """Mask the API key.

        A short key is left alone: it is a placeholder for a local server, and would match real
        words.
        """
        if len(self.key) < _MIN_REAL_KEY_LENGTH:
            return text
        return text.replace(self.key, "***")

    def reply_error(self, failure: Message) -> SksError:
        """Return the error for a failed reply, with the key masked."""
        return SksError(sanitize(failure, self._redact_and_truncate), "model_error")

    async def complete(self, messages: list[Any]) -> str:
        """Return one completion, with temperature 0 if the model supports it."""
        create = self.client.with_options(timeout=_COMPLETION_SECONDS).chat.completions.create
        try:
            try:
                completion = await create(model=self.model, messages=messages, temperature=0)
            except openai.BadRequestError:  # some models accept no temperature
                completion = await create(model=self.model, messages=messages)
            return completion.choices[0].message.content or ""
        except _CLIENT_ERRORS as error:
            raise self._convert_error(error) from None

    async def stream_reply(
        self, messages: list[ChatMessage], tools: list[Any], on_text: Callable[[str], None]
    ) -> StreamedReply:
        """Stream the model's next message, passing its text to `on_text` as it arrives."""
        for attempt in range(1, _ATTEMPTS + 1):
            reply = StreamedReply(on_text)
            try:
                await self._receive_stream(reply, messages, tools)
            except _CLIENT_ERRORS as error:
                raise self._convert_error(error) from None
            if reply.finish_reason or reply.failure:
                return reply
            if reply.has_text:  # a retry would show the start of the answer twice
                break
            await asyncio.sleep(0.2 * attempt)
        raise SksError(Message("The connection dropped before the reply was complete."), "network")

    async def _receive_stream(
        self, reply: StreamedReply, messages: list[Any], tools: list[Any]
    ) -> None:
        """Stream into `reply`. If the connection drops, it is left unfinished."""
        stream = await self.client.chat.completions.create(
            model=self.model, messages=messages, tools=tools, stream=True
        )
        with suppress(httpx2.TransportError, openai.APIConnectionError):
            async with stream:
                await self._require_event_stream(stream.response)
                async for chunk in stream:
                    reply.add(chunk.to_dict(warnings=False))

    async def _require_event_stream(self, response: httpx2.Response) -> None:
        """Some servers return HTML or JSON with status 200 for any unknown path."""
        if re.search("json|html", response.headers.get("content-type", "")):
            await response.aread()
            if not re.search("^data:", response.text, re.MULTILINE):
                cause = Message(
                    "The endpoint sent this instead of a stream: {excerpt}",
                    excerpt=self._redact_and_truncate(response.text),
                )
                raise SksError(join([self._advise_on_url(), cause]), "malformed_reply")

    def _advise_on_url(self) -> Message:
        if self.client.base_url.path.rstrip("/").endswith("/v1"):
            return Message(
                "Check the URL in {setting}, and the model's name, {model}.",
                setting=self._setting,
                model=self.model,
            )
        return Message(
            "Most base URLs end in /v1, so try adding that to {setting}.", setting=self._setting
        )

    def _redact_and_truncate(self, text: str) -> str:
        return " ".join(self.redact(text).split())[:_MAX_CAUSE]

    def _convert_error(self, error: Exception) -> SksError:
        if isinstance(error, openai.APIConnectionError | SOCKSError):
            return self._connection_error(error.__cause__ or error)
        cause = self._redact_and_truncate(str(error))
        if isinstance(error, openai.APIError) and _is_out_of_quota(error):
            message = Message(
                "The quota or credit is used up; see your plan and billing. {cause}", cause=cause
            )
            return SksError(message, "model_error")
        if isinstance(error, openai.RateLimitError):
            message = Message("The endpoint's rate limit was reached (HTTP 429). Try again later.")
            return SksError(message, "rate_limited")
        refusal = Message("The endpoint refused: {cause}", cause=cause)
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            advice = (
                Message("Check OPENAI_API_KEY.") if self.key else Message("Set OPENAI_API_KEY.")
            )
            return SksError(join([advice, refusal]), "model_error")
        if isinstance(error, openai.APIStatusError) and error.status_code in (404, 405):
            return SksError(join([self._advise_on_url(), refusal]), "model_error")
        if isinstance(error, openai.APIStatusError) and error.status_code in (400, 413, 422):
            return RequestRejectedError(refusal, "model_error")
        if isinstance(error, openai.APIError):
            return SksError(refusal, "model_error")
        return SksError(
            Message("The endpoint's reply is malformed: {cause}", cause=cause), "malformed_reply"
        )

    def _connection_error(self, cause: BaseException) -> SksError:
        sentences = [
            Message("Can't reach {host}.", host=self.client.base_url.netloc.decode()),
            Message("Start that server, or change the URL in {setting}.", setting=self._setting),
        ]
        if proxies := [name for name in PROXY_VARIABLES if os.environ.get(name)]:
            sentences.append(
                Message("If the proxy in {name} is the cause, set NO_PROXY.", name=proxies[0])
            )
        detail = self._redact_and_truncate(str(cause)) or type(cause).__name__
        return SksError(join([*sentences, Message("Details: {detail}", detail=detail)]), "network")


def _is_out_of_quota(error: openai.APIError) -> bool:
    needs_payment = isinstance(error, openai.APIStatusError) and error.status_code == 402
    return needs_payment or bool(_NO_QUOTA.search(str(error.body)))


async def _forbid_retry_without_quota(response: httpx2.Response) -> None:
    """The client retries every HTTP 429, which is pointless once the quota is used up."""
    if response.status_code == 429:
        await response.aread()
        if _NO_QUOTA.search(response.text):
            response.headers["x-should-retry"] = "false"
