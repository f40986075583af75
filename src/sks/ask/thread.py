"""A conversation as a page shows it: entries that grow while a request is answered."""

import asyncio
import json
import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sks.ask import history
from sks.ask.events import (
    DENIED,
    GO_ON,
    READING_TOOLS,
    Event,
    Notice,
    Text,
    ToolCall,
    ToolResult,
    exit_code_in,
)
from sks.ask.history import Transcript
from sks.base.errors import SksError, explained

if TYPE_CHECKING:
    from sks.ask.conversation import Conversation

Kind = Literal["request", "skill", "reply", "call", "notice", "failure", "stopped", "unfinished"]
CallState = Literal["waiting", "running", "done", "denied", "failed", "stopped"]

_revisions = count(1)
"""All threads share it, so a thread that is read anew is later than any page that shows it."""


@dataclass
class Entry:
    """One thing that was said or done. The text of a skill or a call is its name."""

    kind: Kind
    text: str = ""
    arguments: str = ""
    state: CallState | None = None
    result: str = ""
    exit_code: int = 0
    ticket: str = ""
    """What an approval must quote. The model's own ids for its calls may repeat."""
    revision: int = field(default_factory=lambda: next(_revisions))

    def finish(self, result: str) -> None:
        """Give a call its result. One that has loaded a skill becomes that skill's entry."""
        self.result = result
        self.exit_code = exit_code_in(result)
        if result == f"Error: {DENIED}":
            self.state = "denied"
        elif self.exit_code or result.startswith("Error: "):
            self.state = "failed"
        elif self.text == "load_skill":
            self.kind, self.text = "skill", self.arguments
        else:
            self.state = "done"


class Thread:
    """The entries of one conversation, and the answer that is running in it."""

    def __init__(self, conversation: str) -> None:
        self._id = conversation
        self._transcript_size = history.size_of(conversation)
        self.entries = _replayed(history.find(conversation)) if self._transcript_size else []
        self.revision = next(_revisions)
        """It rises with each change, and the entry that changed is marked with it."""
        self.is_running = False
        self._changed = asyncio.Event()
        self._call: Entry | None = None
        self._decision: asyncio.Future[bool] | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def is_waiting(self) -> bool:
        return self._call is not None and self._call.state == "waiting"

    @property
    def is_unfinished(self) -> bool:
        if not self.entries:
            return False
        return self.entries[-1].kind in ("failure", "stopped", "unfinished")

    def is_stale(self) -> bool:
        """Tell whether another sks has added to the conversation."""
        return not self.is_running and self._transcript_size != history.size_of(self._id)

    async def start(self, conversation: "Conversation", request: str) -> None:
        """Begin to answer, and return once the request is saved. An empty one is a retry."""
        self.is_running = True
        try:
            events = conversation.ask(request)
            first = await anext(events)
        except BaseException:
            self.is_running = False
            await conversation.close()
            raise
        if request:
            self._add(Entry("request", request))
        self._take(first)
        self._task = asyncio.create_task(self._run(conversation, events))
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

    async def _run(self, conversation: "Conversation", events: AsyncGenerator[Event, None]) -> None:
        """Take the events, and then close the conversation, so that others can resume it."""
        try:
            async with conversation, aclosing(events):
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
            self._transcript_size = history.size_of(self._id)
            self.is_running = False
            self._changed.set()

    def _take(self, event: Event) -> None:
        match event:
            case Text(text) if self.entries[-1].kind == "reply":
                self.entries[-1].text += text
                self._mark(self.entries[-1])
            case Text(text):
                self._add(Entry("reply", text))
            case ToolCall(name=name, arguments=arguments):
                state: CallState = "running" if name in READING_TOOLS else "waiting"
                self._call = _call_entry(name, arguments, state)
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
        self.revision = entry.revision = next(_revisions)
        self._changed.set()


def _call_entry(name: str, arguments: object, state: CallState) -> Entry:
    match name, arguments:
        case "bash", {"command": str(text), **others} if not others:
            pass
        case "load_skill", {"name": str(text)}:
            pass
        case _:
            text = json.dumps(arguments, indent=2, ensure_ascii=False)
    return Entry("call", name, text, state)


def _replayed(transcript: Transcript) -> list[Entry]:
    """Return the entries of a saved conversation."""
    entries = []
    calls: dict[str, Entry] = {}
    for position, message in enumerate(transcript.messages):
        role, content = message.get("role"), str(message.get("content") or "")
        if role == "user" and content != GO_ON:
            entries.append(Entry("request", content))
        elif role == "assistant" and content:
            entries.append(Entry("reply", content))
        elif role == "tool" and message.get("tool_call_id") in calls:
            calls[message["tool_call_id"]].finish(content)
        for made in message.get("tool_calls") or []:
            function = made["function"]
            arguments = _parsed(function["arguments"])
            calls[made["id"]] = _call_entry(function["name"], arguments, "stopped")
            entries.append(calls[made["id"]])
        is_last = position == len(transcript.messages) - 1
        awaits_a_reply = role != "assistant" or message.get("tool_calls")
        if position in transcript.interrupted or (is_last and awaits_a_reply):
            entries.append(Entry("unfinished"))
    if transcript.first_skill_path:
        entries.insert(1, Entry("skill", _skill_name(Path(transcript.first_skill_path))))
    return entries


def _skill_name(path: Path) -> str:
    return path.parent.name if path.name.lower() == "skill.md" else path.stem


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
