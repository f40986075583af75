"""Runs an agent's hook once for `sks status`, because a hook that fails says nothing.

The hook imports this too. In a test it prints its result, and does not count as fired.
"""

import os

from sks.base.text import one_line

PASSED = "ok"
_VARIABLE = "SKS_TEST_HOOK"
_TIMEOUT_SECONDS = 30


def is_test() -> bool:
    return _VARIABLE in os.environ


def find_failure(program: str, agent: str, folder: str | None) -> str | None:
    """Send a prompt to `program hook agent`, and return why that failed, if it did."""
    import json
    import subprocess

    from sks.base import programs

    try:
        done = programs.run(
            [program, "hook", agent],
            env=os.environ | {_VARIABLE: "1"},
            input=json.dumps({"prompt": "Which skill fits this task?", "cwd": folder}).encode(),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.stdout.strip() == PASSED.encode():
        return None
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return one_line(last_line)[:300] or "it printed nothing"
