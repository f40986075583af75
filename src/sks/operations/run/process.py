"""Starts commands: attached to the user's terminal, or captured for a model."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple, NoReturn

from sks.base import textfile
from sks.base.errors import SksError
from sks.operations.run.watcher import Watcher, end_command

TIMED_OUT = 124
MAX_OUTPUT = 30_000
_GRACE_SECONDS = 2


class Captured(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


def attached(words: list[str], timeout: float | None) -> int:
    """Streams, signals and the exit code pass through."""
    try:
        if sys.platform == "win32":
            return _on_windows(words, timeout)
        if timeout is None:
            _become(words)
        return _supervise(words, timeout)
    except OSError as error:
        raise _cannot_start(words, error) from None


async def captured(words: list[str], folder: str, timeout: float, env: dict[str, str]) -> Captured:
    """No input, bounded output, and nothing left running afterwards, even if `sks` is killed."""
    watcher = Watcher()
    try:
        return await _captured(words, folder, timeout, env, watcher)
    finally:
        watcher.dismiss()


async def _captured(
    words: list[str], folder: str, timeout: float, env: dict[str, str], watcher: Watcher
) -> Captured:
    loop = asyncio.get_running_loop()
    try:
        transport, output = await loop.subprocess_exec(
            _Collector,
            *words,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise _cannot_start(words, error) from None
    try:
        watcher.watch(transport.get_pid())
        timed_out = not await _within(timeout, output.exited)
    finally:
        end_command(transport.get_pid())
        await _within(_GRACE_SECONDS, output.closed)
        transport.close()
    code = TIMED_OUT if timed_out else transport.get_returncode() or 0
    return Captured(code, output.text(1), output.text(2), timed_out, any(output.dropped.values()))


class _Collector(asyncio.SubprocessProtocol):
    """Keeps the start and the end of each stream."""

    def __init__(self) -> None:
        self.data = {1: bytearray(), 2: bytearray()}
        self.dropped = {1: 0, 2: 0}
        self.exited, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        kept = self.data[fd]
        kept += data
        if (excess := len(kept) - MAX_OUTPUT // 2) > 0:
            del kept[MAX_OUTPUT // 4 : MAX_OUTPUT // 4 + excess]
            self.dropped[fd] += excess

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    def text(self, fd: int) -> str:
        kept, at = bytes(self.data[fd]), MAX_OUTPUT // 4
        note = f"\n[… {self.dropped[fd]:,} bytes cut …]\n".encode() if self.dropped[fd] else b""
        return textfile.decode(kept[:at] + note + kept[at:])


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


def _become(words: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    sys.stdout.flush()
    sys.stderr.flush()
    os.execvp(words[0], words)


def _supervise(words: list[str], timeout: float) -> int:
    """The command gets its own process group, so that all of it can be ended."""
    child = subprocess.Popen(words, process_group=0)

    def forward(number: int, _: object = None) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)

    for number in (
        signal.SIGINT,
        signal.SIGTERM,
        signal.SIGHUP,
        signal.SIGQUIT,
        signal.SIGUSR1,
        signal.SIGUSR2,
    ):
        signal.signal(number, forward)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    terminal = next((fd for fd in (0, 1, 2) if _is_in_foreground(fd)), None)
    try:
        if terminal is not None:
            with suppress(OSError):
                os.tcsetpgrp(terminal, child.pid)
            forward(signal.SIGCONT)  # it stopped if it read before it had the terminal
        code = child.wait(timeout)
    except subprocess.TimeoutExpired:
        forward(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        end_command(child.pid)
        raise _timed_out(timeout) from None
    finally:
        if terminal is not None:
            os.tcsetpgrp(terminal, os.getpgrp())
    if code < 0:  # die as it died
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    return code


def _on_windows(words: list[str], timeout: float | None) -> int:
    child = subprocess.Popen(words)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console sends it to the child too
    try:
        return child.wait(timeout)
    except subprocess.TimeoutExpired:
        end_command(child.pid)
        raise _timed_out(timeout or 0) from None


def _is_in_foreground(fd: int) -> bool:
    try:
        return os.tcgetpgrp(fd) == os.getpgrp()
    except OSError:
        return False


def _timed_out(seconds: float) -> SksError:
    error = SksError(f"The skill timed out after {seconds:g} s, and was stopped.", "timeout")
    error.exit_code = TIMED_OUT
    return error


def _cannot_start(words: list[str], cause: Exception) -> SksError:
    error = SksError(
        f"Can't start {words[0]}: {getattr(cause, 'strerror', cause)}.", "not_runnable"
    )
    error.exit_code = 127 if isinstance(cause, FileNotFoundError) else 126
    return error
