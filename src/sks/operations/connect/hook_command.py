"""The command by which an agent runs `sks hook`.

It exits with 0 and prints no error even if `sks` is missing or too old to know the command, because
agents block the prompt on some other codes.
"""

import re
import shlex
import sys
from typing import Any

TIMEOUT_SECONDS = 5
NAME = "sks"

_PROGRAM = r"(?:sks|skillscripts|__main__\.py)(?:\.exe)?"
_WRAPPER = 'powershell -NoProfile -Command "'


def handler(agent: str, program: str, platform: str = sys.platform) -> dict[str, Any]:
    """Return the entry that runs the hook, as this agent's settings have it."""
    is_windows = platform == "win32"
    command = _for_powershell(agent, program) if is_windows else _for_sh(agent, program)
    entry = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
    if agent == "gemini":
        return {"name": NAME, **entry, "timeout": TIMEOUT_SECONDS * 1000}
    if agent == "claude-code" and is_windows:
        return {**entry, "shell": "powershell"}  # it would prefer Git Bash, where there is one
    return entry


def runs_hook(agent: str, entry: Any) -> bool:
    """Tell whether an entry runs `sks hook` for this agent, in whatever way."""
    pattern = rf"""(?<![\w.-]){_PROGRAM}['"]? hook {re.escape(agent)}(?![\w-])"""
    return bool(re.search(pattern, _command_of(entry)))


def is_plain(agent: str, entry: Any) -> bool:
    """Tell whether an entry does nothing but run the hook, so that replacing it loses nothing."""
    if not runs_hook(agent, entry):
        return False
    command = _command_of(entry)
    start = command.rpartition(f" hook {agent}")[0]
    quoted = start.removeprefix(_WRAPPER).removeprefix("try { & ")
    if command == _for_powershell(agent, quoted[1:-1].replace("''", "'")):
        return True
    try:
        (program,) = shlex.split(start)
    except ValueError:
        return False
    return command in (_for_sh(agent, program), f"{shlex.quote(program)} hook {agent}")


def _command_of(entry: Any) -> str:
    if not isinstance(entry, dict):
        return ""
    args = entry.get("args")
    words = [entry.get("command"), *(args if isinstance(args, list) else [])]
    return " ".join(map(str, words))


def _for_sh(agent: str, program: str) -> str:
    return f"{shlex.quote(program)} hook {agent} 2>/dev/null || true"


def _for_powershell(agent: str, program: str) -> str:
    call = "& '{}' hook {}".format(program.replace("'", "''"), agent)
    if agent == "codex":  # its shell may be cmd or PowerShell, and both read this alike
        return f'{_WRAPPER}try {{ {call} }} catch {{}}; exit 0"'
    return f"try {{ {call} 2>$null }} catch {{}}; exit 0"
