"""What happens while a request is answered, as every front end is told it."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from sks.base.errors import SksError
from sks.skills.skill import Skill

DENIED = "The user denied this call. Do without it, or say what you need."
GO_ON = "Your answer was interrupted. Go on from where it stopped."

READING_TOOLS = ("load_skill", "search_skills")
"""These only read the library, so they need no approval."""

_SECONDS_TO_END = 1


@dataclass(frozen=True)
class SkillChosen:
    """The conversation has begun or been resumed, with this skill or none, or has loaded one."""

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
class Text:
    """The next piece of the model's answer."""

    text: str
    event: str = "text"


@dataclass(frozen=True)
class ToolCall:
    """The model wants to call a tool, with valid arguments. Any approval is asked for next."""

    id: str
    name: str
    arguments: dict[str, Any]
    event: str = "tool_call"


@dataclass(frozen=True)
class ToolResult:
    """What the model is told about a call. An invalid call has a result, but no `ToolCall`."""

    id: str
    name: str
    content: str
    failure: str | None = None
    """Why the tool gave no answer, if the call was invalid, was denied or could not be made."""
    event: str = "tool_result"


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, but that stops nothing."""

    message: str
    event: str = "notice"


@dataclass(frozen=True)
class End:
    """The request has been answered. A stream that fails raises `SksError` instead."""

    conversation: str
    event: str = "end"


def exit_code_in(content: str) -> int:
    """Return the exit code that a command's result starts with, or 0 for any other result."""
    stated = re.match(r"exit code (-?\d+)", content)
    return int(stated[1]) if stated else 0


Event = SkillChosen | Text | ToolCall | ToolResult | Notice | End

Approve = Callable[[ToolCall], Awaitable[bool]]
"""Tells whether the user allows a call. It is awaited once the call's event has been consumed."""


# Carries events from the task that answers a request to whoever consumes them. The work has a task
# of its own, so that its time limits never cancel the consumer's code.


class EventStream:
    """The events of one conversation, which answers one request at a time."""

    def __init__(self) -> None:
        self._queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    def send(self, event: Event) -> None:
        self._queue.put_nowait(event)

    async def consumed(self) -> None:
        """Wait until the consumer has dealt with every event so far."""
        await self._queue.join()

    async def during(
        self, work: Callable[[], Coroutine[None, None, None]]
    ) -> AsyncGenerator[Event, None]:
        """Yield what is sent while the work runs, and then raise whatever it raised."""
        if self._task and not self._task.done():
            raise SksError("The last request is still being answered.", "busy")
        queue = self._queue = asyncio.Queue()
        task = self._task = asyncio.create_task(work())
        task.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while event := await queue.get():
                yield event
                queue.task_done()
            await task
        finally:
            await _end(task)

    async def stop(self) -> None:
        """End the work, if any is going on."""
        if self._task:
            await _end(self._task)


async def _end(task: asyncio.Task[None]) -> None:
    """Cancel a task until it has ended, and drop whatever it raised.

    The HTTP client cancels its own work too, and can swallow a cancellation that comes just then.
    """
    while not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=_SECONDS_TO_END)
    if not task.cancelled():
        task.exception()  # or the event loop would log it as overlooked
