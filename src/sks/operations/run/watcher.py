"""Ends a command and all that it started, even if `sks` is killed first.

Run as a program, this file reads a process id from a pipe that only `sks` holds. The system closes
that pipe however `sks` ends. The file imports nothing from `sks`, so that it starts at once.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress


class Watcher:
    """A process that outlives `sks` just long enough to end one command."""

    def __init__(self) -> None:
        reading, self._writing = os.pipe()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__],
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
    """Kill the process group and, where `/proc` lists them, its session and their descendants."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
        return
    # A stopped process starts no other, and its children can still be traced to it.
    stopped: set[int] = set()
    while running := _family(pid) - stopped:
        for member in running:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(member, signal.SIGSTOP)
        stopped |= running
    for member in stopped:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(member, signal.SIGKILL)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _family(leader: int) -> set[int]:
    """Return the processes in the leader's session, and all that descend from them."""
    children: dict[int, list[int]] = {}
    waiting = []
    for pid in _listed_processes():
        with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as file:
            _name, _, fields = file.read().rpartition(b")")
            _state, parent, _group, session, *_ = fields.split()
            children.setdefault(int(parent), []).append(pid)
            if int(session) == leader:
                waiting.append(pid)
    family = set()
    while waiting:
        member = waiting.pop()
        family.add(member)
        waiting += children.pop(member, [])
    return family


def _listed_processes() -> list[int]:
    if sys.platform == "linux" and os.path.isdir("/proc"):
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return []


if __name__ == "__main__":
    watched = sys.stdin.read()
    if watched:
        end_command(int(watched))
