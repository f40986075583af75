"""Ends a command and all that it started, even if `sks` is killed first.

Run as a program, this file reads a process id from a pipe that only `sks` holds. The system closes
that pipe however `sks` ends. The program imports nothing from `sks`, so that it starts quickly.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil


class Watcher:
    """A process that outlives `sks` just long enough to end one command."""

    def __init__(self) -> None:
        from sks.base import programs

        reading, self._writing = os.pipe()
        try:
            self._process = programs.start(
                [sys.executable, "-P", __file__],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            os.close(self._writing)
            raise
        finally:
            os.close(reading)

    def watch(self, pid: int) -> None:
        """Name the command, which leads a session of its own."""
        os.write(self._writing, str(pid).encode())

    def close(self) -> None:
        """Stop watching, and leave the command as it is."""
        self._process.kill()
        self._process.wait()
        os.close(self._writing)


def end_command(pid: int) -> None:
    """Kill a command, the processes in its session, and all that descend from them."""
    # A stopped process starts no other, and its children can still be traced to it.
    stopped: set[psutil.Process] = set()
    while running := _family(pid) - stopped:
        for member in running:
            with suppress(psutil.Error):
                member.suspend()
        stopped |= running
    for member in stopped:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _family(leader: int) -> set[psutil.Process]:
    family = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if pid == leader or (sys.platform != "win32" and os.getsid(pid) == leader):
                member = psutil.Process(pid)
                if member not in family:
                    family |= {member, *member.children(recursive=True)}
    return family


if __name__ == "__main__":
    watched = sys.stdin.read()
    if watched:
        end_command(int(watched))
