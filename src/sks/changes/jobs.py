"""Applies a plan's steps as one job: all of them or, if one fails, none.

The steps are written to a journal first, so that the next `sks` can finish a job that was killed.
The journal is one line of JSON, followed by one byte per completed step.
"""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from sks.base import app_paths, cache, files, stored_files, textfile
from sks.base.errors import SksError, as_sks_error
from sks.base.message import Message
from sks.base.stored_files import StoredFile
from sks.base.text import escape_for_ci_log
from sks.changes.steps import AnyStep, FileChangedError, describe_steps

_LOCK_SECONDS = 60
_MAX_BYTES = 4 << 30


class Job(StoredFile):
    version: int = 2
    command: list[str] = []
    """The command line, to recognize when the user repeats it after a kill."""
    folder: str | None = None
    """The working folder of that command."""
    steps: list[AnyStep] = []


@contextmanager
def write_lock() -> Iterator[None]:
    """Stop other `sks` processes from writing."""
    lock = FileLock(os.path.join(files.make_data_folder(), "write.lock"), timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise SksError(
            Message("Another sks process is writing. Try again when it has finished."), "busy"
        ) from None
    try:
        yield
    finally:
        lock.release()


def journal_path() -> str:
    return os.path.join(app_paths.data_dir(), "unfinished-job")


def run(steps: list[AnyStep], command: Sequence[str] = ()) -> None:
    """Write the journal, and apply the steps. The caller must hold `write_lock`."""
    job = Job(command=list(command), folder=os.getcwd() if command else None, steps=steps)
    line = (json.dumps(job.model_dump(exclude_none=True)) + "\n").encode()
    files.write_atomically(journal_path(), line, 0o600)
    progress = _Progress(job, len(line), completed=0)
    try:
        for step in steps:
            step.prepare()
        progress.apply_remaining()
    except BaseException as error:
        try:
            progress.undo(with_current=not isinstance(error, FileChangedError))
        except (SksError, OSError) as cause:
            message = Message(
                "A change failed and could not be undone. The next sks command that writes "
                "will try to finish it."
            )
            raise progress.make_partial_failure_error(message, cause) from None
        progress.remove_journal()
        raise
    progress.remove_journal()


def read_journal() -> tuple[str, int]:
    """Return the journal's JSON, and the number of completed steps."""
    line, _, marks = textfile.read(journal_path(), _MAX_BYTES).partition("\n")
    return line, len(marks)


def finish_interrupted() -> Job | None:
    """Finish and return the job of a killed process. The caller must hold `write_lock`.

    A job that had changed nothing visible is dropped. One that fails, or whose files have changed
    since, is abandoned with a warning. It is not undone, as that could delete the user's later
    work. A journal from a newer release raises, and is kept.
    """
    if not os.path.lexists(journal_path()):
        return None
    line, completed = read_journal()
    job = stored_files.parse(line, journal_path(), Job)
    progress = _Progress(job, len(line) + 1, min(completed, len(job.steps)))
    try:
        for step in progress.get_current_step():
            step.remove_temp_files()
        if not progress.has_begun():
            progress.undo()
            progress.remove_journal()
            return None
        progress.verify_completed_steps()
        progress.apply_remaining()
    except (SksError, OSError) as error:
        progress.remove_journal()
        failure = progress.make_partial_failure_error(
            Message("An interrupted change could not be finished."), error
        )
        for line in failure.lines:  # logging reaches stderr in every front end
            logging.getLogger("sks").warning(escape_for_ci_log(line))
        return None
    progress.remove_journal()
    return job


class _Progress:
    """A job's position. The step after the completed ones may be partly or fully applied."""

    def __init__(self, job: Job, line_size: int, completed: int) -> None:
        self._steps = job.steps
        self._line_size = line_size
        self._completed = completed

    def get_current_step(self) -> list[AnyStep]:
        """Return the step in progress, as a list of zero or one."""
        return self._steps[self._completed : self._completed + 1]

    def has_begun(self) -> bool:
        """Return whether the job may have made a visible change, or is complete."""
        touched = [step for step in self.get_current_step() if not step.is_not_started()]
        begun = self._steps[: self._completed] + touched
        return self._completed == len(self._steps) or any(
            step.changes_user_files() for step in begun
        )

    def verify_completed_steps(self) -> None:
        """Raise if the user has since changed the job's files, for example with `git checkout`."""
        changed_later = {path for step in self.get_current_step() for path in step.paths()}
        for step in reversed(self._steps[: self._completed]):
            if step.changes_user_files() and changed_later.isdisjoint(step.paths()):
                step.require_done()
            changed_later.update(step.paths())

    def apply_remaining(self) -> None:
        for step in self._steps[self._completed :]:
            step.run()
            self._record_progress(self._completed + 1)

    def undo(self, with_current: bool = True) -> None:
        """Undo the steps in reverse order, stopping at one that fails."""
        for step in self.get_current_step() if with_current else []:
            with suppress(FileChangedError):  # then it was never applied
                step.undo()
        for step in reversed(self._steps[: self._completed]):
            self._record_progress(self._completed - 1)
            step.undo()

    def make_partial_failure_error(self, message: str, cause: SksError | OSError) -> SksError:
        """Return an error that lists the completed steps."""
        done = [f"Done: {line}" for line in describe_steps(self._steps[: self._completed])]
        return SksError(
            Message("{message} {error}", message=message, error=as_sks_error(cause)),
            "write_failed",
            done,
        )

    def remove_journal(self) -> None:
        for step in self._steps:
            step.finish()
        with suppress(OSError):
            cache.mark_skills_changed()
        with suppress(OSError):  # the next sks finds nothing left to do, and deletes it
            os.remove(journal_path())

    def _record_progress(self, completed: int) -> None:
        """Extend the journal with a zero byte per step. `truncate` works even on a full disk."""
        os.truncate(journal_path(), self._line_size + completed)
        self._completed = completed
