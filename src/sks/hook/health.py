"""Test-runs an agent's hook for `sks status`, because a broken hook fails silently.

The hook imports this too. In a test run it prints `PASSED`, and records nothing.
"""

import os

from sks.base.text import to_single_line

PASSED = "ok"
_VARIABLE = "SKS_TEST_HOOK"
_TIMEOUT_SECONDS = 30


def is_test_run() -> bool:
    return _VARIABLE in os.environ


def run_test(program: str, agent: str, folder: str | None) -> str | None:
    """Send a prompt to `program hook agent`. Return why that failed, or None."""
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
    return to_single_line(last_line)[:300] or "it printed nothing"
