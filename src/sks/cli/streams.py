"""All writing to the standard streams: results go to stdout, and everything else to stderr."""

from __future__ import annotations

import os
import sys

from sks.base import json_output
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.platforms import normalize_pipe_errors
from sks.base.text import CONTROL_CHARACTERS, escape_for_ci_log, replace_controls
from sks.library import Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import IO, Any, TextIO

    from sks.agent_view.agent_library import AgentLibrary


_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in CONTROL_CHARACTERS if code > 31}
_MAX_INPUT_BYTES = 64 << 20

explicit_paths: list[str] = []
"""The values of `--path`, from before or after the command's name."""

_wants_json = False


def configure() -> None:
    """Make stdout and stderr write UTF-8, and report a closed pipe, alike on every platform."""
    for name in ("stdout", "stderr"):
        setattr(sys, name, normalize_pipe_errors(getattr(sys, name) or open(os.devnull, "w")))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def read_input(file: str) -> str:
    """Read a file or, for `-`, standard input."""
    from sks.base import textfile

    if file != "-":
        return textfile.read(file, _MAX_INPUT_BYTES)
    if sys.stdin is None:
        raise UsageError(Message("There is no standard input to read from."))
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise SksError(
            Message("Standard input can be at most {limit} MB.", limit=_MAX_INPUT_BYTES >> 20),
            "too_large",
        )
    return textfile.decode(data)


def write(stream: TextIO, text: str) -> None:
    """Write and flush. After a broken pipe the command continues, so its exit code is right."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        redirect_to_devnull(stream)


def redirect_to_devnull(stream: IO[str]) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_line(line: str) -> None:
    """Print one line on stdout. Newlines in it are escaped."""
    print_lines([line])


def print_lines(lines: Iterable[str]) -> None:
    write(sys.stdout, "\n".join([*map(escape_for_ci_log, lines), ""]))


def print_text(text: str) -> None:
    """Print a multi-line text, such as a skill, on stdout."""
    write(sys.stdout, replace_controls(text) + "\n")


def notice(line: str) -> None:
    """Print one line on stderr. Newlines in it are escaped."""
    write(sys.stderr, escape_for_ci_log(line) + "\n")


def report_error(error: SksError) -> int:
    """Print the error, and return the exit code."""
    message, *details = error.lines
    for line in (f"sks: {message}", *details):
        notice(line)
    if _wants_json:
        print_json(error, compact=True)
    return error.exit_code


def run_command(command: Callable[..., int | None], arguments: dict[str, Any]) -> int:
    """Call a command with its parsed arguments, except `--path`, and return the exit code."""
    global _wants_json
    _wants_json = bool(arguments.get("as_json")) or arguments.get("output") == "json"
    explicit_paths.extend(arguments.get("only_paths") or [])
    own = {name: value for name, value in arguments.items() if name != "only_paths"}
    return command(**own) or 0


def print_json(value: Any, compact: bool = False) -> None:
    """Print a result as JSON, with all control characters escaped."""
    text = json_output.dumps(value, compact)
    if not text.replace("\n", "").isprintable():
        text = text.translate(_JSON_ESCAPES)
    write(sys.stdout, text + "\n")


def open_library(agent: str | None = None) -> Library:
    """Return a library that reports to this terminal, limited to an agent's skills if given."""
    if agent is not None:
        return open_agent_library(agent)
    # One command may ask for the skills several times.
    return Library(
        paths=explicit_paths or None, notify=notice, progress=show_progress, recheck_after=1
    )


def open_agent_library(agent: str | None) -> AgentLibrary:
    """Without an agent, offer what any agent may use, under all of the project's settings."""
    from sks.agent_view.agent_library import AgentLibrary
    from sks.agent_view.view import ANY_AGENT

    return AgentLibrary(
        agent or ANY_AGENT,
        paths=explicit_paths or None,
        for_agent=agent is not None,
        notify=notice,
        progress=show_progress,
    )


def show_progress(items: Iterable[Any], total: int | None, label: str) -> Iterable[Any]:
    """Show a slow loop's progress in a terminal. Embedding is so slow that logs get it too."""
    if not sys.stderr.isatty() and label != "Embedding":
        return items
    from sks.cli import progress

    if total is None:
        return progress.iter_with_label(items, label, notice)
    return progress.iter_with_bar(items, total, label)
