"""The agent loop: alternates between the model and its tools until a request is answered."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from sks.ask.events import (
    CONTINUE_PROMPT,
    DENIED,
    LEFT_OUT,
    NO_ANSWER,
    READ_ONLY_TOOLS,
    Approve,
    EventStream,
    Notice,
    TextDelta,
    ToolCall,
    ToolResult,
)
from sks.ask.history import Transcript
from sks.ask.messages import build_messages, parse_arguments
from sks.ask.skill_tools import SkillTools
from sks.ask.toolbox import Toolbox
from sks.base.errors import SksError, UsageError
from sks.base.message import Message, join, verbatim
from sks.llm.endpoint import Endpoint, RequestRejectedError
from sks.llm.reply import ChatMessage, StreamedReply

_MAX_CALLS_AT_ONCE = 20
_TEXT_CALL_ERROR = Message(
    "The model wrote a tool call as plain text, so nothing was run. Enable tool call parsing "
    "on the server, or choose a model that supports tools."
)
_CALL_AS_TEXT = re.compile(
    r"(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*(?:[<{\[]|\w+[(\[{])"
    r"""|(?:<function=|<invoke name=")(?P<tag>[\w-]+)"""
    r'|"(?:name|tool)": *"(?P<key>[\w-]+)",\s*"(?:arguments|parameters|args|input|command)"'
)
_FLATTENED_NOTICE = Message(
    "The endpoint rejected the earlier tool calls, so they were sent as plain text."
)


@dataclass
class AgentLoop:
    endpoint: Endpoint
    toolbox: Toolbox
    skills: SkillTools
    transcript: Transcript
    events: EventStream
    approve: Approve
    _menu: str = ""
    """The skills' names, appended to the system prompt but not stored."""
    _flattens_calls: bool = False

    async def answer(self, request: str, max_steps: int) -> None:
        """Answer one request. An empty one continues from the end of the transcript."""
        self.transcript.fail_unanswered_calls()
        if request or self.transcript.ends_interrupted:
            self.transcript.add({"role": "user", "content": request or CONTINUE_PROMPT})
        self._menu = await asyncio.to_thread(self.skills.menu)
        if self._menu:
            self.toolbox.add_skill_tools(self.skills)
        for _ in range(max_steps):
            try:
                reply = await self._request_next_reply()
            except RequestRejectedError as error:
                # Forgetting commands that have run is a last resort: the model may repeat them.
                if self.transcript.messages[-1].get("role") != "user" and not error.is_too_long:
                    raise
                self.transcript.mark_rejected()
                raise SksError(join([LEFT_OUT, error.message]), error.code) from None
            calls = reply.message.get("tool_calls")
            failure = reply.failure
            if not (failure or calls) and self._ends_with_a_call(reply.message["content"]):
                failure = _TEXT_CALL_ERROR
            self.transcript.add_reply(reply.message, self.endpoint.origin, bool(failure))
            if failure:
                raise self.endpoint.reply_error(failure)
            if not calls:
                if not reply.has_text:
                    self.events.send(Notice(NO_ANSWER))
                return
            await self._run_calls(calls)
        message = Message(
            "The model had not finished after {limit} steps. To allow more, pass --max-steps.",
            limit=max_steps,
        )
        raise SksError(message, "step_limit")

    def _ends_with_a_call(self, text: str) -> bool:
        """Return whether a reply ends in markup or JSON that names a tool."""
        if not text.rstrip().removesuffix("```").rstrip().endswith(("}", "]", ">", ")")):
            return False
        named = [found["tag"] or found["key"] for found in _CALL_AS_TEXT.finditer(text)]
        return any(tool is None or tool in self.toolbox.names() for tool in named)

    async def _request_next_reply(self) -> StreamedReply:
        await self.toolbox.refresh()
        messages = build_messages(self.transcript, self.endpoint.origin, self._flattens_calls)
        try:
            return await self._stream_model_reply(messages)
        except RequestRejectedError:
            flattened = build_messages(self.transcript, self.endpoint.origin, flatten=True)
            if flattened == messages:
                raise
        reply = await self._stream_model_reply(flattened)
        self._flattens_calls = True
        self.events.send(Notice(_FLATTENED_NOTICE))
        return reply

    async def _stream_model_reply(self, messages: list[ChatMessage]) -> StreamedReply:
        """Get the model's reply. If it fails or is stopped, the text shown so far is saved."""
        shown: list[str] = []

        def show(text: str) -> None:
            shown.append(text)
            self.events.send(TextDelta(text))

        first, *rest = messages
        system = first | {"content": f"{first['content']}\n\n{self._menu}".rstrip()}
        try:
            return await self.endpoint.stream_reply(
                [system, *rest], self.toolbox.definitions(), show
            )
        except BaseException:
            if shown:
                so_far = {"role": "assistant", "content": "".join(shown)}
                self.transcript.add_reply(so_far, self.endpoint.origin, is_interrupted=True)
            raise

    async def _run_calls(self, calls: list[dict[str, Any]]) -> None:
        """Give each call a result. An error is a result too, so that the model can recover."""
        for number, call in enumerate(calls, 1):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            failure = None
            try:
                if number > _MAX_CALLS_AT_ONCE:
                    raise UsageError(
                        Message("at most {limit} calls are run at once.", limit=_MAX_CALLS_AT_ONCE)
                    )
                content = self.endpoint.redact(await self._run_call(call["id"], name, arguments))
            except SksError as error:
                failure = self.endpoint.redact(str(error))
                content = f"Error: {failure}"
            self.transcript.add_result(call["id"], content)
            self.events.send(ToolResult(call["id"], name, content, failure))

    async def _run_call(self, call_id: str, name: str, arguments: str) -> str:
        """Validate a call, get approval, run it, and return its result."""
        given = parse_arguments(arguments)
        prepared = self.toolbox.prepare(name, given)
        call = ToolCall(call_id, name, given, prepared.folder, prepared.command)
        if call.folder:
            self.transcript.add_folder(call_id, call.folder)
        self.events.send(call)
        await self.events.wait_until_consumed()
        if name not in READ_ONLY_TOOLS and not await self.approve(call):
            raise SksError(verbatim(DENIED), "confirmation_required")
        return await prepared.run()
