"""Goes back and forth between the model and its tools until a request is answered."""

from dataclasses import dataclass
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.operations.ask import outgoing
from sks.operations.ask.endpoint import Endpoint, RejectedError
from sks.operations.ask.events import DENIED, Approve, Notice, Text, ToolCall, ToolResult
from sks.operations.ask.history import Message, Transcript
from sks.operations.ask.reply import StreamedReply
from sks.operations.ask.stream import EventStream
from sks.operations.ask.toolbox import Toolbox

_MAX_CALLS_AT_ONCE = 20
_RETOLD = "The endpoint refused the earlier replies as they were, so it gets them as plain text."


@dataclass
class Exchange:
    """All that a conversation has once it has begun."""

    endpoint: Endpoint
    toolbox: Toolbox
    transcript: Transcript
    events: EventStream
    approve: Approve
    _retells: bool = False

    async def answer(self, request: str, max_steps: int) -> None:
        """Answer one request. Without one, go on from where the transcript stops."""
        self.transcript.answer_open_calls()
        if request:
            self.transcript.add({"role": "user", "content": request})
        for _ in range(max_steps):
            reply = await self._next_reply()
            self.transcript.add_reply(reply.message, self.endpoint.origin)
            if reply.failure:
                raise self.endpoint.failed(reply.failure)
            calls = reply.message.get("tool_calls")
            if not calls:
                if not reply.has_text:
                    self.events.send(Notice("The model ended without an answer."))
                return
            await self._answer_calls(calls)
        message = f"The model had not finished after {max_steps} steps. See --max-steps."
        raise SksError(message, "step_limit")

    async def _next_reply(self) -> StreamedReply:
        await self.toolbox.refresh()
        messages = outgoing.messages(self.transcript, self.endpoint.origin, self._retells)
        try:
            return await self._reply_to(messages)
        except RejectedError:
            retold = outgoing.messages(self.transcript, self.endpoint.origin, retell=True)
            if retold == messages:
                raise
        reply = await self._reply_to(retold)
        self._retells = True
        self.events.send(Notice(_RETOLD))
        return reply

    async def _reply_to(self, messages: list[Message]) -> StreamedReply:
        return await self.endpoint.reply(
            messages,
            self.toolbox.definitions(),
            on_text=lambda text: self.events.send(Text(text)),
        )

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
        call = ToolCall(call_id, name, outgoing.parsed_arguments(arguments))
        tool.check(call.arguments)
        self.events.send(call)
        await self.events.consumed()
        if not await self.approve(call):
            raise SksError(DENIED, "confirmation_required")
        return await tool.answer(call.arguments)
