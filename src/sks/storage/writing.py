"""The lock under which `sks` changes users' files, one process at a time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from filelock import FileLock, Timeout

from sks.base import cache, files, leftovers
from sks.base.errors import SksError
from sks.storage import jobs, receipts

_LOCK_SECONDS = 60


class Resumed(NamedTuple):
    """The result of repeating a command that was interrupted: it is finished, and nothing more."""

    command: list[str]

    def record(self) -> dict[str, object]:
        return {"resumed": self.command}


@contextmanager
def exclusively(dry_run: bool = False) -> Iterator[None]:
    """Keep every other `sks` from writing meanwhile, and make the next query look again.

    What an earlier `sks` left unfinished is seen to first.
    """
    if dry_run:
        yield
        return
    lock = FileLock(os.path.join(files.private_folder(), "write.lock"), timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise SksError("Another sks is still writing. Try again when it is done.", "busy") from None
    try:
        with leftovers.tracking():
            receipts.take_over_from_cache()
            jobs.finish_interrupted()
            yield
    finally:
        with suppress(OSError):
            cache.announce_write()
        # This comes last, so that a command killed at any earlier point is known when repeated.
        jobs.forget_finished()
        lock.release()


def resume(command: Sequence[str] = (), dry_run: bool = False) -> Resumed | None:
    """Finish what was interrupted. Return a result only if that was this very command.

    A command calls this before it plans, so that it never plans from a state that is half done.
    """
    if dry_run or not (jobs.is_recorded() or leftovers.exist()):
        return None
    with exclusively():
        if command and jobs.recorded_command() == list(command):
            return Resumed(list(command))
    return None
