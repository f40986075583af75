"""`sks hook`, which never holds up or rejects a prompt, whatever goes wrong."""

from __future__ import annotations

import _thread
import os
import sys
import time

from sks.cli import out

DEADLINE_SECONDS = 3.5
MAX_EVENT_BYTES = 64 << 20


def reply_on_stdout(agent: str) -> None:
    """Print the reply, if there is one. Only a person at a terminal is told of a failure."""
    if sys.stdin is None or sys.stdin.isatty():
        out.notice("An agent runs this, with its event on stdin. To try a prompt: sks suggest TEXT")
        return
    _thread.start_new_thread(_exit_at_deadline, ())  # importing `threading` costs a tenth more
    try:
        from sks.base import textfile
        from sks.operations.hook.answer import answer

        reply = answer(agent, textfile.decode(sys.stdin.buffer.read(MAX_EVENT_BYTES)))
        if reply is not None:
            out.emit(reply, compact=True)
    except Exception as error:
        if sys.stderr.isatty():
            out.notice(f"sks: {error}")


def _exit_at_deadline() -> None:
    time.sleep(DEADLINE_SECONDS)
    os._exit(0)
