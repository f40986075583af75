"""Kills a command and all its descendants, even if `sks` itself is killed first.

Run as a script, this reads a process id from a pipe, which closes however `sks` exits. The script
imports nothing from `sks`, so that it starts quickly.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


class Watcher:
    """A process that outlives `sks` just long enough to kill one command."""

    def __init__(self) -> None:
        from sks.base import programs

        reading, self._writing = os.pipe()
        try:
            self._process = programs.start_detached([sys.executable, "-P", __file__], stdin=reading)
        except OSError:
            os.close(self._writing)
            raise
        finally:
            os.close(reading)

    def watch(self, pid: int) -> None:
        """`pid` must be a session leader."""
        os.write(self._writing, str(pid).encode())

    def close(self) -> None:
        """Stop watching, without killing the command."""
        self._process.kill()
        self._process.wait()
        os.close(self._writing)


def kill_process_tree(pid: int) -> None:
    """Kill a command, the processes in its session, and all their descendants."""
    # Suspend first: a suspended process can't fork, and its children can still be found.
    stopped: set[psutil.Process] = set()
    while running := _list_process_tree(pid) - stopped:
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


def _list_process_tree(leader: int) -> set[psutil.Process]:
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
        kill_process_tree(int(watched))
