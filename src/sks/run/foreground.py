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
from sks.base.message import Message
from sks.base.platforms import IS_WINDOWS
from sks.run.watcher import kill_process_tree

_GRACE_SECONDS = 2
_FORWARDED_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")

TIMED_OUT = 124
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127
_SIGNAL_BASE = 128


def run_attached(argv: list[str], timeout: float | None) -> int:
    """Run the command and return its exit code. Without a timeout, exec it where possible."""
    try:
        if IS_WINDOWS:
            return _run_on_windows(argv, timeout)
        if timeout is None:
            _replace_process(argv)
        return _run_with_timeout(argv, timeout)
    except OSError as error:
        raise start_error(argv[0], error) from None


def _replace_process(argv: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    sys.stdout.flush()
    sys.stderr.flush()
    argv, env = programs.resolve_command(argv)
    os.execve(argv[0], argv, env)


def _run_with_timeout(argv: list[str], timeout: float) -> int:
    """Run the command in its own process group, so that a timeout can kill all of it."""
    child = programs.start(argv, process_group=0)
    for name in _FORWARDED_SIGNALS:
        signal.signal(signal.Signals[name], lambda number, _: _signal_group(child.pid, number))
    with _give_terminal_to_group(child.pid):
        try:
            code = child.wait(timeout)
        except subprocess.TimeoutExpired:
            _signal_group(child.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            kill_process_tree(child.pid)
            raise timeout_error(timeout) from None
    if code < 0:
        _exit_by_signal(-code)
    return code


@contextmanager
def _give_terminal_to_group(group: int) -> Iterator[None]:
    """Give the terminal to a process group for the block, if this process has it."""
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    terminal = next(filter(_is_in_foreground, (0, 1, 2)), None)
    if terminal is None:
        yield
        return
    try:
        with suppress(OSError):
            os.tcsetpgrp(terminal, group)
        _signal_group(group, signal.SIGCONT)  # it was stopped if it read before it had the terminal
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


def _exit_by_signal(number: int) -> None:
    """Die of the same signal as the command, so that the caller sees it."""
    with suppress(OSError):
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def _run_on_windows(argv: list[str], timeout: float | None) -> int:
    child = programs.start(argv)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console sends it to the child too
    try:
        return child.wait(timeout)
    except subprocess.TimeoutExpired as expired:
        kill_process_tree(child.pid)
        raise timeout_error(expired.timeout) from None


def to_shell_exit_code(code: int) -> int:
    """Convert Python's negative code for a signal to the shell's 128 + signal."""
    return _SIGNAL_BASE - code if code < 0 else code


def timeout_error(seconds: float) -> SksError:
    error = SksError(
        Message("The skill timed out after {seconds:g} s, and was stopped.", seconds=seconds),
        "timeout",
    )
    error.exit_code = TIMED_OUT
    return error


def start_error(program: str, cause: Exception) -> SksError:
    reason = getattr(cause, "strerror", cause)
    error = SksError(
        Message("Can't start {program}: {reason}.", program=program, reason=reason), "not_runnable"
    )
    error.exit_code = _NOT_FOUND if isinstance(cause, FileNotFoundError) else _NOT_EXECUTABLE
    return error
