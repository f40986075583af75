"""Builds and recognizes the shell command by which an agent runs `sks hook`.

The command exits with 0 and prints no error even if `sks` is missing or too old, because agents
block the prompt on some other exit codes.
"""

import os
import re
import shlex
import sys
import sysconfig
from typing import Any

from sks.base import programs

TIMEOUT_SECONDS = 5

_PROGRAM = r"(?:sks|skillscripts|__main__\.py)(?:\.exe)?"
_WRAPPER = 'powershell -NoProfile -Command "'


def find_sks_executable(prefer_name: bool) -> str:
    """Return the path of `sks`, or just "sks" if that is preferred and on `PATH`."""
    on_path = programs.which("sks")
    if prefer_name and on_path:
        return "sks"
    beside_python = programs.which(os.path.join(sysconfig.get_path("scripts"), "sks"))
    return os.path.abspath(beside_python or on_path or sys.argv[0])


def format_for_sh(agent: str, program: str) -> str:
    return f"{shlex.quote(program)} hook {agent} 2>/dev/null || true"


def format_for_powershell(agent: str, program: str) -> str:
    return f"try {{ {_format_powershell_call(agent, program)} 2>$null }} catch {{}}; exit 0"


def format_for_any_windows_shell(agent: str, program: str) -> str:
    """Return a command that works in both cmd.exe and PowerShell."""
    return f'{_WRAPPER}try {{ {_format_powershell_call(agent, program)} }} catch {{}}; exit 0"'


def runs_hook(agent: str, handler: Any) -> bool:
    """Return whether a handler runs `sks hook` for this agent, in any form."""
    pattern = rf"""(?<![\w.-]){_PROGRAM}['"]? hook {re.escape(agent)}(?![\w-])"""
    return bool(re.search(pattern, get_handler_command(handler)))


def get_executable_if_unmodified(agent: str, handler: Any) -> str | None:
    """Return the `sks` path of a handler that only runs the hook, and so is safe to replace."""
    if not runs_hook(agent, handler):
        return None
    command = get_handler_command(handler)
    start = command.rpartition(f" hook {agent}")[0]
    on_windows = start.removeprefix(_WRAPPER).removeprefix("try { & ")[1:-1].replace("''", "'")
    if command in (
        format_for_powershell(agent, on_windows),
        format_for_any_windows_shell(agent, on_windows),
    ):
        return on_windows
    try:
        (word,) = shlex.split(start)
    except ValueError:
        return None
    return (
        word
        if command in (format_for_sh(agent, word), f"{shlex.quote(word)} hook {agent}")
        else None
    )


def get_handler_command(handler: Any) -> str:
    if not isinstance(handler, dict):
        return ""
    args = handler.get("args")
    words = [handler.get("command"), *(args if isinstance(args, list) else [])]
    return " ".join(map(str, words))


def _format_powershell_call(agent: str, program: str) -> str:
    return "& '{}' hook {}".format(program.replace("'", "''"), agent)
