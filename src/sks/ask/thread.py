"""A conversation as the web page shows it: a list of entries that grows during an answer."""

import asyncio
import json
import secrets
import shlex
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sks.ask import folders, history
from sks.ask.events import (
    CONTINUE_PROMPT,
    DENIED,
    INTERRUPTED,
    LEFT_OUT,
    NO_ANSWER,
    READ_ONLY_TOOLS,
    Event,
    Notice,
    TextDelta,
    ToolCall,
    ToolResult,
    parse_exit_code,
)
from sks.ask.history import Transcript
from sks.base.errors import SksError, as_sks_error
from sks.base.message import Message

if TYPE_CHECKING:
    from sks.ask.conversation import Conversation

Kind = Literal["request", "skill", "reply", "call", "notice", "failure", "stopped", "unfinished"]
CallState = Literal["waiting", "running", "done", "denied", "failed", "stopped"]

_revisions = count(1)
"""Shared by all threads, so a reloaded thread is always newer than any page that shows it."""


@dataclass
class ThreadEntry:
    """One message or action. For a skill or a tool call, `text` is its name."""

    kind: Kind
    text: str = ""
    arguments: str = ""
    state: CallState | None = None
    result: str = ""
    exit_code: int = 0
    folder: str = ""
    """Where a call's command starts."""
    command: str = ""
    """What a skill's script runs. It is not stored."""
    ticket: str = ""
    """A random token that an approval must send back, since the model's call ids can repeat."""
    revision: int = field(default_factory=lambda: next(_revisions))

    def finish(self, result: str) -> None:
        """Set a call's result. A successful `load_skill` call becomes a `skill` entry."""
        self.result = result
        self.exit_code = parse_exit_code(result)
        if result == f"Error: {DENIED}":
            self.state = "denied"
        elif result == INTERRUPTED:
            self.state, self.result = "stopped", ""
        elif self.exit_code or result.startswith("Error: "):
            self.state = "failed"
        elif self.text == "load_skill":
            self.kind, self.text = "skill", self.arguments
        else:
            self.state = "done"


class ChatThread:
    """One conversation's entries, and its running answer."""

    def __init__(self, conversation: str) -> None:
        self._id = conversation
        self._transcript_size = history.get_transcript_size(conversation)
        self.entries = (
            _build_entries_from_transcript(history.find_transcript(conversation))
            if self._transcript_size
            else []
        )
        self.revision = next(_revisions)
        """Increases with each change. The changed entry gets the same number."""
        self.is_running = False
        self._changed = asyncio.Event()
        self._call: ThreadEntry | None = None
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
        """Return whether another process has added to the conversation."""
        return not self.is_running and self._transcript_size != history.get_transcript_size(
            self._id
        )

    async def start(self, conversation: "Conversation", request: str) -> None:
        """Start answering, and return once the request is saved. An empty request is a retry."""
        self.is_running = True
        try:
            events = conversation.ask(request)
            first = await anext(events)
        except BaseException:
            self.is_running = False
            await conversation.close()
            raise
        if request:
            self._append_entry(ThreadEntry("request", request))
        self._apply_event_to_entries(first)
        self._task = asyncio.create_task(self._consume_events(conversation, events))
        await asyncio.sleep(0)  # a task cancelled before its first step never runs its cleanup

    async def approve(self, _call: ToolCall) -> bool:
        assert self._decision
        return await self._decision

    def decide(self, ticket: str, is_allowed: bool) -> None:
        """Allow or deny the waiting call, if the ticket matches."""
        call, decision = self._call, self._decision
        if not (call and decision) or call.ticket != ticket or decision.done():
            raise SksError(Message("That call is no longer waiting."), "busy")
        decision.set_result(is_allowed)
        call.state = "running" if is_allowed else "denied"
        self._mark_changed(call)

    async def stop(self) -> None:
        """Stop the answer, and kill the model's commands."""
        if self._task:
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])

    async def wait_for_change(self, revision: int, seconds: float) -> None:
        if self.is_running and revision == self.revision:
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)

    async def _consume_events(
        self, conversation: "Conversation", events: AsyncGenerator[Event, None]
    ) -> None:
        """Consume the events, and then close the conversation so that others can resume it."""
        try:
            async with conversation, aclosing(events):
                async for event in events:
                    self._apply_event_to_entries(event)
        except (SksError, OSError) as error:
            self._append_entry(ThreadEntry("failure", as_sks_error(error).message))
        except asyncio.CancelledError:
            self._append_entry(ThreadEntry("stopped"))
            raise
        finally:
            if self._call:
                self._call.state = "stopped"
                self._mark_changed(self._call)
                self._call = None
            self._transcript_size = history.get_transcript_size(self._id)
            self.is_running = False
            self._changed.set()

    def _apply_event_to_entries(self, event: Event) -> None:
        match event:
            case TextDelta(text) if self.entries[-1].kind == "reply":
                self.entries[-1].text += text
                self._mark_changed(self.entries[-1])
            case TextDelta(text):
                self._append_entry(ThreadEntry("reply", text))
            case ToolCall(name=name, arguments=arguments, folder=folder):
                state: CallState = "running" if name in READ_ONLY_TOOLS else "waiting"
                self._call = _make_tool_call_entry(name, arguments, state, folder or "")
                self._call.command = shlex.join(event.command)
                self._call.ticket = secrets.token_hex(8)
                self._decision = asyncio.get_running_loop().create_future()
                self._append_entry(self._call)
            case ToolResult():
                self._finish_call(event)
            case Notice(message):
                self._append_entry(
                    ThreadEntry("failure" if message == NO_ANSWER else "notice", message)
                )

    def _finish_call(self, result: ToolResult) -> None:
        call, self._call = self._call, None
        if call is None:  # it was invalid, so there was no ToolCall event
            call = ThreadEntry("call", result.name)
            self.entries.append(call)
        call.finish(result.content)
        self._mark_changed(call)

    def _append_entry(self, entry: ThreadEntry) -> None:
        self.entries.append(entry)
        self._mark_changed(entry)

    def _mark_changed(self, entry: ThreadEntry) -> None:
        self.revision = entry.revision = next(_revisions)
        self._changed.set()


def _make_tool_call_entry(
    name: str, arguments: object, state: CallState, folder: str
) -> ThreadEntry:
    match name, arguments:
        case "bash", {"command": str(text), **others} if others.keys() <= {folders.ARGUMENT}:
            pass
        case "load_skill", {"name": str(text)}:
            pass
        case _:
            text = json.dumps(arguments, indent=2, ensure_ascii=False)
    return ThreadEntry("call", name, text, state, folder=folder)


def _build_entries_from_transcript(transcript: Transcript) -> list[ThreadEntry]:
    entries = []
    calls: dict[str, ThreadEntry] = {}
    for position, message in enumerate(transcript.messages):
        role, content = message.get("role"), str(message.get("content") or "")
        if role == "user" and content != CONTINUE_PROMPT:
            entries.append(ThreadEntry("request", content))
        elif role == "assistant" and content:
            entries.append(ThreadEntry("reply", content))
        elif role == "assistant" and not (
            message.get("tool_calls") or position in transcript.interrupted
        ):
            entries.append(ThreadEntry("failure", NO_ANSWER))
        elif role == "tool" and message.get("tool_call_id") in calls:
            calls[message["tool_call_id"]].finish(content)
        for call in message.get("tool_calls") or []:
            function = call["function"]
            arguments = _parse_json_or_keep(function["arguments"])
            folder = transcript.folders.get((position, call["id"]), "")
            calls[call["id"]] = _make_tool_call_entry(
                function["name"], arguments, "stopped", folder
            )
            entries.append(calls[call["id"]])
        is_last = position == len(transcript.messages) - 1
        awaits_a_reply = role != "assistant" or message.get("tool_calls")
        if position + 1 in transcript.rejected:
            entries.append(ThreadEntry("failure", LEFT_OUT))
        elif position in transcript.interrupted or (is_last and awaits_a_reply):
            entries.append(ThreadEntry("unfinished"))
    if transcript.first_skill_path:
        entries.insert(
            1, ThreadEntry("skill", _skill_name_from_path(Path(transcript.first_skill_path)))
        )
    return entries


def _skill_name_from_path(path: Path) -> str:
    return path.parent.name if path.name.lower() == "skill.md" else path.stem


def _parse_json_or_keep(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
