"""Runs a command as if the user had typed it: streams, signals and the exit code pass through."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from sks.base import programs
from sks.base.errors import SksError
from sks.run.watcher import end_command

_GRACE_SECONDS = 2
_FORWARDED_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")

TIMED_OUT = 124
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127
_SIGNAL_BASE = 128


def run(words: list[str], timeout: float | None) -> int:
    """Run the command, and return its exit code. Where it can, this process becomes the command."""
    try:
        if sys.platform == "win32":
            return _run_on_windows(words, timeout)
        if timeout is None:
            _become(words)
        return _supervise(words, timeout)
    except OSError as error:
        raise cannot_start(words[0], error) from None


def _become(words: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    sys.stdout.flush()
    sys.stderr.flush()
    words, env = programs.prepare(words)
    os.execve(words[0], words, env)


def _supervise(words: list[str], timeout: float) -> int:
    """Run the command in a process group of its own, so that all of it can be ended."""
    child = programs.start(words, process_group=0)
    for name in _FORWARDED_SIGNALS:
        signal.signal(signal.Signals[name], lambda number, _: _signal_group(child.pid, number))
    with _terminal_lent_to(child.pid):
        try:
            code = child.wait(timeout)
        except subprocess.TimeoutExpired:
            _signal_group(child.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            end_command(child.pid)
            raise timed_out(timeout) from None
    if code < 0:
        _die_of(-code)
    return code


@contextmanager
def _terminal_lent_to(group: int) -> Iterator[None]:
    """Put a process group in the foreground for a while, if this process is there now."""
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    terminal = next(filter(_is_in_foreground, (0, 1, 2)), None)
    if terminal is None:
        yield
        return
    try:
        with suppress(OSError):
            os.tcsetpgrp(terminal, group)
        _signal_group(group, signal.SIGCONT)  # it stopped if it read before it had the terminal
        yield
    finally:
        os.tcsetpgrp(terminal, os.getpgrp())


def _is_in_foreground(descriptor: int) -> bool:
    try:
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    except OSError:
        return False


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _die_of(number: int) -> None:
    """End this process by the signal that ended the command, so that the caller sees the same."""
    with suppress(OSError):
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def _run_on_windows(words: list[str], timeout: float | None) -> int:
    child = programs.start(words)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console sends it to the child too
    try:
        return child.wait(timeout)
    except subprocess.TimeoutExpired as expired:
        end_command(child.pid)
        raise timed_out(expired.timeout) from None


def as_a_shell_reports(code: int) -> int:
    """Return the exit code to pass on. Python gives minus the signal that ended a command."""
    return _SIGNAL_BASE - code if code < 0 else code


def timed_out(seconds: float) -> SksError:
    error = SksError(f"The skill timed out after {seconds:g} s, and was stopped.", "timeout")
    error.exit_code = TIMED_OUT
    return error


def cannot_start(program: str, cause: Exception) -> SksError:
    reason = getattr(cause, "strerror", cause)
    error = SksError(f"Can't start {program}: {reason}.", "not_runnable")
    error.exit_code = _NOT_FOUND if isinstance(cause, FileNotFoundError) else _NOT_EXECUTABLE
    return error
