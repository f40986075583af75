"""Takes a plan's steps as one job: all of them or, if one fails, none.

The steps are written down before the first is taken, so that the next `sks` can finish a job whose
process was killed. The file is one line of JSON, and then one byte for each step that is done.
"""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from sks.base import cache, files, places, records, textfile
from sks.base.errors import SksError, explained
from sks.base.records import Versioned
from sks.base.text import log_line
from sks.storage.steps import AnyStep, ChangedError, describe

_LOCK_SECONDS = 60
_MAX_BYTES = 4 << 30


class Job(Versioned):
    version: int = 2
    command: list[str] = []
    """The words by which the same command is known when it is repeated."""
    folder: str | None = None
    """The working folder of that command."""
    steps: list[AnyStep] = []


@contextmanager
def write_lock() -> Iterator[None]:
    """Keep every other `sks` from writing meanwhile."""
    lock = FileLock(os.path.join(files.private_folder(), "write.lock"), timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise SksError("Another sks is still writing. Try again when it is done.", "busy") from None
    try:
        yield
    finally:
        lock.release()


def path() -> str:
    return os.path.join(places.data_dir(), "unfinished-job")


def run(steps: list[AnyStep], command: Sequence[str] = ()) -> None:
    """Write the steps down, and take them. Call it inside `write_lock`."""
    job = Job(command=list(command), folder=os.getcwd() if command else None, steps=steps)
    line = (json.dumps(job.model_dump(exclude_none=True)) + "\n").encode()
    files.write(path(), line, 0o600)
    progress = _Progress(job, len(line), taken=0)
    try:
        for step in steps:
            step.prepare()
        progress.go_forward()
    except BaseException as error:
        try:
            progress.undo(with_current=not isinstance(error, ChangedError))
        except (SksError, OSError) as cause:
            message = "A change failed and can't be undone, so the next sks will try to finish it."
            raise progress.failure(message, cause) from None
        progress.end()
        raise
    progress.end()


def read() -> tuple[str, int]:
    """Return the JSON of the job that is written down, and how many of its steps are done."""
    line, _, marks = textfile.read(path(), _MAX_BYTES).partition("\n")
    return line, len(marks)


def finish_interrupted() -> Job | None:
    """Finish the job that a killed process left, and return it. Call it inside `write_lock`.

    A job that had changed nothing noticeable is dropped. One that fails, or whose files have
    changed since, is given up with a warning. It is not undone, because nobody can tell by then
    which files are the user's. A job that a later release wrote is refused, and stays.
    """
    if not os.path.lexists(path()):
        return None
    line, taken = read()
    job = records.parse(line, path(), Job)
    progress = _Progress(job, len(line) + 1, min(taken, len(job.steps)))
    try:
        for step in progress.current():
            step.clear_staging()
        if not progress.has_begun():
            progress.undo()
            progress.end()
            return None
        progress.require_done_steps_hold()
        progress.go_forward()
    except (SksError, OSError) as error:
        progress.end()
        for line in progress.failure("An interrupted change can't be finished.", error).lines:
            logging.getLogger("sks").warning(log_line(line))  # on stderr, in every front end
        return None
    progress.end()
    return job


class _Progress:
    """How far a job has got. The step after those that are `taken` may be done, or half done."""

    def __init__(self, job: Job, line_size: int, taken: int) -> None:
        self._steps = job.steps
        self._line_size = line_size
        self._taken = taken

    def current(self) -> list[AnyStep]:
        """Return the step that is under way, if there is one."""
        return self._steps[self._taken : self._taken + 1]

    def has_begun(self) -> bool:
        """Tell whether the job may have changed anything noticeable, or has nothing left to do."""
        touched = [step for step in self.current() if not step.is_untouched()]
        begun = self._steps[: self._taken] + touched
        return self._taken == len(self._steps) or any(step.is_noticeable() for step in begun)

    def require_done_steps_hold(self) -> None:
        """Raise if the user has changed or reverted what the job did, as `git checkout` does."""
        changed_later = {path for step in self.current() for path in step.paths()}
        for step in reversed(self._steps[: self._taken]):
            if step.is_noticeable() and changed_later.isdisjoint(step.paths()):
                step.require_done()
            changed_later.update(step.paths())

    def go_forward(self) -> None:
        for step in self._steps[self._taken :]:
            step.take()
            self._note(self._taken + 1)

    def undo(self, with_current: bool = True) -> None:
        """Undo the steps, the last first. One that can't be undone keeps those before it."""
        for step in self.current() if with_current else []:
            with suppress(ChangedError):  # then it was never taken
                step.undo()
        for step in reversed(self._steps[: self._taken]):
            self._note(self._taken - 1)
            step.undo()

    def failure(self, message: str, cause: SksError | OSError) -> SksError:
        """Return an error that says what was done."""
        done = [f"Done: {line}" for line in describe(self._steps[: self._taken])]
        return SksError(f"{message} {explained(cause)}", "write_failed", done)

    def end(self) -> None:
        for step in self._steps:
            step.finish()
        with suppress(OSError):
            cache.announce_write()
        with suppress(OSError):  # the next sks finds nothing left to do, and deletes it
            os.remove(path())

    def _note(self, taken: int) -> None:
        """Give the file one zero byte for each step that is done. That works on a full disk too."""
        os.truncate(path(), self._line_size + taken)
        self._taken = taken
