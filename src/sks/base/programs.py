"""Finds and starts other programs, never from the working folder, which may be an untrusted clone.

Windows searches the working folder before `PATH`, and so does any system whose `PATH` has `.`.
"""

import errno
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors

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


def find_interpreter(name: str) -> list[str]:
    """Return the argv for a script's interpreter, or for what stands in for it on Windows."""
    if sys.platform != "win32":
        return [name]
    if name == "pwsh" and not which(name):
        # Windows ships only PowerShell 5, which by default runs no script. This is 7's default.
        return ["powershell", "-ExecutionPolicy", "RemoteSigned"]
    found = which(name)
    # The `bash` in these folders is WSL's, which runs on another system with other paths.
    wsl_folders = (os.environ.get("SYSTEMROOT"), os.environ.get("LOCALAPPDATA", "") + r"\Microsoft")
    is_wsl = name == "bash" and any(
        is_inside(str(found).lower(), str(one).lower()) for one in wsl_folders
    )
    return [name if found and not is_wsl else _find_in_git_for_windows(name) or name]


def find_shell() -> list[str]:
    """Return the argv that runs a command line, if that is appended."""
    for name in ("bash", "sh"):
        if shell := which(find_interpreter(name)[0]):
            return [shell, "-c"]
    # cmd.exe doesn't understand the quoting of an argument that contains quotes.
    return [*find_interpreter("pwsh"), "-NoProfile", "-Command"]


def _find_in_git_for_windows(name: str) -> str | None:
    """Git for Windows comes with `bash`, `sh`, `env` and `perl`, but doesn't put them on `PATH`."""
    git = which("git")
    for top in self_and_ancestors(git)[2:4] if git else ():  # `cmd/git` or `mingw64/bin/git`
        if os.path.isfile(os.path.join(top, "usr", "bin", "sh.exe")):
            return which(os.path.join(top, "bin", name)) or which(
                os.path.join(top, "usr", "bin", name)
            )
    return None


def split_words(line: str, keep_backslashes: bool) -> list[str]:
    """Split a command line like a shell. Raise `ValueError` for an unclosed quote."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if keep_backslashes else "\\"
    return list(lexer)


def split_command(line: str) -> list[str]:
    r"""Split a line from any platform. Backslashes stay if it has a path such as `C:\srv`."""
    return split_words(line, sys.platform == "win32" or bool(re.search(r"\\\w", line)))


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
        env.setdefault("PYTHONIOENCODING", "utf-8")  # or a pipe gets the ANSI code page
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


def start_detached(
    argv: Sequence[str], env: Mapping[str, str] | None = None, stdin: int = subprocess.DEVNULL
) -> Process:
    """Start a silent process that outlives this one, its terminal and its process group."""
    streams = {"stdin": stdin, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return start(
                argv,
                env,
                None,
                creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB,
                **streams,
            )
        except PermissionError:  # the job that this process is in doesn't allow leaving it
            return start(argv, env, None, creationflags=flags, **streams)
    return start(argv, env, None, start_new_session=True, **streams)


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
