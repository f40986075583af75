"""Goes back and forth between the model and its tools until a request is answered."""

import json
import re
from dataclasses import dataclass
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.operations.ask.endpoint import Endpoint
from sks.operations.ask.events import Approve, Text, ToolCall, ToolResult
from sks.operations.ask.history import Message, Transcript
from sks.operations.ask.reply import StreamedReply
from sks.operations.ask.stream import EventStream
from sks.operations.ask.toolbox import Toolbox

_MAX_CALLS_AT_ONCE = 20
_CUT_SHORT = ("length", "content_filter")
_DENIED = "The user denied this call. Do without it, or say what you need."


@dataclass
class Exchange:
    """All that a conversation has once it has begun."""

    endpoint: Endpoint
    toolbox: Toolbox
    transcript: Transcript
    events: EventStream
    approve: Approve

    async def answer(self, request: str, max_steps: int) -> None:
        """Answer one request. Without one, go on from where the transcript stops."""
        self.transcript.answer_open_calls()
        if request:
            self.transcript.add({"role": "user", "content": request})
        for _ in range(max_steps):
            reply = await self._next_reply()
            if "tool_calls" not in reply.message:
                _require_normal_ending(reply)
                return
            await self._answer_calls(reply.message["tool_calls"])
        message = f"The model had not finished after {max_steps} steps. See --max-steps."
        raise SksError(message, "step_limit")

    async def _next_reply(self) -> StreamedReply:
        await self.toolbox.refresh()
        reply = await self.endpoint.reply(
            [_sendable(message) for message in self.transcript.messages],
            self.toolbox.definitions(),
            on_text=lambda text: self.events.send(Text(text)),
        )
        self.transcript.add(reply.message)
        return reply

    async def _answer_calls(self, calls: list[dict[str, Any]]) -> None:
        """Give each call a result. A failure is one too, so that the model can recover."""
        for number, call in enumerate(calls, 1):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            failure = None
            try:
                if number > _MAX_CALLS_AT_ONCE:
                    raise UsageError(f"at most {_MAX_CALLS_AT_ONCE} calls are run at once.")
                content = self.endpoint.scrub(await self._perform(call["id"], name, arguments))
            except SksError as error:
                failure = self.endpoint.scrub(str(error))
                content = f"Error: {failure}"
            self.transcript.add_result(call["id"], content)
            self.events.send(ToolResult(call["id"], name, content, failure))

    async def _perform(self, call_id: str, name: str, arguments: str) -> str:
        """Check a call, have it approved, make it, and return the tool's answer."""
        tool = self.toolbox.named(name)
        call = ToolCall(call_id, name, _parsed(arguments))
        tool.check(call.arguments)
        self.events.send(call)
        await self.events.consumed()
        if not await self.approve(call):
            raise SksError(_DENIED, "confirmation_required")
        return await tool.answer(call.arguments)


def _require_normal_ending(reply: StreamedReply) -> None:
    if reply.finish_reason in _CUT_SHORT:
        raise SksError(f"The endpoint cut the answer short ({reply.finish_reason}).", "model_error")


def _sendable(message: Message) -> Message:
    """Return the message with valid JSON in its calls, as some endpoints parse earlier calls."""
    if "tool_calls" not in message:
        return message
    return message | {"tool_calls": [_with_valid_json(call) for call in message["tool_calls"]]}


def _with_valid_json(call: dict[str, Any]) -> dict[str, Any]:
    try:
        arguments = json.dumps(_parsed(call["function"]["arguments"]), ensure_ascii=False)
    except UsageError:
        arguments = "{}"
    return call | {"function": call["function"] | {"arguments": arguments}}


def _parsed(arguments: str) -> dict[str, Any]:
    """Return a call's arguments, which some models put in a code fence."""
    bare = re.sub(r"\A```\w*|```\Z", "", arguments.strip()).strip()
    try:
        given = json.loads(bare or "{}")
    except (ValueError, RecursionError) as error:
        message = f"The arguments are invalid JSON ({error}): {bare[:200]}"
        raise UsageError(message, "invalid_arguments") from None
    if not isinstance(given, dict):
        raise UsageError("The arguments must be a JSON object.", "invalid_arguments")
    return given
