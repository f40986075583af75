"""Answers one request in a task of its own, which goes on while nobody is looking."""

import asyncio
import secrets
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from sks.base.errors import SksError, explained
from sks.operations.ask import entries, history
from sks.operations.ask.entries import Entry
from sks.operations.ask.events import Event, Notice, SkillChosen, Text, ToolCall, ToolResult

if TYPE_CHECKING:
    from sks.operations.ask.conversation import Conversation


class Answer:
    """The entries of a conversation, which grow as a request is answered."""

    def __init__(self, earlier: list[Entry]) -> None:
        self.entries = earlier
        self.revision = 0
        """It rises with each change, and the entry that changed is marked with it."""
        self.is_running = False
        self.transcript_size = 0
        """The size of the transcript when the answer ended."""
        self._changed = asyncio.Event()
        self._call: Entry | None = None
        self._decision: asyncio.Future[bool] | None = None
        self._task: asyncio.Task[None] | None = None

    async def start(self, conversation: "Conversation", request: str) -> None:
        """Begin to answer. The conversation is closed at the end, so that others can resume it."""
        self.is_running = True
        self._add(Entry("request", request))
        self._task = asyncio.create_task(self._run(conversation, request))
        await asyncio.sleep(0)  # a task that is cancelled before its first step can't tidy up

    async def approve(self, _call: ToolCall) -> bool:
        assert self._decision
        return await self._decision

    def decide(self, ticket: str, is_allowed: bool) -> None:
        """Allow or deny the waiting call, if it is the one with this ticket."""
        call, decision = self._call, self._decision
        if not (call and decision) or call.ticket != ticket or decision.done():
            raise SksError("That call is no longer waiting.", "busy")
        decision.set_result(is_allowed)
        call.state = "running" if is_allowed else "denied"
        self._mark(call)

    async def stop(self) -> None:
        """End the answer and the model's commands."""
        if self._task:
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])

    async def wait_for_change(self, revision: int, seconds: float) -> None:
        if self.is_running and revision == self.revision:
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)

    async def _run(self, conversation: "Conversation", request: str) -> None:
        try:
            async with conversation, aclosing(conversation.ask(request)) as events:
                async for event in events:
                    self._take(event)
        except (SksError, OSError) as error:
            self._add(Entry("failure", str(explained(error))))
        except asyncio.CancelledError:
            self._add(Entry("stopped"))
            raise
        finally:
            if self._call:
                self._call.state = "stopped"
                self._mark(self._call)
                self._call = None
            self.transcript_size = history.size_of(conversation.id) if conversation.id else 0
            self.is_running = False
            self._changed.set()

    def _take(self, event: Event) -> None:
        match event:
            case SkillChosen(skill=skill) if all(one.kind != "skill" for one in self.entries):
                self._add(Entry("skill", skill.name if skill else ""))
            case Text(text) if self.entries[-1].kind == "reply":
                self.entries[-1].text += text
                self._mark(self.entries[-1])
            case Text(text):
                self._add(Entry("reply", text))
            case ToolCall(name=name, arguments=arguments):
                self._call = entries.call(name, arguments, "waiting")
                self._call.ticket = secrets.token_hex(8)
                self._decision = asyncio.get_running_loop().create_future()
                self._add(self._call)
            case ToolResult():
                self._finish_call(event)
            case Notice(message):
                self._add(Entry("notice", message))

    def _finish_call(self, result: ToolResult) -> None:
        call, self._call = self._call, None
        if call is None:  # it was invalid, so nobody was asked
            call = Entry("call", result.name)
            self.entries.append(call)
        call.finish(result.content)
        self._mark(call)

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._mark(entry)

    def _mark(self, entry: Entry) -> None:
        self.revision += 1
        entry.revision = self.revision
        self._changed.set()
