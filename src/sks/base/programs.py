"""Finds and starts other programs, never from the working folder, which may be an untrusted clone.

Windows searches the working folder before `PATH`, and so does any system whose `PATH` has `.`.
"""

import errno
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from sks.base.errors import UsageError
from sks.base.message import Message

Process = subprocess.Popen[bytes]

_WINDOWS_EXTENSIONS = (".com", ".exe", ".bat", ".cmd")
_INTERPRETED_BY_CMD = re.compile(r'[&|<>^%!"\r\n]|\A[^ ]*[()][^ ]*\Z')
"""Parentheses are safe in a quoted argument, which is any that has a space."""


def which(name: str, env: Mapping[str, str] | None = None) -> str | None:
    """Return a program's absolute path. A bare name is looked up in `search_path`."""
    folders = [os.curdir] if os.path.dirname(name) else search_path(env)
    needs_extension = sys.platform == "win32" and not name.lower().endswith(_WINDOWS_EXTENSIONS)
    for folder in folders:
        for extension in _WINDOWS_EXTENSIONS if needs_extension else [""]:
            path = os.path.join(folder, name + extension)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return os.path.abspath(path)
    return None


def search_path(env: Mapping[str, str] | None = None) -> list[str]:
    """Return the folders in `PATH`, without the relative ones."""
    return list(filter(os.path.isabs, os.get_exec_path(env)))


def resolve_command(
    argv: Sequence[str], env: Mapping[str, str] | None = None, cwd: str | None = None
) -> tuple[list[str], dict[str, str]]:
    """Return the argv and environment that start a command safely.

    Every process must be started through this. A missing program raises `FileNotFoundError`.
    """
    name, *arguments = argv
    env = dict(os.environ if env is None else env)
    if os.path.dirname(name):
        program = os.path.abspath(os.path.join(cwd or "", name))
        if sys.platform == "win32":
            program = which(program) or program  # `bin\tsx` stands for `bin\tsx.cmd`
    elif found := which(name, env):
        program = found
    else:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    _refuse_cmd_syntax(program, arguments)
    if sys.platform == "win32":
        env["NoDefaultCurrentDirectoryInExePath"] = "1"  # `npx.cmd` starts a bare `node` in turn
    return [program, *arguments], env


def start(
    argv: Sequence[str],
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    **options: Any,
) -> Process:
    """Like `subprocess.Popen`, through `resolve_command`."""
    argv, env = resolve_command(argv, env, cwd)
    return subprocess.Popen(argv, env=env, cwd=cwd, **options)


def run(
    argv: Sequence[str],
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    **options: Any,
) -> subprocess.CompletedProcess[bytes]:
    """Like `subprocess.run`, through `resolve_command`."""
    argv, env = resolve_command(argv, env, cwd)
    return subprocess.run(argv, env=env, cwd=cwd, **options)


def _refuse_cmd_syntax(program: str, arguments: list[str]) -> None:
    """cmd.exe parses the arguments of a batch file, so `R&echo.X` would run a second command."""
    is_cmd = os.path.basename(program).lower() == "cmd.exe"
    scripts = arguments if is_cmd else [program]
    if not any(map(_is_batch_file, scripts)):
        return
    for word in [program, *arguments]:
        if _INTERPRETED_BY_CMD.search(word):
            raise UsageError(
                Message(
                    "{word!r} can't be passed to a .bat or .cmd file, because cmd.exe would "
                    'interpret it. Use a value without & | < > ^ % ! " ( ) and line breaks.',
                    word=word,
                ),
                "invalid_arguments",
            )


def _is_batch_file(path: str) -> bool:
    """Windows ignores trailing dots and spaces, so `run.bat. ` is a batch file too."""
    return path.rstrip(". ").lower().endswith((".bat", ".cmd"))
