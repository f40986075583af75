"""Spreads work over the cores, in new Python processes. It works the same on every platform.

`multiprocessing` doesn't fit. Its `fork` is unsafe with threads and missing on Windows. Its `spawn`
runs the caller's main script again, and imports from the working folder, which may be a clone.
"""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_WORKERS = 8
_CHUNK_SIZE = 100
_WORKER_CODE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def map_in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], min_per_worker: int
) -> Iterator[Result]:
    """Like `map`. The function, the items and the results must be picklable.

    Starting a worker takes about 50 ms, so `min_per_worker` items should take twice that.
    """
    count = min(count_cores(), _MAX_WORKERS, len(items) // min_per_worker)
    is_python = sys.executable and not getattr(sys, "frozen", False)
    return (
        _map_in_workers(function, items, count) if count > 1 and is_python else map(function, items)
    )


def count_cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _map_in_workers(
    function: Callable[[Item], Result], items: Sequence[Item], count: int
) -> Iterator[Result]:
    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    workers = [_Worker() for _ in range(count)]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def send(chunk: Sequence[Item]) -> list[Result] | None:
        worker = idle.get()
        try:
            return worker.try_map(function, chunk)
        finally:
            idle.put(worker)

    chunks = [items[start : start + _CHUNK_SIZE] for start in range(0, len(items), _CHUNK_SIZE)]
    threads = ThreadPoolExecutor(count)
    try:
        for chunk, results in zip(chunks, threads.map(send, chunks), strict=True):
            # If a worker failed, do its work here. An error in `function` is then raised as usual.
            yield from map(function, chunk) if results is None else results
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()


class _Worker:
    """A process that answers pickled requests. It ends with its input, so it outlives no parent."""

    def __init__(self) -> None:
        from subprocess import DEVNULL, PIPE

        from sks.base import programs

        self._process: Any = None
        with suppress(OSError):  # a sandbox may forbid new processes
            # -P imports nothing from the working folder, and -S runs no code that could print.
            command = [sys.executable, "-P", "-S", "-c", _WORKER_CODE, *map(str, sys.path)]
            self._process = programs.start(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)

    def try_map(
        self, function: Callable[[Item], Result], chunk: Sequence[Item]
    ) -> list[Result] | None:
        if self._process is None:
            return None
        try:
            self._process.stdin.write(pickle.dumps((function, chunk)))
            self._process.stdin.flush()
            results: list[Result] = pickle.load(self._process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):  # it has ended
            return None
        return results

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(OSError), self._process:  # closes the pipes, and waits
                pass


def serve() -> None:
    """The main loop of a worker."""
    gc.set_threshold(100_000)
    with suppress(EOFError):
        while True:
            function, chunk = pickle.load(sys.stdin.buffer)
            sys.stdout.buffer.write(pickle.dumps(list(map(function, chunk))))
            sys.stdout.buffer.flush()
