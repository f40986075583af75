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

from sks.base import app_paths, programs
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import resolves_inside, self_and_ancestors

TIMEOUT_SECONDS = 5

_PROGRAM = r"(?:sks|skillscripts|__main__\.py)(?:\.exe)?"
_IGNORE_ERRORS = " 2>/dev/null || true"
_WRAPPER = 'powershell -NoProfile -Command "'
_POWERSHELL_CALL = r"try \{ & '(?P<program>(?:[^']|'')*)' hook %s"
_POWERSHELL_FORMS = (
    _POWERSHELL_CALL + r" 2>\$null \} catch \{\}; exit 0",
    _WRAPPER + _POWERSHELL_CALL + r' \} catch \{\}; exit 0"',
)


def find_sks_executable(prefer_name: bool) -> str:
    """Return the path of `sks`, or just "sks" if that is preferred and on `PATH`."""
    folders = [folder for folder in programs.search_path() if not _is_in_cache(folder)]
    on_path = programs.which("sks", {"PATH": os.pathsep.join(folders)})
    if prefer_name and on_path:
        return "sks"
    scripts = sysconfig.get_path("scripts")
    beside_python = programs.which(os.path.join(scripts, "sks"))
    program = (
        (on_path if _is_in_cache(scripts) else None) or beside_python or on_path or sys.argv[0]
    )
    # pipx and uv both put a symlink here, so it is the same on machines that use either.
    usual = os.path.join(app_paths.home(), ".local", "bin", "sks")
    return os.path.abspath(usual if resolves_inside(usual, program) else program)


def require_permanent(program: str) -> None:
    if os.path.isabs(program) and _is_in_cache(os.path.dirname(program)):
        message = Message(
            "This sks runs from a cache, as with uvx, so agents would lose it when that is "
            "cleaned. "
            "Install it with `uv tool install` or `pipx install`, and run that one."
        )
        raise SksError(message, "not_runnable")


def _is_in_cache(scripts_folder: str) -> bool:
    """Look only above the virtual environment, because uv tags each of those as a cache too."""
    above = self_and_ancestors(scripts_folder)[2:]
    return any(os.path.isfile(os.path.join(folder, "CACHEDIR.TAG")) for folder in above)


def quote_for_sh(program: str) -> str:
    """Quote a path, with `~` for the home folder, since agents' settings may be shared."""
    portable = app_paths.to_portable_path(program)
    return f"~/{shlex.quote(portable[2:])}" if portable.startswith("~/") else shlex.quote(program)


def format_for_sh(agent: str, program: str) -> str:
    return f"{quote_for_sh(program)} hook {agent}{_IGNORE_ERRORS}"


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
    command = get_handler_command(handler)
    for pattern in _POWERSHELL_FORMS if runs_hook(agent, handler) else ():
        if match := re.fullmatch(pattern % re.escape(agent), command):
            return os.path.expanduser(match["program"].replace("''", "'"))
    start, found, end = command.rpartition(f" hook {agent}")
    is_plain = runs_hook(agent, handler) and found and end in ("", _IGNORE_ERRORS)
    return unquote_for_sh(start) if is_plain else None


def unquote_for_sh(text: str) -> str | None:
    """Return the path if the text is one quoted word, as `quote_for_sh` writes it."""
    try:
        (word,) = shlex.split(text)
    except ValueError:
        return None
    program = os.path.expanduser(word) if text.startswith("~/") else word
    return program if text in (quote_for_sh(program), shlex.quote(word)) else None


def get_handler_command(handler: Any) -> str:
    if not isinstance(handler, dict):
        return ""
    args = handler.get("args")
    words = [handler.get("command"), *(args if isinstance(args, list) else [])]
    return " ".join(map(str, words))


def _format_powershell_call(agent: str, program: str) -> str:
    return "& '{}' hook {}".format(app_paths.to_portable_path(program).replace("'", "''"), agent)
