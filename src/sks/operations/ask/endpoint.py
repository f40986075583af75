"""Talks to an OpenAI-compatible endpoint, which a project's config can never choose."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

import httpx2

from sks.base.errors import SksError, UsageError
from sks.formats.urls import is_web_address
from sks.operations.ask.history import Message
from sks.skills.arguments import as_text
from sks.skills.config import Config

try:
    import openai
except ImportError:
    raise SksError(
        "`sks ask` needs the `ask` extra. "
        "Install sks again with it: pip install '.[ask]' in its source folder.",
        "model_error",
    ) from None

DEFAULT_MODEL = "gpt-4o"
REPLY_SECONDS = 600
MAX_REPLY_CHARACTERS = 1_000_000
_SILENCE_SECONDS = 180
_ATTEMPTS = 3


class Endpoint:
    def __init__(
        self, config: Config, model: str | None, base: str | None, earlier: str | None
    ) -> None:
        """`earlier` is the model of the run that is being resumed."""
        env = os.environ.get
        base = base or env("OPENAI_BASE_URL") or env("OPENAI_API_BASE") or config.api_base
        self.model = model or env("OPENAI_MODEL") or earlier or config.model or DEFAULT_MODEL
        self.finish_reason = ""
        """Why the last reply ended."""
        self.key = env("OPENAI_API_KEY", "").strip()
        if not (self.key or base):
            raise UsageError("Set OPENAI_API_KEY, or name a local endpoint with --api-base.")
        if base and not is_web_address(base):
            raise UsageError("The endpoint must be a valid http:// or https:// URL.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError("OPENAI_API_KEY holds characters that no key has.")
        self.client = openai.AsyncOpenAI(
            api_key=self.key or "none", base_url=base or None, timeout=_SILENCE_SECONDS
        )

    def scrub(self, text: str) -> str:
        """Short keys are placeholders for local servers, and would match ordinary words."""
        return text.replace(self.key, "***") if len(self.key) >= 8 else text

    async def decide(self, messages: list[Any]) -> str:
        """One short answer, as repeatable as the model allows."""
        create = self.client.chat.completions.create
        try:
            try:
                reply = await create(model=self.model, messages=messages, temperature=0)
            except openai.BadRequestError:  # some models accept no temperature
                reply = await create(model=self.model, messages=messages)
            return reply.choices[0].message.content or ""
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._failure(error) from None

    async def reply(
        self, messages: list[Message], tools: list[Any], write: Callable[[str], None]
    ) -> Message:
        """The next message, its text written as it arrives. Only a whole one is returned."""
        for attempt in range(1, _ATTEMPTS + 1):
            parts: list[str] = []
            try:
                async with asyncio.timeout(REPLY_SECONDS):
                    if message := await self._stream(messages, tools, write, parts):
                        return message
            except TimeoutError:
                raise SksError(
                    f"The model took over {REPLY_SECONDS} s to reply.", "model_error"
                ) from None
            except (openai.APIError, AttributeError, TypeError, ValueError) as error:
                raise self._failure(error) from None
            if parts:  # asking again would print the start of the answer twice
                break
            await asyncio.sleep(0.2 * attempt)
        raise SksError(
            "The connection dropped before the reply was complete, or the endpoint does not stream.",
            "model_error",
        )

    async def _stream(
        self, messages: list[Any], tools: list[Any], write: Callable[[str], None], parts: list[str]
    ) -> Message | None:
        stream = await self.client.chat.completions.create(
            model=self.model, messages=messages, tools=tools, stream=True
        )
        calls: list[dict[str, Any]] = []
        open_at: dict[Any, dict[str, Any]] = {}
        finished, size = "", 0
        try:
            async with stream:
                async for chunk in stream:
                    for choice in (chunk.choices or [])[:1]:
                        finished = choice.finish_reason or finished
                        if text := choice.delta and choice.delta.content:
                            parts.append(text)
                            write(text)
                            size += len(text)
                        for piece in (choice.delta and choice.delta.tool_calls) or []:
                            size += _merge(calls, open_at, piece)
                    if size > MAX_REPLY_CHARACTERS:
                        raise SksError(
                            f"The model's reply is over {MAX_REPLY_CHARACTERS:,} characters.",
                            "model_error",
                        )
        except (httpx2.TransportError, openai.APIConnectionError):
            pass
        if not finished:
            return None
        message: Message = {"role": "assistant", "content": "".join(parts)}
        self.finish_reason = finished
        return message | {"tool_calls": calls} if calls else message

    def _failure(self, error: Exception) -> SksError:
        if isinstance(error, openai.APIConnectionError):
            return SksError(f"Can't reach {self.client.base_url.host}: {error}", "model_error")
        if isinstance(error, openai.RateLimitError):
            return SksError(
                "The endpoint's rate limit was reached (HTTP 429). Try again later.", "model_error"
            )
        cause = self.scrub(str(error))[:500]
        is_answer = isinstance(error, openai.APIError)
        return SksError(
            f"The endpoint refused: {cause}"
            if is_answer
            else f"The endpoint's reply is malformed: {cause}",
            "model_error",
        )


def _merge(calls: list[dict[str, Any]], open_at: dict[Any, dict[str, Any]], piece: Any) -> int:
    """Add a piece of a tool call, and return its size. Some servers give no index or id."""
    call = open_at.get(piece.index)
    if call is None or (piece.id and piece.id != call["id"]):
        function = {"name": "", "arguments": ""}
        call = {
            "id": piece.id or f"call_{os.urandom(6).hex()}",
            "type": "function",
            "function": function,
        }
        calls.append(call)
        open_at[piece.index] = call
    if piece.function is None:
        return 1
    arguments = as_text(piece.function.arguments or "")
    call["function"]["name"] = piece.function.name or call["function"]["name"]
    call["function"]["arguments"] += arguments
    return len(arguments) + 1
