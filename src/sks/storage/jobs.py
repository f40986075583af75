"""Makes a change of several steps so that, once it has begun, a kill only puts it off.

The steps are written down before the first is taken, and the next `sks` that takes the write
lock takes those that remain. The file is one line of JSON, and then a dot for each step taken.
"""

import errno
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sks.base import files, places, records, textfile
from sks.base.errors import SksError
from sks.base.records import Versioned
from sks.storage.steps import Step

# After one of these the job stays written down, because a later attempt may succeed.
_TEMPORARY_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO)


class Job(Versioned):
    command: list[str] = []
    """The words by which the same command is known when it is repeated."""
    steps: list[Step] = []


class _Progress(NamedTuple):
    job: Job
    taken: int

    def is_over(self) -> bool:
        return self.taken >= len(self.job.steps)

    def has_begun(self) -> bool:
        if self.taken > 0:
            return True
        return bool(self.job.steps) and self.job.steps[0].has_begun()


def run(steps: list[Step], command: Sequence[str] = ()) -> None:
    """Write the steps down, and take them. The caller holds the lock."""
    job = Job(command=list(command), steps=steps)
    line = json.dumps(job.model_dump(exclude_none=True)) + "\n"
    files.write(_path(), line.encode(), 0o600)
    try:
        _take(steps)
    except (SksError, OSError) as error:
        is_temporary = isinstance(error, OSError) and error.errno in _TEMPORARY_ERRORS
        if not is_temporary:
            files.discard(_path())
        raise


def is_recorded() -> bool:
    """Tell whether a job is written down."""
    return os.path.lexists(_path())


def recorded_command() -> list[str] | None:
    """Return the command of the job that is written down, if there is one."""
    progress = _load()
    return progress.job.command if progress else None


def finish_interrupted() -> None:
    """Take the steps that remain of a job that had begun. The caller holds the lock.

    A job that fails again is given up, so that it can't block every later command.
    """
    try:
        progress = _load()
        if progress and progress.has_begun():
            _take(progress.job.steps[progress.taken :])
        elif progress:
            files.discard(_path())
    except (SksError, OSError) as error:
        files.discard(_path())
        message = f"An interrupted change could not be finished, and was given up: {error}"
        raise SksError(message, "write_failed") from None


def forget_finished() -> None:
    """Delete the file of a job that is over, or never began. The caller holds the lock."""
    with suppress(SksError, OSError):
        progress = _load()
        if progress and (progress.is_over() or not progress.has_begun()):
            files.discard(_path())


def _take(steps: list[Step]) -> None:
    for step in steps:
        step.take()
        with open(_path(), "ab") as file:
            file.write(b".")


def _load() -> _Progress | None:
    if not os.path.lexists(_path()):
        return None
    text, _, dots = textfile.read(_path(), records.MAX_BYTES).partition("\n")
    return _Progress(records.parse(text, _path(), Job), len(dots))


def _path() -> str:
    return os.path.join(places.data_dir(), "unfinished-job")
