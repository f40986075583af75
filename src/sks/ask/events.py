"""The events that a front end receives while a request is answered."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from sks.base.errors import SksError
from sks.base.message import Message
from sks.skills.skill import Skill

DENIED = "The user denied this call. Do without it, or say what you need."
INTERRUPTED = "Error: the run was interrupted."
NO_ANSWER = Message("The model ended without an answer.")
LEFT_OUT = Message(
    "This request failed. If you send another, the model will not see this one or its replies."
)
ATTACHED = "\n\nAttached, in the working folder: "
CONTINUE_PROMPT = "Your answer was interrupted. Go on from where it stopped."

READ_ONLY_TOOLS = ("load_skill", "search_skills")
"""These only read the library, so they need no approval."""

_CANCEL_RETRY_SECONDS = 1


@dataclass(frozen=True)
class SkillChosen:
    """The conversation has started or resumed, with or without a skill, or has loaded one."""

    conversation: str
    skill: Skill | None

    def record(self) -> dict[str, object]:
        return {
            "event": "skill",
            "conversation": self.conversation,
            "name": self.skill.name if self.skill else None,
            "path": self.skill.path if self.skill else None,
        }


@dataclass(frozen=True)
class TextDelta:
    """The next piece of the model's answer."""

    text: str
    event: str = "text"


@dataclass(frozen=True)
class ToolCall:
    """The model wants to call a tool, with valid arguments. Approval is requested next."""

    id: str
    name: str
    arguments: dict[str, Any]
    folder: str | None = None
    """Where its command starts, if the conversation has more than one folder."""
    command: Sequence[str] = ()
    """The argv, for a skill's script."""

    def record(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "id": self.id,
            "name": self.name,
            "arguments": self.arguments,
            "event": "tool_call",
        }
        return fields | {"folder": self.folder} if self.folder else fields


@dataclass(frozen=True)
class ToolResult:
    """The result that the model gets. An invalid call has a result, but no `ToolCall`."""

    id: str
    name: str
    content: str
    failure: str | None = None
    """Set if the call was invalid, was denied, or could not be made."""
    event: str = "tool_result"


@dataclass(frozen=True)
class Notice:
    """A warning that does not stop the answer."""

    message: str
    event: str = "notice"


@dataclass(frozen=True)
class AnswerEnd:
    """The request has been answered. A stream that fails raises `SksError` instead."""

    conversation: str
    event: str = "end"


def parse_exit_code(content: str) -> int:
    """Return the exit code in a command's result, or 0 for any other result.

    Transcripts store a result only as the text that the model got. So `exit code N`, `Error: ` and
    `DENIED` are a stored format, and are never reworded or translated.
    """
    stated = re.match(r"exit code (-?\d+)", content)
    return int(stated[1]) if stated else 0


Event = SkillChosen | TextDelta | ToolCall | ToolResult | Notice | AnswerEnd

Approve = Callable[[ToolCall], Awaitable[bool]]
"""Asks the user to allow a call. It is awaited after the call's event has been consumed."""


class EventStream:
    """Carries events from the task that answers a request to their consumer.

    The work runs in its own task, so that its timeouts never cancel the consumer's code.
    """

    def __init__(self) -> None:
        self._queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    def send(self, event: Event) -> None:
        self._queue.put_nowait(event)

    async def wait_until_consumed(self) -> None:
        await self._queue.join()

    async def run(
        self, work: Callable[[], Coroutine[None, None, None]]
    ) -> AsyncGenerator[Event, None]:
        """Run `work`, yielding the events that it sends, and then raise whatever it raised."""
        if self._task and not self._task.done():
            raise SksError(Message("The last request is still being answered."), "busy")
        queue = self._queue = asyncio.Queue()
        task = self._task = asyncio.create_task(work())
        task.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                yield event
                queue.task_done()
            await task
        finally:
            await _cancel_until_done(task)

    async def stop(self) -> None:
        if self._task:
            await _cancel_until_done(self._task)


async def _cancel_until_done(task: asyncio.Task[None]) -> None:
    """Cancel repeatedly, because the HTTP client can swallow a cancellation."""
    while not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=_CANCEL_RETRY_SECONDS)
    if not task.cancelled():
        task.exception()  # retrieve it, or the event loop logs a warning
