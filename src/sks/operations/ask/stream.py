"""Carries events from the task that answers a request to whoever consumes them.

The work has a task of its own, so that its time limits never cancel the consumer's code.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine

from sks.base.errors import SksError
from sks.operations.ask.events import Event

_SECONDS_TO_END = 1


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
